// Removes, copies and moves files and folders. Node's rmSync and cpSync are no use here: on Windows
// they crash or do nothing if a path is not ASCII (nodejs/node#61067 and #54476), and cpSync has
// ignored `dereference` since Node 22.17 (nodejs/node#59168).
import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { SparkException } from "../../common/errors.ts";
import { sleepSync } from "../../common/sleep.ts";

/** Virus scanners and indexers lock new files for a while: on Windows, and on its file shares. */
const LOCK_TIMEOUT_MS = process.platform === "win32" ? 10_000 : 1000;
const REMOVAL_TIMEOUT_MS = 200;
const LONGEST_PAUSE_MS = 100;

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? "";
}

/** Whether this is how an operation fails on a file that another program holds open. */
export function mayBeLock(error: unknown): boolean {
  return ["EBUSY", "EPERM", "EACCES"].includes(codeOf(error));
}

/** Returns false if the operation fails on a file that another program has locked. */
export function unlessLocked(operation: () => void): boolean {
  try {
    operation();
    return true;
  } catch (error) {
    if (mayBeLock(error)) return false;
    throw error;
  }
}

/** The real paths of a folder and of each folder above it. */
export function realAncestors(folder: string): string[] {
  const above = dirname(folder) === folder ? [] : realAncestors(dirname(folder));
  return [realpathSync.native(folder), ...above];
}

/** A rename that waits for another program to release its lock. */
export function move(from: string, to: string): void {
  retry(() => renameSync(from, to), mayBeLock, LOCK_TIMEOUT_MS);
}

/** Removes a file, a link, or a folder with all that it holds. A missing path is no error. */
export function removeTree(path: string): void {
  // A task that is being killed may still add a file.
  const isTransient = (error: unknown): boolean =>
    mayBeLock(error) || codeOf(error) === "ENOTEMPTY";
  retry(() => removeOnce(path), isTransient, REMOVAL_TIMEOUT_MS);
}

function removeOnce(path: string): void {
  try {
    if (!lstatSync(path).isDirectory()) return unlinkSync(path);
    for (const name of readdirSync(path)) removeOnce(join(path, name));
    rmdirSync(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
}

/**
 * Copies a file or a folder, with what each link points to in place of the link. It replaces
 * nothing, so names that the file system cannot tell apart fail with EEXIST. `excluded` has the real
 * paths of folders to leave out.
 */
export function copyTree(from: string, to: string, excluded: readonly string[] = []): void {
  const stats = statSync(from);
  if (stats.isFile()) return copyFileSync(from, to, constants.COPYFILE_EXCL);
  if (!stats.isDirectory()) throw new SparkException(`${from} is a pipe, socket or device.`);
  const folder = realpathSync.native(from);
  if (excluded.includes(folder)) return;
  mkdirSync(to);
  // A link to a folder above it would make the copy endless.
  const above = [...excluded, folder];
  for (const name of readdirSync(from)) copyTree(join(from, name), join(to, name), above);
}

function retry(
  operation: () => void,
  isTransient: (error: unknown) => boolean,
  timeoutMs: number,
): void {
  for (let waited = 0, pause = 5; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return operation();
    } catch (error) {
      if (!isTransient(error) || waited >= timeoutMs) throw error;
    }
    sleepSync(pause);
    waited += pause;
  }
}
