/**
 * Gathers what an executor's tasks read from outside the job. A `perExecutor` value, a broadcast
 * or a module may keep what one task read for the next, so a task also depends on all that was
 * read by the earlier tasks that shared such a *holder* with it.
 */
import { statSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { cached } from "../closure/analysis/values.ts";
import { Secrets } from "../events/redaction.ts";
import { orElse } from "../io/fs/errors.ts";
import { MODULES } from "./code-fingerprints.ts";
import { SCRIPT } from "./command-reads.ts";
import { digestOf } from "./digest.ts";
import { Observer } from "./observations.ts";
import { interceptReads, type ReadListener, type TaskQuestion } from "./outside-reads.ts";
import { isEnvFile, isSecretFile, isSecretVariable } from "./secrets.ts";
import { readValue, writeValue } from "./stored.ts";
import type { Observation } from "./task-resume.ts";

type Kind = Observation["kind"];

export interface TracerSetup {
  readonly salt: string;
  /** Where traces and other kept files go. */
  readonly data: string;
  readonly addedFiles: string;
}

const SYSTEM_FILE = /^\/(proc|sys|dev(?!\/shm\/))\//;

/** Observations, which are stored in *traces*: files that are named for their content. */
class Reads {
  readonly all = new Map<string, Observation>();
  /** The keys of those that are in no trace yet. */
  readonly fresh = new Set<string>();
  readonly traces: string[] = [];

  add(key: string, seen: Observation): void {
    if (this.all.has(key)) return;
    this.all.set(key, seen);
    this.fresh.add(key);
  }
}

export class Tracer implements ReadListener {
  /** What the running task has asked its `TaskContext`. */
  questions = new Map<string, [TaskQuestion, string | undefined]>();
  /** Whether the job has given the running task a completion listener. */
  hasListeners = false;
  private readonly observer: Observer;
  private readonly secrets = new Secrets();
  private readonly variables = process.env;
  private readonly byHolder = new Map<string, Reads>();
  private readonly envFiles = new Map<Observation, Observation>();
  private own = new Reads();
  private held: Reads[] = [];
  private usesModules = false;
  private hasLostSight = false;
  private watchers: ((read: Observation) => void)[] = [];
  /** The paths that the task has changed, each with whether it made all that the file holds. */
  private written = new Map<string, boolean>();
  /** The files that the task gave to commands, with their sizes. */
  private passedSizes = new Map<string, number>();

  constructor(private readonly setup: TracerSetup) {
    const workingFolder = process.cwd.bind(process);
    this.observer = new Observer({ ...setup, variables: this.variables, workingFolder });
    interceptReads(this);
  }

  /** What is read between two tasks counts for the holders of the first. */
  beginTask(holders: readonly string[]): void {
    this.own = new Reads();
    this.held = holders.map((holder) => cached(this.byHolder, holder, () => new Reads()));
    this.usesModules = holders.includes(MODULES);
    this.questions = new Map();
    this.hasListeners = false;
    this.watchers = [];
    this.written = new Map();
    this.passedSizes = new Map();
  }

  watch(watcher: (read: Observation) => void): void {
    this.watchers.push(watcher);
    for (const seen of new Set(this.held.flatMap(({ all }) => [...all.values()])))
      this.tell([watcher], seen);
  }

  knows(kind: Kind, name: string): boolean {
    return this.own.all.has(`${kind} ${this.observer.nameOf(name)}`);
  }

  read(kind: Kind, path: string): void {
    if (SYSTEM_FILE.test(path)) return;
    const isOwn = this.written.get(path);
    // A task that looked for a file before it made it would have used one that was there.
    if (isOwn && !(kind === "content" && this.knows("entry", path))) return;
    const name = this.observer.nameOf(path);
    const key = `${kind} ${name}`;
    let seen = this.own.all.get(key);
    if (seen === undefined) {
      this.add((seen = this.observer.look(kind, name)));
    }
    if (this.watchers.length > 0 && !isOwn) this.tell(this.watchers, seen);
  }

  /** A task that takes a result from a journal depends on what was read to make that result. */
  adoptIfHolds(seen: Observation): boolean {
    const known = this.own.all.get(`${seen.kind} ${seen.name}`);
    if (known !== undefined) return known.digest === seen.digest;
    if (!this.observer.holds(seen)) return false;
    this.add(seen);
    return true;
  }

  /** Looks again if the task has changed the file, or has removed it with its folder. */
  asLeft(seen: Observation): Observation {
    const { kind, name } = seen;
    for (let end = name.length; end > 0; end = name.lastIndexOf(sep, end - 1))
      if (this.written.has(name.slice(0, end)) && (end === name.length || sizeOf(name) < 0))
        return this.observer.look(kind, name);
    return seen;
  }

  /** A task that uses no module loads only vonk's own dependencies. */
  loaded(path: string): void {
    if (this.usesModules) this.read("content", path);
  }

  wrote(path: string, replaces: boolean): void {
    this.written.set(path, replaces || this.written.get(path) === true);
  }

  passed(path: string): void {
    if (!SCRIPT.test(path) && !this.passedSizes.has(path)) this.passedSizes.set(path, sizeOf(path));
    this.read("content", path);
  }

  lostSight(): void {
    this.hasLostSight = true;
  }

  addedListener(): void {
    this.hasListeners = true;
  }

  askedTask(method: TaskQuestion, argument: string | undefined): void {
    this.questions.set(`${method} ${argument}`, [method, argument]);
  }

  /** Where reads cannot be seen, takes each of these strings that names a file for a read of it. */
  guessReads(paths: readonly string[]): void {
    const { moduleLoadList } = process as unknown as { moduleLoadList: string[] };
    if (!this.hasLostSight && !moduleLoadList.includes("NativeModule sqlite")) return;
    for (const path of paths.map((it) => resolve(it))) {
      if (sizeOf(path) <= 0 || (this.written.has(path) && !this.knows("content", path))) continue;
      this.read("content", path);
      // What cannot be seen to read it may also write it.
      this.wrote(path, false);
    }
  }

  /** Stores what has been read so far, and returns the names of the traces that hold it. */
  traces(): string[] {
    this.discountOwnChanges();
    const all = [this.own, ...this.held];
    for (const reads of all.filter(({ fresh }) => fresh.size > 0)) {
      const trace = [...reads.fresh].map((key) => reads.all.get(key)!);
      const name = `${digestOf(this.setup.salt, trace)}.trace`;
      const path = join(this.setup.data, name);
      if (readValue(path) === undefined) writeValue(path, trace);
      reads.traces.push(name);
      reads.fresh.clear();
    }
    return [...new Set(all.flatMap(({ traces }) => traces))];
  }

  /** A task that ran again whenever it had changed a file itself would never count as finished. */
  private discountOwnChanges(): void {
    const grown = [...this.passedSizes].filter(([path, size]) => sizeOf(path) > size);
    if (this.written.size + grown.length === 0) return;
    const logs = new Set(grown.map(([path]) => path));
    for (const { all, fresh } of [this.own, ...this.held]) {
      for (const key of fresh) {
        const seen = all.get(key)!;
        if (logs.has(seen.name)) fresh.delete(key);
        else all.set(key, this.asLeft(seen));
      }
    }
  }

  private add(seen: Observation): void {
    const key = `${seen.kind} ${seen.name}`;
    this.own.add(key, seen);
    for (const reads of this.held) reads.add(`${key} ${seen.digest}`, seen);
  }

  /** Watchers do not hear of secrets, nor of where temporary files go. */
  private tell(watchers: typeof this.watchers, seen: Observation): void {
    if (this.isSecret(seen) || seen.name === "TMPDIR") return;
    const isOfEnvFile = /content|status/.test(seen.kind) && isEnvFile(basename(seen.name));
    const told = isOfEnvFile
      ? cached(this.envFiles, seen, () => this.observer.look("settings", seen.name))
      : seen;
    for (const watcher of watchers) watcher(told);
  }

  private isSecret({ kind, name }: Observation): boolean {
    if (kind === "variable") return isSecretVariable(this.secrets, name, this.variables[name]);
    // The whole environment holds every secret.
    return kind === "process" ? name !== "the working folder" : isSecretFile(basename(name));
  }
}

/** 0 for a folder, and -1 if nothing is at the path. */
function sizeOf(path: string): number {
  const stats = orElse(undefined, () => statSync(path));
  return stats === undefined ? -1 : stats.isFile() ? stats.size : 0;
}
