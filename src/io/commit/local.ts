import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  type Dirent,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { SparkException } from "../../common/errors.ts";
import { attempt, orElse } from "../fs/errors.ts";
import { codeOf, mayBeLock, move, unlessLocked } from "../fs/file-tree.ts";
import { makeOwnedFolder } from "../fs/owned-folders.ts";
import {
  alreadyExists,
  cannotAddToFile,
  type CommitProtocol,
  type CommitTraces,
  gather,
  jobOutputIn,
  LOCK_PREFIX,
  notJobOutput,
  outputIn,
  type SaveMode,
  type StagedOutput,
  STAGING_PREFIX,
  SUCCESS,
  waitingFolder,
} from "./commit-protocol.ts";
import { KEEP, localStore, replacedIn } from "./local-store.ts";
import { copyPermissions } from "./permissions.ts";
import { sameFolder } from "./renaming.ts";

/** For a folder that a cluster's workers have mounted, and may write to as another user. */
export interface Sharing {
  /** The one that the job has set for Hadoop, if any. */
  readonly umask?: number;
}

/** Stages output in a hidden folder beside the target, and renames it into place. */
export class LocalCommitProtocol implements CommitProtocol {
  readonly target: string;
  /** Tasks write to the first. The last lies where the commit needs it. */
  private readonly stagings: string[] = [];

  constructor(
    path: string,
    private readonly mode: SaveMode,
    private readonly sharing?: Sharing,
  ) {
    this.target = attempt(`save to ${path}`, () => {
      localStore.removeAbandoned(nearestExisting(dirname(resolved(path))));
      localStore.restore(resolved(path));
      const target = resolved(path);
      localStore.removeAbandoned(target);
      // Without the lock, a folder may vanish while it is checked.
      const isSound = orElse(false, () => (checkTarget(target, mode), true));
      if (!isSound) localStore.withLock(target, () => checkTarget(target, mode));
      return target;
    });
  }

  setupJob(): string {
    const staging = this.makeStaging();
    // Whoever may write beside the target may write here, but not list.
    if (this.sharing) chmodSync(staging, statSync(dirname(staging)).mode & 0o2733);
    return staging;
  }

  commitJob(staged: StagedOutput): void {
    const { target, mode } = this;
    checkHolder(target);
    mkdirSync(dirname(target), { recursive: true });
    // The next use looks for a broken commit only beside the target.
    const isBeside = dirname(this.stagings[0]) === this.stagingPlace();
    const staging = isBeside ? this.stagings[0] : this.makeStaging();
    const output = outputIn(staging);
    gather(
      staging,
      staged,
      (path) => this.makeFolder(path),
      // A file that another program has locked can still be read.
      (from, to) => unlessLocked(() => move(from, to)) || copyFileSync(from, to),
    );
    if (typeof staged === "string") this.applyUmask(output);
    localStore.withLock(target, () => {
      localStore.restore(target);
      checkTarget(target, mode);
      if (typeof staged === "string") return publish(staging, output, target);
      localStore.restoreBelow(target, staged.files.keys());
      const { summary, replaced } = staged.settle();
      writeFileSync(join(output, SUCCESS), summary);
      if (!this.adds()) return publish(staging, output, target);
      copyPermissions(target, output, true);
      localStore.merge(staging, target, [...staged.files.keys()], replaced);
    });
  }

  cleanupJob(): void {
    for (const staging of this.stagings) localStore.removeStaging(staging);
    this.stagings.length = 0;
    localStore.releaseLocks();
  }

  private adds(): boolean {
    return (this.mode === "append" || this.mode === "partitions") && existsSync(this.target);
  }

  /** It must be on the target's file system, but the target's own folder may not exist yet. */
  private stagingPlace(): string {
    const holder = nearestExisting(dirname(this.target));
    if (!this.adds()) return holder;
    const isWritable = orElse(false, () => (accessSync(holder, constants.W_OK), true));
    return isWritable && statSync(holder).dev === statSync(this.target).dev ? holder : this.target;
  }

  private makeStaging(): string {
    const staging = makeOwnedFolder(this.stagingPlace(), STAGING_PREFIX);
    this.stagings.push(staging);
    // The waiting folder stays private when the staging folder is opened to a cluster's workers.
    mkdirSync(waitingFolder(staging), { recursive: true, mode: 0o700 });
    return staging;
  }

