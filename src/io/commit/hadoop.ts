// Commits on a Hadoop file system. Like Hadoop's own committer, it renames. Staging.java makes the
// staging folders, and swaps old output for new.
import { basename } from "node:path";
import { SparkException } from "../../common/errors.ts";
import { orElse } from "../fs/errors.ts";
import type { FileSystem } from "../fs/file-system.ts";
import { inside, parentOf } from "../fs/paths.ts";
import {
  alreadyExists,
  cannotAddToFile,
  type CommitProtocol,
  gather,
  jobOutputIn,
  outputIn,
  type SaveMode,
  SUCCESS,
  waitingFolder,
} from "./commit-protocol.ts";
import { type Lock, RenamingStore } from "./renaming.ts";

/** The JVM removes its locks when it ends. Those of a JVM that was killed lapse after this time. */
const LEASE_MS = 20_000;
const RENEWAL_MS = 2000;
const BEAT = "_beat";
/** In Staging.java, this and the target's name are old output that has been moved aside. */
const REPLACED = ".replaced-";

/** Has the JVM perform an operation. `doing` completes "Cannot …". */
type Perform = (
  doing: string,
  operation: string,
  path: string,
  fields?: object,
) => { path: string };

export class HadoopStore extends RenamingStore {
  constructor(
    private readonly system: FileSystem,
    private readonly perform: Perform,
  ) {
    super();
  }

  commitProtocol(target: string, mode: SaveMode): CommitProtocol {
    const doing = `save to ${target}`;
    let staging: string | undefined;
    /** Returns whether there are files to add to. */
    const checkTarget = (): boolean => {
      this.restore(target);
      const kind = this.system.stat(target)?.kind;
      if (kind === undefined) return false;
      if (mode === "new") throw alreadyExists(target, kind === "folder");
      if (mode === "overwrite" && kind === "folder") jobOutputIn(this.system, target);
      if (mode !== "overwrite" && kind !== "folder") throw cannotAddToFile(target);
      return mode !== "overwrite";
    };
    checkTarget();
    return {
      target,
      setupJob: () => (staging = this.perform(doing, "stage", target).path),
      commitJob: (output) => {
        const makeFolder = (path: string): void => void this.perform(doing, "makeFolder", path);
        makeFolder(waitingFolder(staging!));
        gather(staging!, output, makeFolder, (from, to) => this.rename(from, to));
        this.withLock(target, () => {
          const adds = checkTarget();
          if (typeof output !== "string") {
            this.restoreBelow(target, output.files.keys());
            const { summary, replaced } = output.settle();
            this.write(inside(outputIn(staging!), SUCCESS), summary);
            if (adds) {
              this.perform(doing, "permit", staging!);
              return this.merge(staging!, target, [...output.files.keys()], replaced);
            }
          }
          this.renewLocks();
          this.perform(doing, "publish", staging!);
        });
      },
      cleanupJob: () => {
        if (staging !== undefined) this.perform(`remove ${staging}`, "unstage", staging);
        staging = undefined;
      },
    };
  }

  protected namesIn(folder: string): string[] {
    this.renewLocks();
    try {
      if (this.system.stat(folder)?.kind !== "folder") return [];
      return this.system.list(folder).map(({ name }) => name);
    } catch (error) {
      if (/permission denied/i.test((error as Error).message) || !this.exists(folder)) return [];
      throw error;
    }
  }

  protected exists(path: string): boolean {
    return this.system.stat(path) !== undefined;
  }

  protected rename(from: string, to: string): void {
    this.perform(`move ${from} to ${to}`, "rename", from, { to });
  }

  protected remove(path: string): void {
    this.system.remove(path);
  }

  protected write(path: string, text: string): void {
    const sink = this.system.create(path, `write ${path}`);
    try {
      sink.write(Buffer.from(text));
    } finally {
      sink.close();
    }
  }

  protected read(path: string): string {
    const bytes = Buffer.alloc(this.system.stat(path)?.size ?? 0);
    const file = this.system.open(path, path);
    try {
      file.read(bytes, 0);
    } finally {
      file.close();
    }
    return bytes.toString();
  }

  protected makeLock(folder: string, prefix: string): Lock | undefined {
    const path = inside(folder, prefix + crypto.randomUUID());
    // Object stores give a folder no time, so a file in it tells when the lock was renewed.
    const beat = (): void => this.write(inside(path, BEAT), "");
    if (!this.exists(folder) || !orElse(false, () => (this.system.makeTemporaryFolder(path), true)))
      return undefined;
    beat();
    let renewedAt = performance.now();
    return {
      path,
      renew: () => {
        if (performance.now() - renewedAt < RENEWAL_MS) return;
        if (!this.exists(path)) {
          throw new SparkException(
            `Cannot commit in ${folder}: this job paused for so long that another took it for dead. Run it again.`,
          );
        }
        beat();
        renewedAt = performance.now();
      },
      release: () => this.remove(path),
    };
  }

  protected breakLock(path: string, own: Lock | undefined): boolean {
    const timeOf = (lock: string): number | undefined =>
      (this.system.stat(inside(lock, BEAT)) ?? this.system.stat(lock))?.modified;
    const time = timeOf(path);
    if (time === undefined) return true;
    // The file system's clock may differ from this machine's.
    if (((own && timeOf(own.path)) ?? Date.now()) - time < LEASE_MS) return false;
    this.remove(path);
    return true;
  }

  protected swappedBy(staging: string): string | undefined {
    const names = this.namesIn(waitingFolder(staging));
    const aside = names.find((name) => name.startsWith(REPLACED));
    const isWaiting = names.includes(basename(outputIn(staging))) || names.includes("_withdrawn");
    return aside && isWaiting ? inside(parentOf(staging), aside.slice(REPLACED.length)) : undefined;
  }

  protected undoSwap(_staging: string, target: string): void {
    this.perform(`restore ${target}`, "recover", target);
  }

  /** A driver that finds its journal undone has failed, so nothing in the folder is needed. */
  protected clear(staging: string): void {
    this.remove(staging);
  }
}
