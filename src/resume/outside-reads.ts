/**
 * Intercepts the ways in which a task's code learns about the machine: `fs`, `process.env`, the
 * working folder, modules that it loads and commands that it starts. vonk's own imports of `fs`
 * are bound when it loads, and pass this by.
 */
import type { ChildProcess } from "node:child_process";
import { constants, readdirSync } from "node:fs";
import Module, { syncBuiltinESMExports } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { readStack } from "../closure/analysis/frames.ts";
import { ownerOf } from "../closure/analysis/owners.ts";
import { orElse } from "../io/fs/errors.ts";
import { SparkFiles } from "../task/spark-files.ts";
import { TaskContext } from "../task/task-context.ts";
import { CommandReads } from "./command-reads.ts";
import { isOfSession } from "./observations.ts";
import type { Observation } from "./task-resume.ts";

type Kind = Observation["kind"];

export interface ReadListener {
  /** Whether the running task has been seen to read this. */
  knows(kind: Kind, name: string): boolean;
  read(kind: Kind, name: string): void;
  loaded(path: string): void;
  /** `replaces` if nothing of what the file held is left. */
  wrote(path: string, replaces: boolean): void;
  /** A command was given this file, which it may read or write. */
  passed(path: string): void;
  /** A native addon or a thread has started, whose reads cannot be seen. */
  lostSight(): void;
  /** The job has work for the end of the task. */
  addedListener(): void;
  askedTask(method: TaskQuestion, argument: string | undefined): void;
}

export type TaskQuestion = "partitionId" | "numPartitions" | "getLocalProperty";

const READS: Record<string, Kind> = {
  readFile: "content",
  openAsBlob: "content",
  copyFile: "content",
  stat: "status",
  lstat: "status",
  exists: "entry",
  access: "entry",
  realpath: "entry",
  readlink: "entry",
};
/** For each function, the places of the arguments that it changes. */
const WRITES: Record<string, number[]> = {
  appendFile: [0],
  mkdir: [0],
  rm: [0],
  rmdir: [0],
  unlink: [0],
  truncate: [0],
  rename: [0, 1],
  copyFile: [1],
  cp: [1],
};
/** These call each other, and the outer call is the one that counts. */
const INSIDE_FS = /^node:(fs|internal\/fs\/(promises|rimraf))$/;
const FRAMES = 6;

export function interceptReads(listener: ReadListener): void {
  interceptFiles(listener);
  interceptProcess(listener);
  interceptCommands(listener);
  interceptVonk(listener);
  syncBuiltinESMExports();
}

/** Calls `note` before the method, with the scripts of its callers. It never changes the outcome. */
function before(
  holder: object,
  name: string,
  note: (args: unknown[], callers: () => string[]) => void,
): void {
  const original: unknown = Reflect.get(holder, name);
  if (typeof original !== "function") return;
  function apply(target: () => unknown, self: unknown, args: unknown[]): unknown {
    note(args, () => callersOf(apply));
    return Reflect.apply(target, self, args);
  }
  Reflect.set(holder, name, new Proxy(original as () => unknown, { apply }));
}

function callersOf(trap: (...args: never[]) => unknown): string[] {
  const scripts = readStack(trap, FRAMES, (_, sites) =>
    sites.map((site) => site.getScriptNameOrSourceURL() ?? (site.isEval() ? "eval" : "")),
  );
  return scripts.filter((script) => script !== "");
}

/** Generated loops count as the job's code, since they hold its functions. */
function isJobCode(script: string | undefined): boolean {
  return script?.startsWith("vonk:") || !["node", "vonk"].includes(ownerOf(script ?? "node:"));
}

function absolutePath(listener: ReadListener, given: unknown): string | undefined {
  const isUrl = typeof given === "object" && given !== null && "href" in given;
  if (isUrl) return orElse(undefined, () => fileURLToPath(String(given.href)));
  if (typeof given !== "string" && !(given instanceof Uint8Array)) return undefined;
  const path = typeof given === "string" ? given : Buffer.from(given).toString();
  if (!isAbsolute(path)) listener.read("process", "the working folder");
  return resolve(path);
}

function readTree(listener: ReadListener, path: string, withContent: boolean): void {
  const entries = orElse(undefined, () => readdirSync(path, { withFileTypes: true }));
  listener.read(entries === undefined && withContent ? "content" : "names", path);
  for (const entry of entries ?? []) {
    const inner = join(path, entry.name);
    if (entry.isDirectory()) readTree(listener, inner, withContent);
    else if (withContent) listener.read("content", inner);
  }
}

