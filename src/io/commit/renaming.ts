// What the commit protocols of stores with renames share: the lock on a dataset, and the journal by
// which files are added to a folder and removed from it as one change.
//
// A driver locks a dataset by making a lock folder beside it and then finding no other. If it finds
// one, it removes its own and tries again. So no lock is ever taken away from a running driver.
//
// A journal lists the files that come and go. Old files move aside into the staging folder, new ones
// move in, and the new `_SUCCESS` moves in last. Until then, any driver with the lock can undo it all.
import { basename } from "node:path";
import { crc32 } from "node:zlib";
import { SparkException } from "../../common/errors.ts";
import { sleepSync } from "../../common/sleep.ts";
import { orElse } from "../fs/errors.ts";
import { inside, isWithin, parentOf } from "../fs/paths.ts";
import {
  type CommitTraces,
  datasetRoot,
  isCommitTrace,
  LOCK_PREFIX,
  outputIn,
  STAGING_PREFIX,
  SUCCESS,
  waitingFolder,
} from "./commit-protocol.ts";

const LONGEST_WAIT_MS = 120_000;
const LONGEST_PAUSE_MS = 500;

export interface Lock {
  readonly path: string;
  /** Shows that its driver is still at work. Throws if the lock was given up for dead. */
  renew(): void;
  release(): void;
}

interface Journal {
  /** Whether the staging folder lies in the target, and not beside it. */
  readonly isInside: boolean;
  readonly name: string;
  readonly added: readonly string[];
  readonly replaced: readonly string[];
}

export abstract class RenamingStore {
  /** By the datasets' roots. */
  protected readonly locks = new Map<string, Lock>();

  /** None if there is no such folder. */
  protected abstract namesIn(folder: string): string[];
  protected abstract exists(path: string): boolean;
  protected abstract rename(from: string, to: string): void;
  protected abstract remove(path: string): void;
  protected abstract write(path: string, text: string): void;
  protected abstract read(path: string): string;
  /** Undefined if this user may not write to the folder. */
  protected abstract makeLock(folder: string, prefix: string): Lock | undefined;
  /** Removes a lock whose driver has ended. Returns false if the driver may be running. */
  protected abstract breakLock(path: string, own: Lock | undefined): boolean;
  /** The path whose old output this staging folder has moved aside and not replaced. */
  protected abstract swappedBy(staging: string): string | undefined;
  /** Puts that output back. */
  protected abstract undoSwap(staging: string, target: string): void;
  /** Removes a staging folder if its driver has ended. */
  protected abstract clear(staging: string): void;

  /** Waits for a commit that is under way at or around the path, and undoes one that was broken off. */
  restore(path: string, traces: CommitTraces = new Map()): void {
    const prefix = lockPrefix(datasetRoot(path));
    for (const folder of foldersAround(path)) {
      const names =
        traces.get(folder) ?? orElse([], () => this.namesIn(folder)).filter(isCommitTrace);
      traces.set(folder, names);
      if (names.some((name) => name.startsWith(prefix))) {
        this.withLock(path, () => {});
        traces.clear();
      }
      for (const name of names.filter((it) => it.startsWith(STAGING_PREFIX))) {
        const staging = inside(folder, name);
        // Another user's staging folder is private.
        const target = orElse(undefined, () => this.brokenBy(staging));
        if (target && (isWithin(target, path) || isWithin(path, target))) this.repair(staging);
      }
    }
  }

  /** Restores the inner partitions that files go to, since a job may have saved straight into one. */
  restoreBelow(target: string, files: Iterable<string>): void {
    const traces: CommitTraces = new Map();
    const holders = new Set([...files].map((name) => name.split("/").slice(0, -2).join("/")));
    for (const holder of holders) if (holder !== "") this.restore(inside(target, holder), traces);
  }

  /** Undoes the commit from this staging folder, if it has begun and not ended. */
  repair(staging: string): void {
    const target = this.brokenBy(staging);
    if (target === undefined) return;
    this.withLock(target, () => {
      const journal = this.openJournal(staging);
      if (journal) this.undo(staging, target, journal);
      else if (this.swappedBy(staging)) this.undoSwap(staging, target);
      else return;
      this.clear(staging);
    });
  }

  /** Runs `work` while no other driver commits to the dataset that the path is in. */
  withLock(path: string, work: () => void): void {
    const root = datasetRoot(path);
    if (this.locks.has(root)) return work();
    const lock = this.acquire(path, root);
    if (lock) this.locks.set(root, lock);
    try {
      work();
    } finally {
      this.locks.delete(root);
      // A lock that stays is broken by the next driver.
      orElse(undefined, () => lock?.release());
    }
  }

