// The hidden folder in which output grows, and the renames that put it in its place.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { SparkException } from "../records/errors.ts";
import { hasEnded } from "./processes.ts";
import { type FileAccess, type ListedFile, LOCAL_FILES } from "./bytes/files.ts";
import { listedFile } from "./listing.ts";
import { localPath } from "./paths.ts";

/** What vonk, Spark and Hadoop leave in an output folder, and what a file manager adds to it. */
const JOB_OUTPUT =
  /^(\.?(_SUCCESS|part-([mr]-)?\d{5,}(-[\da-f-]{36,}(.c\d+)?)?(\.(txt|csv|tsv|jsonl?|parquet|gz|snappy|zstd))*)(\.crc)?|\.DS_Store)$/;

/** Holds the output that is being replaced, for the moment between two renames. */
const REPLACED = "replaced";

/** The file system that output goes to. */
export interface OutputStore extends FileAccess {
  absolute(path: string): string;
  /** Where output for this absolute path really goes. */
  targetOf(path: string): string;
  checkTarget(target: string, overwrite: boolean): void;
  makeStaging(target: string): string;
  publish(staging: string, output: string, target: string): void;
  removeStaging(staging: string): void;
  makeFolder(path: string): void;
  rename(from: string, to: string): void;
  remove(path: string): void;
  describe(path: string): ListedFile;
}

export const LOCAL_OUTPUT: OutputStore = {
  ...LOCAL_FILES,
  absolute: localPath,
  targetOf(path) {
    removeAbandonedStaging(targetOf(path));
    return targetOf(path);
  },
  checkTarget,
  makeStaging,
  publish,
  removeStaging,
  makeFolder: (path) => mkdirSync(path),
  rename: (from, to) => renameSync(from, to),
  remove: (path) => rmSync(path),
  describe: (path) => listedFile(path, statSync(path)),
};

/** Followed by the driver's process id. That says nothing about a driver on another machine. */
function stagingPrefix(): string {
  return `.vonk-staging-${hostname().replace(/[^\w.]/g, "_")}-`;
}

/** Where output for `path` really goes: a link stays, and what it points to is replaced. */
function targetOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

function checkTarget(target: string, overwrite: boolean): void {
  const holder = nearestExisting(dirname(target));
  if (!statSync(holder).isDirectory()) {
    throw new SparkException(`Cannot save to ${target}: ${holder} is a file, not a folder.`);
  }
  const stats = lstatSync(target, { throwIfNoEntry: false });
  if (stats === undefined) return;
  if (!stats.isDirectory() && !stats.isFile() && !stats.isSymbolicLink()) {
    throw new SparkException(
      `Cannot save to ${target}: it is a pipe or a device. To print records, return the RDD from the job.`,
    );
  }
  if (!overwrite) throw alreadyExists(target, stats.isDirectory());
  if (!stats.isDirectory()) return;
  for (const entry of readdirSync(target, { withFileTypes: true })) {
    checkIsJobOutput(target, entry.name, entry.isFile());
  }
  if (stats.dev !== statSync(holder).dev) {
    throw new SparkException(
      `Cannot overwrite ${target}: it is a mount point. Save to a folder inside it.`,
    );
  }
}

export function alreadyExists(target: string, isFolder: boolean): SparkException {
  return new SparkException(
    `Output ${isFolder ? "directory" : "file"} ${target} already exists. ` +
      "Choose another path, or pass { overwrite: true }.",
  );
}

/** For each entry of a folder that is to be overwritten. */
export function checkIsJobOutput(target: string, name: string, isFile: boolean): void {
  if (isFile && JOB_OUTPUT.test(name)) return;
  throw new SparkException(
    `Will not overwrite ${target}: it holds ${name}, which is not a job's output. ` +
      "Choose another path, or remove the folder yourself.",
  );
}

/** Makes a staging folder on the target's file system. The target's own folder may not exist yet. */
function makeStaging(target: string): string {
  return mkdtempSync(join(nearestExisting(dirname(target)), `${stagingPrefix()}${process.pid}-`));
}

/** Moves `output`, a whole file or folder inside `staging`, to the target. */
function publish(staging: string, output: string, target: string): void {
  mkdirSync(dirname(target), { recursive: true });
  const old = lstatSync(target, { throwIfNoEntry: false });
  // One rename can replace only a file by a file.
  if (old !== undefined && (old.isDirectory() || statSync(output).isDirectory())) {
    mkdirSync(join(staging, REPLACED));
    renameSync(target, join(staging, REPLACED, basename(target)));
  }
  renameSync(output, target);
}

/** Removes a staging folder. Old output that was moved aside but never replaced goes back first. */
function removeStaging(staging: string): void {
  const aside = join(staging, REPLACED);
  for (const name of existsSync(aside) ? readdirSync(aside) : []) {
    const target = join(dirname(staging), name);
    if (!existsSync(target)) renameSync(join(aside, name), target);
  }
  // A cancelled task may still be adding a file.
  rmSync(staging, { recursive: true, force: true, maxRetries: 3, retryDelay: 10 });
}

/** Clears what killed drivers left beside the target. */
function removeAbandonedStaging(target: string): void {
  const folder = nearestExisting(dirname(target));
  const prefix = stagingPrefix();
  try {
    for (const name of readdirSync(folder)) {
      if (name.startsWith(prefix) && hasEnded(parseInt(name.slice(prefix.length)))) {
        removeStaging(join(folder, name));
      }
    }
  } catch {
    // Leftovers that are another user's, or that another run is clearing, are no reason to fail.
  }
}

function nearestExisting(path: string): string {
  while (!existsSync(path) && dirname(path) !== path) path = dirname(path);
  return path;
}