function interceptFiles(listener: ReadListener): void {
  const fs = process.getBuiltinModule("node:fs");
  type Note = (path: string, args: unknown[]) => void;
  const onCall = (holder: object, method: string, place: number, note: Note): void =>
    before(holder, method, (args, callers) => {
      const [caller = ""] = typeof args[place] === "number" ? ["node:fs"] : callers();
      const path = INSIDE_FS.test(caller) ? undefined : absolutePath(listener, args[place]);
      if (path === undefined) return;
      if (!caller.startsWith("node:internal/modules/")) note(path, args);
      else if (method.startsWith("readFile")) listener.loaded(path);
    });
  const on = (name: string, place: number, note: Note): void => {
    onCall(fs, name, place, note);
    onCall(fs, `${name}Sync`, place, note);
    onCall(fs.promises, name, place, note);
  };
  const option = (options: unknown, name: string): unknown => Object(options)[name];

  for (const holder of [fs.realpath, fs.realpathSync])
    onCall(holder, "native", 0, (path) => listener.read("entry", path));
  onCall(process, "loadEnvFile", 0, (path) => listener.read("content", path));
  for (const [name, kind] of Object.entries(READS))
    on(name, 0, (path) => listener.read(kind, path));
  for (const [name, places] of Object.entries(WRITES))
    for (const place of places) on(name, place, (path) => listener.wrote(path, false));
  on("writeFile", 0, (path, [, , options]) =>
    listener.wrote(path, replaces(String(option(options, "flag") ?? "w"))),
  );
  on("cp", 0, (path) => readTree(listener, path, true));
  for (const name of ["readdir", "opendir"]) {
    on(name, 0, (path, [, options]) =>
      option(options, "recursive") ? readTree(listener, path, false) : listener.read("names", path),
    );
  }
  on("open", 0, (path, [, flags]) => {
    const mode =
      typeof flags === "number" ? modeOf(flags) : typeof flags === "string" ? flags : "r";
    if (/r|a.*\+/.test(mode)) listener.read("content", path);
    if (/[wa+]/.test(mode)) listener.wrote(path, replaces(mode));
  });

  // Newer versions of Node load ES modules without going through `fs`.
  type Load = (
    url: string,
    context: object,
    next: (url: string, context: object) => object,
  ) => object;
  const load: Load = (url, context, next) => {
    if (url.startsWith("file:")) listener.loaded(fileURLToPath(url));
    return next(url, context);
  };
  (Module as { registerHooks?(hooks: object): void }).registerHooks?.({ load });
}

/** With "x", the call fails if the file is there, which then keeps its content. */
function replaces(mode: string): boolean {
  return mode.includes("w") && !mode.includes("x");
}

function modeOf(flags: number): string {
  if (flags & constants.O_TRUNC) return flags & constants.O_EXCL ? "wx" : "w";
  return flags & constants.O_WRONLY ? "a" : flags & constants.O_RDWR ? "r+" : "r";
}

