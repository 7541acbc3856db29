import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { SparkException } from "../../common/errors.ts";
import { codeOf, mayBeLock, move, unlessLocked } from "../fs/file-tree.ts";
import { attempt } from "../fs/errors.ts";
import { forEachOwnedFolder, makeOwnedFolder, removeOwnedFolder } from "../fs/owned-folders.ts";
import {
  alreadyExists,
  isJobOutput,
  notJobOutput,
  STAGING_PREFIX,
  type CommitProtocol,
  gather,
  type StagedOutput,
  SUCCESS,
  waitingFolder,
} from "./commit-protocol.ts";
import { copyPermissions } from "./permissions.ts";

/** Holds the output that is being replaced, for the moment between two renames. */
const REPLACED = "_replaced";
/** Marks a staging folder whose finished output could not be moved. No run clears such a folder. */
const KEEP = "_keep";
/** No running driver takes this long between its two renames. */
const LONGEST_SWAP_MS = 60_000;

/** For a folder that a cluster's workers have mounted, and may write to as another user. */
export interface Sharing {
  /** The one that the job has set for Hadoop, if any. */
  readonly umask?: number;
}

/** Stages output in a hidden folder beside the target, and renames it into place. */
export class LocalCommitProtocol implements CommitProtocol {
  readonly target: string;
  private staging: string | undefined;

  constructor(
    path: string,
    private readonly overwrite: boolean,
    private readonly sharing?: Sharing,
  ) {
    this.target = attempt(`save to ${path}`, () => {
      // A link stays, and what it points to is replaced.
      const resolved = (): string => (existsSync(path) ? realpathSync(path) : path);
      removeAbandonedStaging(resolved());
      checkTarget(resolved(), overwrite);
      return resolved();
    });
  }

  setupJob(): string {
    // It must be on the target's file system, but the target's own folder may not exist yet.
    this.staging = makeOwnedFolder(nearestExisting(dirname(this.target)), STAGING_PREFIX);
    // The waiting folder stays private when the staging folder is opened to a cluster's workers.
    mkdirSync(waitingFolder(this.staging), { recursive: true, mode: 0o700 });
    // Whoever may write beside the target may write here, but not list.
    if (this.sharing) chmodSync(this.staging, statSync(dirname(this.staging)).mode & 0o2733);
    return this.staging;
  }

  commitJob(staged: StagedOutput): void {
    const output = gather(
      this.staging!,
      typeof staged === "string" ? staged : staged.files,
      (path) => mkdirSync(path, { recursive: true }),
      // A file that another program has locked can still be read.
      (from, to) => unlessLocked(() => move(from, to)) || copyFileSync(from, to),
    );
    checkTarget(this.target, this.overwrite);
    if (typeof staged !== "string") writeFileSync(join(output, SUCCESS), staged.settle().summary);
    if (this.sharing?.umask) chmodSync(output, statSync(output).mode & ~this.sharing.umask);
    publish(this.staging!, output, this.target);
  }

  cleanupJob(): void {
    if (this.staging !== undefined) removeStaging(this.staging);
    this.staging = undefined;
  }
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
    if (!entry.isFile() || !isJobOutput(entry.name)) throw notJobOutput(target, entry.name);
  }
  // A folder can be moved aside only by those who may write to it.
  accessSync(target, constants.W_OK);
  if (stats.dev !== statSync(holder).dev) {
    throw new SparkException(
      `Cannot overwrite ${target}: it is a mount point. Save to a folder inside it.`,
    );
  }
}

/** Moves `output`, a whole file or folder inside `staging`, to the target. */
function publish(staging: string, output: string, target: string): void {
  mkdirSync(dirname(target), { recursive: true });
  const old = lstatSync(target, { throwIfNoEntry: false });
  try {
    copyPermissions(target, output);
    // One rename can replace only a file by a file.
    if (old !== undefined && (old.isDirectory() || statSync(output).isDirectory())) {
      mkdirSync(asideIn(staging));
      move(target, join(asideIn(staging), basename(target)));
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

function asideIn(staging: string): string {
  return join(waitingFolder(staging), REPLACED);
}

/** Removes a staging folder. Old output that was moved aside but never replaced goes back first. */
function removeStaging(staging: string): void {
  restoreReplaced(staging);
  // Renamed first, so that a later run never restores output that is half removed.
  if (existsSync(asideIn(staging))) move(asideIn(staging), `${asideIn(staging)}-for-good`);
  if (!existsSync(join(staging, KEEP))) removeOwnedFolder(staging);
}

function restoreReplaced(staging: string): void {
  const aside = asideIn(staging);
  for (const name of existsSync(aside) ? readdirSync(aside) : []) {
    const target = join(dirname(staging), name);
    if (!existsSync(target)) move(join(aside, name), target);
  }
}

/** Clears what killed drivers left beside the target. */
function removeAbandonedStaging(target: string): void {
  forEachOwnedFolder(nearestExisting(dirname(target)), STAGING_PREFIX, (staging, owner) => {
    if (owner === "ended") return removeStaging(staging);
    const aside = statSync(asideIn(staging), { throwIfNoEntry: false });
    const isStale = aside !== undefined && Date.now() - aside.mtimeMs > LONGEST_SWAP_MS;
    if (owner === "unknown" && isStale) restoreReplaced(staging);
  });
}

function nearestExisting(path: string): string {
  while (!existsSync(path) && dirname(path) !== path) path = dirname(path);
  return path;
}
