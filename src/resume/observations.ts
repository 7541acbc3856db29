/** Looks at files and variables: in an executor when a task does, and in the driver of a later run. */
import {
  type Dirent,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { Secrets } from "../events/redaction.ts";
import { orElse } from "../io/fs/errors.ts";
import { codeOf } from "../io/fs/file-tree.ts";
import { Digest, digestOf } from "./digest.ts";
import { withoutMarkedSecrets } from "./secrets.ts";
import { chunksOf } from "./stored.ts";
import type { Observation } from "./task-resume.ts";

type Kind = Observation["kind"];
type Variables = Readonly<Record<string, string | undefined>>;

/** Taken before outside-reads.ts intercepts it. */
const { native: realPath } = realpathSync;

/** Stands for the folder of added files, which is another in each run. */
export const ADDED = "<added files>";
/** A larger file counts as changed whenever its times do. */
const MOST_HASHED_BYTES = 16 << 20;
/** A file that changed this recently may change again and keep its times. */
const CLOCK_TICK_MS = 20;

/** Variables that describe a shell or a login, and differ between two runs of one command. */
const OF_SESSION =
  /^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOWID|STY|HOSTNAME|COLORTERM|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|TERM(_.*)?|(SSH|TMUX|XDG_SESSION|DBUS|VSCODE|ITERM|KITTY|GNOME_TERMINAL|WT|npm)(_.*)?)$/;

export function isOfSession(variable: string): boolean {
  return OF_SESSION.test(variable);
}

export function isPattern(path: string): boolean {
  return /^[^*]*(\*[^*/]*){1,3}$/.test(path);
}

/** The entries of a folder, or those that a path such as `data/*.csv` matches. */
export function entriesOf(path: string): Dirent[] {
  if (!isPattern(path) || existsSync(path)) return readdirSync(path, { withFileTypes: true });
  const matcher = new RegExp(
    `^${basename(path)
      .replace(/[^\w*]/g, ".")
      .replaceAll("*", ".*")}$`,
  );
  const entries = readdirSync(dirname(path), { withFileTypes: true });
  return entries.filter(({ name }) => matcher.test(name));
}

export interface Surroundings {
  readonly salt: string;
  readonly addedFiles: string;
  readonly variables: Variables;
  workingFolder(): string;
}

export class Observer {
  private readonly contents = new Map<string, Observation>();

  constructor(private readonly surroundings: Surroundings) {}

  nameOf(path: string): string {
    const { addedFiles } = this.surroundings;
    const isAdded = path === addedFiles || path.startsWith(addedFiles + sep);
    return isAdded ? ADDED + path.slice(addedFiles.length) : path;
  }

  look(kind: Kind, name: string): Observation {
    let found: unknown;
    try {
      if (kind === "content") return this.contentOf(name, this.contents.get(name));
      found = this.find(kind, name);
    } catch (error) {
      found = codeOf(error);
    }
    return { kind, name, digest: digestOf(this.surroundings.salt, found) };
  }

  holds(seen: Observation): boolean {
    if (seen.stamp !== undefined && !this.contents.has(seen.name))
      this.contents.set(seen.name, seen);
    return this.look(seen.kind, seen.name).digest === seen.digest;
  }

  private pathOf(name: string): string {
    return name.startsWith(ADDED)
      ? join(this.surroundings.addedFiles, name.slice(ADDED.length))
      : name;
  }

  private find(kind: Kind, name: string): unknown {
    const { variables } = this.surroundings;
    if (kind === "variable") return variables[name];
    if (kind === "process") {
      if (name === "the working folder") return this.surroundings.workingFolder();
      const names = Object.keys(variables).filter((it) => variables[it] !== undefined);
      const lasting = names.filter((it) => !isOfSession(it)).sort();
      return name === "the environment" ? lasting.map((it) => [it, variables[it]]) : lasting;
    }
    const path = this.pathOf(name);
    if (kind === "settings") return withoutMarkedSecrets(new Secrets(), readFileSync(path, "utf8"));
    if (kind === "names") {
      const entries = entriesOf(path);
      return entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")).sort();
    }
    const link = lstatSync(path).isSymbolicLink() && readlinkSync(path);
    const stats = orElse(undefined, () => statSync(path));
    const entry = [link, stats?.mode, stats && this.nameOf(realPath(path))];
    // A folder's size and time change with every file that is put in it.
    if (kind === "entry" || !stats?.isFile()) return entry;
    return [entry, stats.size, path === name && stats.mtimeMs];
  }

  private contentOf(name: string, known: Observation | undefined): Observation {
    const { salt } = this.surroundings;
    const path = this.pathOf(name);
    const stats = statSync(path);
    if (!stats.isFile()) return { kind: "content", name, digest: digestOf(salt, stats.mode) };
    const stamp = [stats.size, stats.mtimeMs, stats.ctimeMs, stats.ino].join();
    if (known?.stamp === stamp) return known;
    const isHashed = stats.size <= MOST_HASHED_BYTES || path !== name;
    const digest = isHashed ? digestOfFile(salt, path) : digestOf(salt, stamp);
    const isSettled = Date.now() - stats.ctimeMs > CLOCK_TICK_MS;
    const seen: Observation = { kind: "content", name, digest, ...(isSettled && { stamp }) };
    this.contents.set(name, seen);
    return seen;
  }
}

export function digestOfFile(salt: string, path: string): string {
  return new Digest(salt).add(chunksOf(path)).finish();
}

/** Such as "the file /data/rates.csv". */
export function describeObserved({ kind, name }: Observation): string {
  if (kind === "process") return name;
  if (kind === "variable") return `the environment variable ${name}`;
  if (name.startsWith(ADDED))
    return name === ADDED
      ? "the list of added files"
      : `the added file ${name.slice(ADDED.length + 1)}`;
  return `the ${kind === "names" ? "folder" : "file"} ${name}`;
}