function interceptProcess(listener: ReadListener): void {
  /** What a task has set says nothing about the environment that the run started with. */
  const assigned = new Set<string>();
  /** Listing the variables asks for the descriptor of each, which tells nothing of its value. */
  let listed = 0;
  let isListing = false;
  const note = (name: string | symbol, trap: (...args: never[]) => unknown): void => {
    if (typeof name !== "string" || assigned.has(name)) return;
    if (listener.knows("variable", name)) return listener.read("variable", name);
    const [caller] = callersOf(trap);
    // Packages look at the terminal, and a copy of the environment reads every variable.
    if (isOfSession(name) && (isListing || ownerOf(caller ?? "node:") === "package")) return;
    if (isJobCode(caller)) listener.read("variable", name);
  };
  type Trap = "get" | "has" | "getOwnPropertyDescriptor" | "ownKeys" | "set";
  const traps: Pick<Required<ProxyHandler<NodeJS.ProcessEnv>>, Trap> = {
    get(env, name) {
      if (!(name in Object.prototype)) note(name, traps.get);
      return Reflect.get(env, name);
    },
    has(env, name) {
      note(name, traps.has);
      return Reflect.has(env, name);
    },
    getOwnPropertyDescriptor(env, name) {
      if (listed > 0) listed--;
      else note(name, traps.getOwnPropertyDescriptor);
      return Reflect.getOwnPropertyDescriptor(env, name);
    },
    ownKeys(env) {
      const [caller] = callersOf(traps.ownKeys);
      if (isJobCode(caller) && ownerOf(caller) !== "package")
        listener.read("process", "the list of environment variables");
      const names = Reflect.ownKeys(env);
      listed = names.length;
      isListing = true;
      queueMicrotask(() => ([listed, isListing] = [0, false]));
      return names;
    },
    set(env, name, value) {
      if (isJobCode(callersOf(traps.set)[0])) assigned.add(String(name));
      return Reflect.set(env, name, value);
    },
  };
  process.env = new Proxy(process.env, traps);

  // These read their variables without `process.env`.
  for (const [method, name] of Object.entries({ homedir: "HOME", tmpdir: "TMPDIR" })) {
    before(process.getBuiltinModule("node:os"), method, (_, callers) => {
      if (!assigned.has(name) && isJobCode(callers()[0])) listener.read("variable", name);
    });
  }
  before(process, "cwd", (_, callers) => {
    const name = "the working folder";
    if (listener.knows("process", name) || isJobCode(callers().find((it) => it !== "node:path")))
      listener.read("process", name);
  });
  before(process, "dlopen", ([, path]) => {
    listener.loaded(String(path));
    listener.lostSight();
  });
  process.on("worker", () => listener.lostSight());
}

/** A command depends on what `CommandReads` finds, on added files and on the environment. */
function interceptCommands(listener: ReadListener): void {
  /** Returns the function to call when it has ended. */
  const follow = (line: readonly unknown[], folder: string): (() => void) => {
    const reads = new CommandReads(line.map(String), folder, process.env);
    for (const path of reads.files) listener.passed(path);
    for (const name of reads.variables) if (!isOfSession(name)) listener.read("variable", name);
    return () => {
      for (const [kind, path] of reads.untouched()) listener.read(kind, path);
    };
  };
  const started = (line: readonly unknown[], options: unknown): (() => void) => {
    listener.read("process", "the environment");
    SparkFiles.getRootDirectory();
    return follow(line, absolutePath(listener, Object(options).cwd ?? ".") ?? "");
  };
  const commands = process.getBuiltinModule("node:child_process");
  const { prototype } = commands.ChildProcess;
  Reflect.set(
    prototype,
    "spawn",
    new Proxy(Reflect.get(prototype, "spawn"), {
      apply(spawn, child: ChildProcess, [options]) {
        const { file, args = [] } = options as { file: string; args?: string[] };
        child.prependOnceListener("exit", started([file, ...args.slice(1)], options));
        return Reflect.apply(spawn, child, [options]);
      },
    }),
  );
  for (const name of ["spawnSync", "execFileSync", "execSync"] as const) {
    Reflect.set(
      commands,
      name,
      new Proxy(commands[name], {
        apply(run, self, args) {
          const [file, second, third] = args;
          const ended = Array.isArray(second)
            ? started([file, ...second], third)
            : started([file], second);
          try {
            return Reflect.apply(run, self, args);
          } finally {
            ended();
          }
        },
      }),
    );
  }
  const threads = process.getBuiltinModule("node:worker_threads");
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, args, newTarget) {
      const script = args[1]?.eval ? undefined : absolutePath(listener, args[0]);
      // A thread seldom ends before its task does.
      if (script !== undefined && ownerOf(script) === "user") follow([script], resolve())();
      return Reflect.construct(Worker, args, newTarget);
    },
  });
}

function interceptVonk(listener: ReadListener): void {
  const root = SparkFiles.getRootDirectory();
  const wholeTree = (path: string): void => {
    if (!listener.knows("content", path) && !listener.knows("names", path))
      readTree(listener, path, true);
  };
  before(SparkFiles, "get", ([name]) => wholeTree(join(root, String(name))));
  before(SparkFiles, "getRootDirectory", () => wholeTree(root));
  before(TaskContext.prototype, "addTaskCompletionListener", (_, callers) => {
    if (isJobCode(callers()[0])) listener.addedListener();
  });
  for (const method of ["partitionId", "numPartitions", "getLocalProperty"] as const) {
    before(TaskContext.prototype, method, ([key]) =>
      listener.askedTask(method, method === "getLocalProperty" ? String(key) : undefined),
    );
  }
}