  /** Moves the gathered output into the existing target, in place of the `replaced` files. */
  merge(
    staging: string,
    target: string,
    added: readonly string[],
    replaced: readonly string[],
  ): void {
    const output = outputIn(staging);
    const old = this.exists(inside(target, SUCCESS)) ? [SUCCESS, ...replaced] : replaced;
    const moves = this.newEntries(output, target, "");
    const isInside = parentOf(staging) === target;
    const journal: Journal = { isInside, name: basename(target), added, replaced: old };
    this.write(`${journalIn(staging)}-new`, JSON.stringify(journal));
    this.rename(`${journalIn(staging)}-new`, journalIn(staging));
    const move = (from: string, to: string): void => {
      this.renewLocks();
      this.rename(from, to);
    };
    try {
      old.forEach((name, index) => move(inside(target, name), asideIn(staging, index)));
      for (const name of [...moves, SUCCESS]) move(inside(output, name), inside(target, name));
    } catch (error) {
      // The rename may have been done, and only its reply lost.
      if (this.openJournal(staging) === undefined && this.exists(journalIn(staging))) return;
      // If this fails too, the journal stays for the next use.
      orElse(undefined, () => this.undo(staging, target, journal));
      throw error;
    }
    orElse(undefined, () => this.removeEmptyFolders(target, replaced));
  }

  /** For a driver that a signal has stopped in the middle of a commit. */
  releaseLocks(): void {
    for (const lock of this.locks.values()) lock.release();
    this.locks.clear();
  }

  renewLocks(): void {
    for (const lock of this.locks.values()) lock.renew();
  }

  private acquire(path: string, root: string): Lock | undefined {
    const folders = foldersAround(path);
    const prefix = lockPrefix(root);
    for (let waited = 0, pause = 4; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      let own: Lock | undefined;
      for (const folder of folders) own ??= this.makeLock(folder, prefix);
      let rival: string | undefined;
      try {
        rival = folders
          .flatMap((it) =>
            this.namesIn(it)
              .filter((name) => name.startsWith(prefix))
              .map((name) => inside(it, name)),
          )
          .find(
            (other) => basename(other) !== basename(own?.path ?? "") && !this.breakLock(other, own),
          );
      } catch (error) {
        own?.release();
        throw error;
      }
      if (rival === undefined) return own;
      own?.release();
      if (waited >= LONGEST_WAIT_MS) {
        throw new SparkException(
          `Cannot use ${path}: another save has been committing to it for ${LONGEST_WAIT_MS / 1000} s. ` +
            `Its lock is ${rival}. Try again when that job has ended.`,
        );
      }
      const jittered = pause * (0.5 + Math.random());
      sleepSync(jittered);
      waited += jittered;
    }
  }

  /** The target of a commit from this staging folder that has begun and not ended. */
  private brokenBy(staging: string): string | undefined {
    const journal = this.openJournal(staging);
    if (journal === undefined) return this.swappedBy(staging);
    return journal.isInside ? parentOf(staging) : inside(parentOf(staging), journal.name);
  }

  private openJournal(staging: string): Journal | undefined {
    const isOpen =
      this.exists(journalIn(staging)) && this.exists(inside(outputIn(staging), SUCCESS));
    return isOpen ? JSON.parse(this.read(journalIn(staging))) : undefined;
  }

  /** It can be repeated after a failure, since added files have names that no other save uses. */
  private undo(staging: string, target: string, { added, replaced }: Journal): void {
    for (const name of added) {
      this.renewLocks();
      this.remove(inside(target, name));
    }
    for (const [index, name] of [...replaced.entries()].reverse()) {
      this.renewLocks();
      const [aside, path] = [asideIn(staging, index), inside(target, name)];
      if (this.exists(aside) && this.exists(parentOf(path)) && !this.exists(path))
        this.rename(aside, path);
    }
    this.removeEmptyFolders(target, added);
    this.remove(journalIn(staging));
  }

  /** The files and folders of `output` that the target lacks. A new folder moves as a whole. */
  private newEntries(output: string, target: string, folder: string): string[] {
    const old = new Set(this.namesIn(inside(target, folder)));
    return this.namesIn(inside(output, folder)).flatMap((name) => {
      const path = folder + name;
      if (path === SUCCESS) return [];
      if (old.has(name)) return this.newEntries(output, target, `${path}/`);
      if (name.includes("=") && this.exists(inside(target, path)))
        throw sameFolder(inside(target, path));
      return [path];
    });
  }

  private removeEmptyFolders(target: string, files: readonly string[]): void {
    const folders = new Set<string>();
    for (const file of files) {
      for (let end = file.indexOf("/"); end >= 0; end = file.indexOf("/", end + 1)) {
        folders.add(file.slice(0, end));
      }
    }
    for (const folder of [...folders].reverse().map((it) => inside(target, it))) {
      if (this.namesIn(folder).length === 0) this.remove(folder);
    }
  }
}

/** For a file system that ignores the case of letters, as those of macOS and Windows do. */
export function sameFolder(path: string): SparkException {
  return new SparkException(
    `Cannot make the partition ${basename(path)}: this file system takes it for another, whose ` +
      "name differs only in case or in the form of an accent. Map the values to one spelling first.",
  );
}

/** Where a save to the path, or to its dataset or one of its partitions, has its staging and its lock. */
function foldersAround(path: string): string[] {
  const top = parentOf(datasetRoot(path));
  const folders = [path];
  while (folders[0] !== top) folders.unshift(parentOf(folders[0]));
  return folders;
}

function lockPrefix(root: string): string {
  return `${LOCK_PREFIX}${crc32(basename(root)).toString(36)}-`;
}

/** Staging.java knows this name too. */
function journalIn(staging: string): string {
  return inside(waitingFolder(staging), "_journal");
}

function asideIn(staging: string, index: number): string {
  return inside(waitingFolder(staging), `_old-${index}`);
}
