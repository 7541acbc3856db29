import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  type Stats,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { SparkException } from "../../common/errors.ts";
import { codeOf, move, removeTree } from "../fs/file-tree.ts";
import {
  forEachOwnedFolder,
  makeOwnedFolder,
  ownerOf,
  removeOwnedFolder,
} from "../fs/owned-folders.ts";
import { STAGING_PREFIX, waitingFolder } from "./commit-protocol.ts";
import { type Lock, RenamingStore } from "./renaming.ts";

/** Marks a staging folder whose finished output could not be moved. No run clears such a folder. */
export const KEEP = "_keep";
/** No running driver takes this long between two renames. */
const LONGEST_SWAP_MS = 60_000;
/** A lock from another machine lapses this long after it was last renewed. */
const LEASE_MS = LONGEST_SWAP_MS + 5000;
const RENEWAL_MS = 1000;
const NO_ROOM = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "EROFS"];

/** Holds the output that is being replaced, for the moment between two renames. */
export function replacedIn(staging: string): string {
  return join(waitingFolder(staging), "_replaced");
}

/** On this machine, a folder's name tells whether the driver that made it is still running. */
class LocalStore extends RenamingStore {
  /** The locks that this process failed to remove. */
  private readonly released = new Set<string>();
  /** The staging folders that their own driver is removing. */
  private readonly ending = new Set<string>();

  /** Removes a staging folder. Old output that was moved aside but never replaced goes back first. */
  removeStaging(staging: string): void {
    this.ending.add(staging);
    this.repair(staging);
    // Renamed first, so that a later run never restores output that is half removed.
    if (existsSync(replacedIn(staging)))
      move(replacedIn(staging), `${replacedIn(staging)}-for-good`);
    if (!existsSync(join(staging, KEEP))) removeOwnedFolder(staging);
    this.ending.delete(staging);
  }

  /** Clears what killed drivers left in a folder. */
  removeAbandoned(folder: string): void {
    forEachOwnedFolder(folder, STAGING_PREFIX, (staging, owner) => {
      if (owner === "ended") this.removeStaging(staging);
      else if (owner === "unknown") this.repair(staging);
    });
  }

  protected namesIn(folder: string): string[] {
    try {
      return readdirSync(folder);
    } catch (error) {
      if (["ENOENT", "ENOTDIR", "EACCES"].includes(codeOf(error))) return [];
      throw error;
    }
  }

  protected exists(path: string): boolean {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  }

  protected rename(from: string, to: string): void {
    move(from, to);
  }

  protected remove(path: string): void {
    removeTree(path);
  }

  protected write(path: string, text: string): void {
    writeFileSync(path, text);
  }

  protected read(path: string): string {
    // A journal names files to remove, so only this user's own is followed.
    if (!isOwn(statSync(path))) throw new SparkException(`${path} is another user's.`);
    return readFileSync(path, "utf8");
  }

  protected makeLock(folder: string, prefix: string): Lock | undefined {
    let path: string;
    try {
      path = makeOwnedFolder(folder, prefix);
    } catch (error) {
      if (NO_ROOM.includes(codeOf(error))) return undefined;
      throw error;
    }
    let renewedAt = performance.now();
    return {
      path,
      renew() {
        if (performance.now() - renewedAt < RENEWAL_MS) return;
        utimesSync(path, new Date(), new Date());
        renewedAt = performance.now();
      },
      release: () => {
        this.released.add(path);
        try {
          removeOwnedFolder(path);
        } catch {
          removeOwnedFolder(path);
        }
        this.released.delete(path);
      },
    };
  }

  protected breakLock(path: string): boolean {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats === undefined) return true;
    const owner = this.released.has(path) ? "ended" : ownerOf(path);
    if (owner === "running" || (owner === "unknown" && Date.now() - stats.mtimeMs < LEASE_MS))
      return false;
    if (!isOwn(stats)) {
      throw new SparkException(
        `Another user's save was killed while it committed, and left ${path}. The data may be ` +
          "incomplete until that user reads it or saves to it again.",
      );
    }
    removeOwnedFolder(path);
    return true;
  }

  protected swappedBy(staging: string): string | undefined {
    const aside = lstatSync(replacedIn(staging), { throwIfNoEntry: false });
    const [name] = aside && isOwn(aside) ? readdirSync(replacedIn(staging)) : [];
    if (name === undefined || existsSync(join(dirname(staging), name))) return undefined;
    const owner = this.ending.has(staging) ? "ended" : ownerOf(staging);
    const isStale = owner === "unknown" && Date.now() - aside!.mtimeMs > LONGEST_SWAP_MS;
    return owner === "ended" || isStale ? join(dirname(staging), name) : undefined;
  }

  protected undoSwap(staging: string, target: string): void {
    move(join(replacedIn(staging), basename(target)), target);
  }

  protected clear(staging: string): void {
    if (!this.ending.has(staging) && ownerOf(staging) === "ended") this.removeStaging(staging);
  }
}

function isOwn({ uid }: Stats): boolean {
  return uid === (process.geteuid?.() ?? uid);
}

export const localStore = new LocalStore();