  private makeFolder(path: string): void {
    try {
      mkdirSync(path);
    } catch (error) {
      throw codeOf(error) === "EEXIST" ? sameFolder(path) : error;
    }
    this.applyUmask(path);
  }

  private applyUmask(path: string): void {
    if (this.sharing?.umask) chmodSync(path, statSync(path).mode & ~this.sharing.umask);
  }
}

/** Undoes what a killed driver left of a commit at or around a path. */
export function restoreLocal(path: string, traces?: CommitTraces): void {
  attempt(`restore ${path}, where a save was broken off`, () => {
    const isFile = orElse(false, () => !statSync(path).isDirectory());
    if (!isFile) localStore.restore(resolved(path), traces);
  });
}

/** A link stays, and what it points to is replaced. That may be missing in the middle of a commit. */
function resolved(path: string): string {
  if (existsSync(path)) return orElse(path, () => realpathSync(path));
  const linked = orElse(undefined, () => resolve(dirname(path), readlinkSync(path)));
  if (linked !== undefined) localStore.restore(linked);
  return existsSync(path) ? realpathSync(path) : path;
}

function checkHolder(target: string): string {
  const holder = nearestExisting(dirname(target));
  if (statSync(holder).isDirectory()) return holder;
  throw new SparkException(`Cannot save to ${target}: ${holder} is a file, not a folder.`);
}

function checkTarget(target: string, mode: SaveMode): void {
  const holder = checkHolder(target);
  const stats = lstatSync(target, { throwIfNoEntry: false });
  if (stats === undefined) return;
  if (!stats.isDirectory() && !stats.isFile() && !stats.isSymbolicLink()) {
    throw new SparkException(
      `Cannot save to ${target}: it is a pipe or a device. To print records, return the RDD from the job.`,
    );
  }
  if (mode === "new") throw alreadyExists(target, stats.isDirectory());
  if (!stats.isDirectory()) {
    if (mode === "overwrite") return;
    throw cannotAddToFile(target);
  }
  if (mode === "overwrite") jobOutputIn({ list: (folder) => plainEntries(target, folder) }, target);
  // A folder can be moved aside only by those who may write to it.
  accessSync(target, constants.W_OK);
  if (mode === "overwrite" && stats.dev !== statSync(holder).dev) {
    throw new SparkException(
      `Cannot overwrite ${target}: it is a mount point. Save to a folder inside it.`,
    );
  }
}

/** No job makes links. What killed saves to single partitions have left is cleared first. */
function plainEntries(target: string, folder: string): { name: string; isFolder: boolean }[] {
  const list = (): Dirent[] => readdirSync(folder, { withFileTypes: true });
  let entries = list();
  if (entries.some(({ name }) => name.startsWith(STAGING_PREFIX))) {
    localStore.removeAbandoned(folder);
    entries = list();
  }
  const link = entries.find((entry) => !entry.isFile() && !entry.isDirectory());
  if (link) throw notJobOutput(target, relative(target, join(folder, link.name)));
  return entries
    .filter(({ name }) => !name.startsWith(LOCK_PREFIX))
    .map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }));
}

/** Moves `output`, a whole file or folder inside `staging`, to the target. */
function publish(staging: string, output: string, target: string): void {
  const old = lstatSync(target, { throwIfNoEntry: false });
  try {
    copyPermissions(target, output);
    localStore.renewLocks();
    // One rename can replace only a file by a file.
    if (old !== undefined && (old.isDirectory() || statSync(output).isDirectory())) {
      mkdirSync(replacedIn(staging));
      move(target, join(replacedIn(staging), basename(target)));
    }
    move(output, target);
  } catch (error) {
    if (!mayBeLock(error)) throw error;
    writeFileSync(join(staging, KEEP), "");
    throw new SparkException(
      `Cannot move the finished output to ${target} (${codeOf(error)}): another program may have ` +
        `one of the files open, or you may lack the right. The output is kept in ${output}. ` +
        `Move it into place, and then remove ${staging}.`,
    );
  }
}

/** Whether a driver has begun to put finished output in its place from this folder. */
export function isPublishing(folder: string): boolean {
  return existsSync(waitingFolder(folder)) && readdirSync(waitingFolder(folder)).length > 0;
}

function nearestExisting(path: string): string {
  while (!existsSync(path) && dirname(path) !== path) path = dirname(path);
  return path;
}
