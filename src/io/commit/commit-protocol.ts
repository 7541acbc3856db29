import { basename } from "node:path";
import { SparkException } from "../../common/errors.ts";
import { inside, parentOf } from "../fs/paths.ts";
import { isPartitionFolder } from "../partitions/folder-names.ts";

/** What a save does to existing output: refuses it, replaces it or some partitions, or adds to it. */
export type SaveMode = "new" | "overwrite" | "partitions" | "append";

export interface CommitOptions {
  readonly mode: SaveMode;
  readonly singleFile?: boolean;
}

/**
 * How the output of one save appears at its target all at once. Tasks create files in the staging
 * folder, and the driver names the winners. It assumes no rename, which object stores lack.
 */
export interface CommitProtocol {
  readonly target: string;
  /** Returns a new staging folder. */
  setupJob(): string;
  /** Checks the target again, since the job may have run for hours, and publishes the output. */
  commitJob(output: StagedOutput): void;
  /** The name that a file will have in the output, in a store that changes names. */
  publishedName?(name: string, staged: string): string;
  /** Removes all that is not committed. It runs after every job, and may run in an exit handler. */
  cleanupJob(): void;
}

/** The path of one staged file, or a folder of them. */
export type StagedOutput = string | StagedFolder;

export interface StagedFolder {
  /** The staged path for each name in the target, such as `day=1/part-00000`. */
  readonly files: ReadonlyMap<string, string>;
  /**
   * Call it while other saves are locked out, before anything changes. It reads the target again,
   * and throws if the files do not fit what another save has put there.
   */
  settle(): Settlement;
}

export interface Settlement {
  /** The content of `_SUCCESS`. The save is committed once that file has it. */
  readonly summary: string;
  /** The names of the old files to remove, in the modes that keep the others. */
  readonly replaced: readonly string[];
}

export const SUCCESS = "_SUCCESS";
export const STAGING_PREFIX = ".vonk-staging-";
export const LOCK_PREFIX = ".vonk-commit-";

/** What vonk, Spark and Hadoop leave in an output folder, and what a file manager adds to it. */
const JOB_OUTPUT =
  /^(\.?(_SUCCESS|part-([mr]-)?\d{5,}(-c\d+)?(-[\da-f-]{36,}(.c\d+)?)?(-empty(_\d+)+)?(\.(txt|csv|tsv|jsonl?|parquet|gz|snappy|zstd?))*)(\.crc)?|\.DS_Store)$/;
const WAITING_DEPTH = 10;

/**
 * Where finished output waits under its final names until it is published. Hadoop's globs enter
 * hidden folders, and skip a file only if its own name is hidden. So every other staged file has a
 * hidden name, and this folder lies deeper than a glob for data reaches.
 */
export function waitingFolder(staging: string): string {
  return inside(staging, Array(WAITING_DEPTH).fill("_").join("/"));
}

/**
 * A name for a file in a staging folder. It is hidden, so that no glob of Hadoop's reads the file.
 * It cannot be guessed, since on a cluster other users may enter the folder, though not list it.
 */
export function stagedName(label: string): string {
  return `_${label}-${crypto.randomUUID()}`;
}

/** Where a store that can rename gathers the output. */
export function outputIn(staging: string): string {
  return inside(waitingFolder(staging), "_output");
}

/** Moves the output to `outputIn(staging)`. `makeFolder` is called for a folder after its parent. */
export function gather(
  staging: string,
  output: StagedOutput,
  makeFolder: (path: string) => void,
  rename: (from: string, to: string) => void,
): void {
  const top = outputIn(staging);
  if (typeof output === "string") return rename(output, top);
  makeFolder(top);
  const made = new Set<string>();
  for (const [name, staged] of output.files) {
    for (let end = name.indexOf("/"); end >= 0; end = name.indexOf("/", end + 1)) {
      const folder = name.slice(0, end);
      if (!made.has(folder)) makeFolder(inside(top, folder));
      made.add(folder);
    }
    rename(staged, inside(top, name));
  }
}

export function alreadyExists(target: string, isFolder: boolean): SparkException {
  return new SparkException(
    `Output ${isFolder ? "directory" : "file"} ${target} already exists. ` +
      `Choose another path, or pass { overwrite: true }${isFolder ? " or { append: true }" : ""}.`,
  );
}

/** The locks and staging folders in each folder that has been searched for them. */
export type CommitTraces = Map<string, readonly string[]>;

/** Whether a folder with this entry may hold a commit that is under way, or was broken off. */
export function isCommitTrace(name: string): boolean {
  return name.startsWith(LOCK_PREFIX) || name.startsWith(STAGING_PREFIX);
}

/** The folder above the `name=value` folders that a path ends in. */
export function datasetRoot(path: string): string {
  while (isPartitionFolder(basename(path)) && parentOf(path) !== path) path = parentOf(path);
  return path;
}

export function cannotAddToFile(target: string): SparkException {
  return new SparkException(
    `Cannot add to ${target}: it is a single file, not a folder of parts. Choose another path.`,
  );
}

export function isJobOutput(fileName: string): boolean {
  return JOB_OUTPUT.test(fileName);
}

interface Lister {
  list(folder: string): readonly { name: string; isFolder: boolean; isCycle?: boolean }[];
}

/** The names of all files in a folder and its partitions. Throws if one is not a job's output. */
export function jobOutputIn(system: Lister, target: string): string[] {
  const names: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const { name, isFolder, isCycle } of system.list(inside(target, folder))) {
      if (!isFolder && isJobOutput(name)) names.push(folder + name);
      else if (isFolder && !isCycle && isPartitionFolder(name)) folders.push(`${folder}${name}/`);
      else throw notJobOutput(target, folder + name);
    }
  }
  return names;
}

export function notJobOutput(target: string, name: string): SparkException {
  if (isCommitTrace(basename(name))) {
    return new SparkException(
      `Will not overwrite ${target}: another save is writing to it, in ${name}. ` +
        "Try again when that job has ended, or remove that folder if it has.",
    );
  }
  return new SparkException(
    `Will not overwrite ${target}: it holds ${name}, which is not a job's output. ` +
      "Choose another path, or remove the folder yourself.",
  );
}
