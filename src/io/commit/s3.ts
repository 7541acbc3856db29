// Commits a save to S3 without a rename or a copy, as Hadoop's magic committer does. Tasks upload
// to the final keys and leave the uploads unfinished. The driver completes the winners, writes the
// outcome, and only then removes old files. fs/s3/save-markers.ts has the rest of the protocol.
import { basename } from "node:path";
import { SparkException } from "../../common/errors.ts";
import { sleepSync } from "../../common/sleep.ts";
import { copyBytes } from "../bytes/bytes.ts";
import { orElse } from "../fs/errors.ts";
import type { FileSystem } from "../fs/file-system.ts";
import { ListedSource } from "../fs/listed-source.ts";
import { thisProcess } from "../fs/owned-folders.ts";
import { inside, parentOf } from "../fs/paths.ts";
import { RequestError, start, type Transfer } from "../fs/remote/transfers.ts";
import { prefixOf, type S3Client, splitPath } from "../fs/s3/client.ts";
import type { BucketListing } from "../fs/s3/listing.ts";
import {
  HEARTBEAT_MS,
  isDenied,
  type Outcome,
  Save,
  type SaveRecord,
  savesAround,
  stagingOf,
} from "../fs/s3/save-markers.ts";
import { complete, endCompletions, type Receipt, receiptOf } from "../fs/s3/upload.ts";
import {
  alreadyExists,
  type CommitOptions,
  type CommitProtocol,
  datasetRoot,
  jobOutputIn,
  type StagedFolder,
  stagedName,
  type StagedOutput,
  SUCCESS,
} from "./commit-protocol.ts";

const LOCK_TIMEOUT_MS = 10 * 60_000;
const LONGEST_LOCK_PAUSE_MS = 2000;

interface Store extends Omit<FileSystem, "whileListing"> {
  readonly client: S3Client;
  whileListing<T>(paths: readonly string[], list: (listing: BucketListing) => T): T;
}

interface Running {
  readonly save: Save;
  readonly record: SaveRecord;
  heartbeat?: Transfer<void>;
  /** Once it is "deciding", only the bucket knows whether the save has been committed. */
  phase: "writing" | "deciding" | "committed";
}

export class S3CommitProtocol implements CommitProtocol {
  private readonly doing: string;
  private readonly isFile: boolean;
  /** By the staged paths of the files that were copied. */
  private readonly copies = new Map<string, Receipt>();
  private running: Running | undefined;

  constructor(
    private readonly store: Store,
    readonly target: string,
    private readonly options: CommitOptions,
  ) {
    this.doing = `save to ${target}`;
    this.isFile = options.singleFile ?? false;
    if (this.isFile && splitPath(target)[1] === "") {
      throw new SparkException(`Cannot ${this.doing}: a single file needs a name in the bucket.`);
    }
    const folder = this.isFile ? parentOf(target) : target;
    for (const save of savesAround(store.client, folder, this.doing))
      orElse(false, () => save.endIfAbandoned());
    this.checkTarget();
  }

  setupJob(): string {
    const { target, isFile } = this;
    const root = isFile ? parentOf(target) : datasetRoot(target);
    try {
      return this.register(root);
    } catch (error) {
      // A policy may allow writing to one partition only.
      if (isFile || root === target || !isDenied(error)) throw error;
      return this.register(target);
    }
  }

  publishedName(name: string, staged: string): string {
    if (this.isFile) return name;
    return this.uploaded(name, staged).path.slice(prefixOf(this.target).length);
  }

  commitJob(output: StagedOutput): void {
    if (typeof output === "string") this.commitFile(output);
    else this.commitFolder(output);
  }

  cleanupJob(): void {
    if (this.running === undefined) return;
    const { save: patient, record, heartbeat, phase } = this.running;
    const save = new Save(this.store.client.hurried(), patient.home, patient.id);
    save.giveUp();
    endCompletions();
    heartbeat?.cancel();
    void heartbeat?.failure;
    if (phase === "deciding") save.endIfAbandoned();
    else {
      if (phase === "writing") save.carryOut(record, { commits: false });
      save.removeMarkers(record);
    }
    this.running = undefined;
  }

  private register(home: string): string {
    const { client } = this.store;
    const { target, isFile } = this;
    const save = new Save(client, home, crypto.randomUUID());
    const record = { owner: thisProcess(), target: target.slice(prefixOf(home).length), isFile };
    this.running = { save, record, phase: "writing" };
    const body = JSON.stringify(record);
    client.send(save.marker("running"), { method: "PUT", body }).result(this.doing);
    const address = client.addressOf(save.marker("running"));
    this.running.heartbeat = start("keepRenewing", address, body, HEARTBEAT_MS);
    return stagingOf(target, save.id, isFile);
  }

  /** Refuses a target that may not be written. Returns the names of the files that "overwrite" replaces. */
  private checkTarget(): string[] {
    const { store, target, isFile } = this;
    const { mode } = this.options;
    return store.whileListing([target], (listing) => {
      const kind = listing.stat(target)?.kind;
      if (kind === undefined || (kind === "folder" && !listing.holdsFiles(target))) return [];
      if (mode === "new") throw alreadyExists(target, kind === "folder");
      // Many stores cannot hold both for a moment, so the old one would have to go first.
      if (isFile !== (kind === "file")) {
        throw new SparkException(
          `Cannot ${this.doing}: on S3, a ${kind} cannot be replaced by a ${isFile ? "file" : "folder"}. ` +
            "Choose another path, or remove it yourself.",
        );
      }
      return mode === "overwrite" && !isFile ? jobOutputIn(store, target) : [];
    });
  }

