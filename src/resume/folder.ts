/**
 * The folder that `--resume` names holds one folder, whose name has the version of its format:
 *
 *     vonk-resume-v1/
 *       salt-<hex>/   empty: no damage to a file can lose the salt, and with it every name
 *       tasks/        an entry for each finished task
 *       data/         the files that entries refer to
 *       saves/        what the job has committed to each output path
 *       journals/     the results of mapAsync
 *       finished      empty: the last run succeeded
 *       run-<owner>/  the lock, and the shuffle and cache files of the running driver
 */
import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { SparkException } from "../common/errors.ts";
import { attempt, orElse } from "../io/fs/errors.ts";
import { forEachOwnedFolder, makeOwnedFolder, removeOwnedFolder } from "../io/fs/owned-folders.ts";
import { localPath, schemeOf } from "../io/fs/paths.ts";
import { ROOT_NAME, VERSION } from "./paths.ts";

const ROOT = /^vonk-resume-v(\d+)$/;
const SALT = "salt-";
const RUN = "run-";
/** What a new volume or a file manager puts in an empty folder. */
const HARMLESS = new Set(["lost+found", ".DS_Store"]);
const HEARTBEAT_MS = 10_000;
/** A lock from another machine, which cannot be probed, is given up after this long in silence. */
const LOCK_EXPIRY_MS = 120_000;

export class ResumeFolder {
  readonly path: string;
  readonly root: string;
  readonly salt: string;
  readonly tasks: string;
  readonly data: string;
  readonly saves: string;
  readonly journals: string;
  /** This run's own folder, which is also the lock. */
  readonly run: string;
  private readonly heartbeat: NodeJS.Timeout;

  /** Makes the folder if need be, and locks it. */
  constructor(given: string) {
    if ((schemeOf(given) ?? "file") !== "file")
      throw refusal(given, "it must be a folder on this machine.");
    const path = (this.path = localPath(given));
    const root = (this.root = join(path, ROOT_NAME));
    [this.tasks, this.data, this.saves, this.journals] = ["tasks", "data", "saves", "journals"].map(
      (name) => join(root, name),
    );
    const doing = `resume from ${path}`;
    this.run = attempt(doing, () => {
      adopt(path);
      for (const folder of [this.tasks, this.data, this.saves, this.journals])
        mkdirSync(folder, { recursive: true, mode: 0o700 });
      return makeOwnedFolder(root, RUN);
    });
    const touch = (): void => orElse(undefined, () => utimesSync(this.run, new Date(), new Date()));
    this.heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
    try {
      this.refuseOtherRuns();
      this.salt = attempt(doing, () => saltOf(root));
    } catch (error) {
      this.unlock();
      throw error;
    }
  }

  /** Never throws, since the next run removes what is left. */
  unlock(): void {
    clearInterval(this.heartbeat);
    orElse(undefined, () => removeOwnedFolder(this.run));
  }

  /** Each run looks only after it has made its own folder, so two can never both go on. */
  private refuseOtherRuns(): void {
    let reason: string | undefined;
    forEachOwnedFolder(this.root, RUN, (path, owner) => {
      if (path === this.run) return;
      if (owner === "running") {
        reason = "it is in use by another run. Wait for that to end, or name another folder.";
      } else if (owner === "unknown" && Date.now() - statSync(path).mtimeMs < LOCK_EXPIRY_MS) {
        reason = `it is in use by another run, perhaps on another machine. If that has ended, wait two minutes or remove ${path}.`;
      } else removeOwnedFolder(path);
    });
    if (reason !== undefined) throw refusal(this.path, reason);
  }
}

/** Makes the folder private, after checking that it is new, empty or vonk's own. */
function adopt(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined) mkdirSync(path, { recursive: true });
  else if (!stats.isDirectory()) throw refusal(path, "it is a file, not a folder.");
  else if (stats.uid !== (process.getuid?.() ?? stats.uid))
    throw refusal(path, "it belongs to another user. Name a new folder, which may be inside it.");
  const names = readdirSync(path).filter((name) => !HARMLESS.has(name));
  const versions = names.flatMap((name) => ROOT.exec(name)?.[1] ?? []).map(Number);
  if (names.length > 0 && versions.length === 0) {
    throw refusal(
      path,
      `vonk did not make it, and it is not empty (it holds ${names[0]}). Name a new or empty folder.`,
    );
  }
  const other = versions.find((version) => version !== VERSION);
  if (other !== undefined) {
    throw refusal(
      path,
      `its format is version ${other}, and this vonk reads version ${VERSION}. Upgrade vonk, or name another folder.`,
    );
  }
  chmodSync(path, 0o700);
}

function saltOf(root: string): string {
  const known = readdirSync(root).find((name) => name.startsWith(SALT));
  const name = known ?? SALT + randomBytes(16).toString("hex");
  if (known === undefined) mkdirSync(join(root, name), { mode: 0o700 });
  return name.slice(SALT.length);
}

function refusal(path: string, reason: string): SparkException {
  return new SparkException(`Cannot resume from ${path}: ${reason}`);
}