  /** One object is replaced at once, so it needs no lock. */
  private commitFile(staged: string): void {
    const receipt = this.uploaded(basename(this.target), staged);
    this.checkTarget();
    try {
      complete(
        this.store.client,
        [receipt],
        this.doing,
        this.options.mode === "new" ? { "if-none-match": "*" } : {},
      );
    } catch (error) {
      throw (error as RequestError).status === 412 ? alreadyExists(this.target, false) : error;
    }
  }

  private commitFolder(output: StagedFolder): void {
    const running = this.running!;
    const { save, record } = running;
    const receipts = [...output.files].map(([name, staged]) => this.uploaded(name, staged));
    this.lock(save);
    // Without its marker, each file would show as soon as it is complete.
    if (!save.isRunning()) throw this.takenForDead();
    const { old, summary, replaced } = this.store.whileListing([this.target], () => ({
      old: this.checkTarget(),
      ...output.settle(),
    }));
    try {
      complete(this.store.client, receipts, this.doing);
    } catch (error) {
      throw (error as RequestError).code === "NoSuchUpload" ? this.takenForDead() : error;
    }
    const removed = [...old, ...replaced]
      .filter((name) => name !== SUCCESS)
      .map((name) => inside(this.target, name));
    const paths = [...new Set([...removed, ...this.strays(save, receipts)])];
    const proposal = {
      commits: true,
      summary,
      removed: paths.map((path) => path.slice(prefixOf(save.home).length)),
    };

    running.phase = "deciding";
    const outcome = this.decide(save, proposal);
    // Without an outcome another process has ended the save, and the files tell in which way.
    if (outcome === undefined) {
      // An old file is still there, so the save was undone, and what was completed since must go.
      if (paths[0] && this.store.stat(paths[0])) running.phase = "writing";
      else if (receipts[0] && this.store.stat(receipts[0].path)) return;
    }
    if (!outcome?.commits) throw this.takenForDead();
    try {
      save.carryOut(record, outcome);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      throw new SparkException(
        `The save to ${this.target} is committed, and vonk reads only the new output. Other programs may ` +
          `see old files too, until vonk next reads or saves there. ${error.message}`,
      );
    }
    running.phase = "committed";
  }

  private decide(save: Save, proposal: Outcome): Outcome | undefined {
    try {
      return save.decide(proposal);
    } catch (error) {
      // The write may have arrived, though its reply did not.
      const outcome = orElse(undefined, () => save.outcome() ?? save.decide({ commits: false }));
      if (outcome?.commits) return outcome;
      if (outcome !== undefined) throw error;
      throw new SparkException(
        `${(error as Error).message} Whether the save to ${this.target} took effect is not known: ` +
          "it holds either the old output or the new, and the next read tells which.",
      );
    }
  }

  /**
   * Each save writes a lock of its own, and goes on once a listing shows no other. That needs no
   * conditional write. Of two that meet, the one with the greater id takes its lock back for a while.
   */
  private lock(save: Save): void {
    const { client } = this.store;
    const { doing } = this;
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    for (let pause = 50; ; pause = Math.min(2 * pause, LONGEST_LOCK_PAUSE_MS)) {
      client.send(save.marker("lock"), { method: "PUT", body: save.id }).result(doing);
      const rivals = savesAround(client, this.target, doing).filter(
        (other) => other.id !== save.id && other.listed.has("lock") && !other.endIfAbandoned(),
      );
      if (rivals.length === 0) return;
      if (Date.now() > deadline) {
        throw new SparkException(
          `Cannot ${doing}: another save has been committing there for ${LOCK_TIMEOUT_MS / 60_000} minutes. ` +
            "Nothing has changed. Run the job again once that one has ended.",
        );
      }
      if (rivals.some(({ id }) => id < save.id)) client.removeAll([save.marker("lock")], doing);
      sleepSync(pause * (0.5 + Math.random()));
    }
  }

  /** Files of this save that were completed only to be read back, and must not show. */
  private strays(save: Save, winners: readonly Receipt[]): string[] {
    const wanted = new Set(winners.map(({ path }) => path));
    const folders = [...wanted].map((path) => prefixOf(parentOf(path)));
    const prefix = folders.reduce(commonStart, folders[0] ?? prefixOf(this.target));
    const paths = this.store.client
      .list(prefix, this.doing, { deep: true })
      .objects.map(({ path }) => path);
    const own = paths.filter((path) => save.hasWritten(path));
    if (own.filter((path) => wanted.has(path)).length < wanted.size) throw this.takenForDead();
    return own.filter((path) => !wanted.has(path));
  }

  /** A file that was staged without its final name passes through the driver. */
  private uploaded(name: string, staged: string): Receipt {
    const receipt = this.copies.get(staged) ?? receiptOf(staged);
    if (receipt?.name === name) return receipt;
    const { store, doing } = this;
    const status = store.stat(staged);
    if (status === undefined) throw this.takenForDead();
    const file = { path: staged, ...status };
    const staging = stagingOf(this.target, this.running!.save.id, this.isFile);
    const source = new ListedSource(file, staged, store.open(staged, staged, file));
    const sink = store.create(inside(staging, stagedName("copy")), doing, name);
    try {
      copyBytes(source, sink);
      sink.close();
    } finally {
      source.close();
      sink.abort!();
    }
    if (receipt !== undefined) store.remove(staged);
    this.copies.set(staged, receiptOf(sink.path!)!);
    return this.copies.get(staged)!;
  }

  private takenForDead(): SparkException {
    return new SparkException(
      `Cannot ${this.doing}: its uploads were removed, as another run does when a driver has been ` +
        "silent for two minutes. The old output is as it was. Run the job again.",
    );
  }
}

/** It never ends in half of a surrogate pair, which no request could carry. */
function commonStart(a: string, b: string): string {
  while (!b.startsWith(a)) a = a.replace(/.$/su, "");
  return a;
}
