/** The executor's side of `--resume`: notes all that the driver needs to keep one task's work. */
import { chmodSync, unlinkSync } from "node:fs";
import { join, sep } from "node:path";
import { crc32 } from "node:zlib";
import type { Executor } from "../executor/executor.ts";
import type { SharedState } from "../executor/shared-state.ts";
import type { PartialReport, StageDescription, TaskDescription } from "../executor/task.ts";
import type { TaskHost, TaskResult } from "../executor/task.ts";
import { orElse } from "../io/fs/errors.ts";
import { FileSystems } from "../io/fs/file-systems.ts";
import { type Block, classIdsIn } from "../records/codec/format.ts";
import { BlockFileWriter } from "../storage/block-file.ts";
import type { BlockOutput } from "../storage/blocks.ts";
import type { TaskFiles } from "../storage/task-files.ts";
import { KnownSecrets } from "./known-secrets.ts";
import type { TaskQuestion } from "./outside-reads.ts";
import { type EarlierOutput, OrderWriter, pairsInOrder } from "./regrouping.ts";
import { type KeptBlocks, type KeptFile, linkOrCopy, newFileName, stampOf } from "./stored.ts";
import { Tracer, type TracerSetup } from "./tracer.ts";

/** What the driver tells a task whose work is to be kept. */
export interface TaskOrders {
  readonly holders: readonly string[];
  /** Strings in its code that may name files. */
  readonly paths: readonly string[];
  /** Whether to note the order of a map task's pairs, so that they can be regrouped. */
  readonly notesOrder: boolean;
  /** If set, the task only puts these pairs into the shuffle's new partitions. */
  readonly regroups?: EarlierOutput;
}

/** A finished unit of work: a cached partition, or the rest of the task. */
export interface UnitRecord extends Notes {
  /** Undefined if it could not be kept. */
  readonly output: KeptBlocks | undefined;
  readonly order?: KeptFile;
  readonly traces: readonly string[];
  readonly questions: readonly [TaskQuestion, string | undefined][];
}

/** What is gathered while a unit is computed. */
interface Notes {
  readonly accumulators: Block[];
  readonly warnings: [key: string, message: string][];
  /** The classes of the records in its output. */
  readonly classIds: Set<string>;
  /** What it wrote for a save or a side output. */
  readonly files: KeptFile[];
  /** Why it may not be kept. */
  refusal?: string;
  hasSecret?: boolean;
  /** Why it could not be. */
  writeError?: string;
}

/** It is sent before its task ends, so that it is kept even if what follows the cache fails. */
export interface CachedMessage {
  readonly type: "cached";
  readonly cacheId: number;
  readonly partition: number;
  readonly record: UnitRecord;
  readonly report: PartialReport;
}

/** The backend's side of one task. */
interface Surroundings<Location> {
  readonly files: Pick<TaskFiles, "lastWritten" | "loss">;
  hostFor(signal: AbortSignal): TaskHost<Location>;
  send(message: CachedMessage): void;
}

interface Recorded {
  readonly result: TaskResult;
  /** Only if the task succeeded. */
  readonly record?: UnitRecord;
}

/** Runs an executor's tasks, and records each. */
export class Recorder {
  private readonly tracer: Tracer;

  constructor(
    private readonly executor: Executor,
    private readonly setup: TracerSetup,
  ) {
    this.tracer = new Tracer(setup);
  }

  async run<Location>(
    stage: StageDescription,
    task: TaskDescription<Location>,
    orders: TaskOrders,
    backend: Surroundings<Location>,
  ): Promise<Recorded> {
    const { executor, tracer, setup } = this;
    const recording = new Recording(orders, backend, tracer, executor.shared, setup.data);
    if (orders.regroups) {
      // The pairs are combined already, and the recording's own `read` gives them.
      const { bytes } = orders.regroups.blocks;
      stage = { ...stage, nodes: new Map(), shuffle: { ...stage.shuffle!, code: undefined } };
      task = { ...task, reads: [{ kind: "pairs", location: undefined as Location, bytes }] };
    }
    const result = await executor.run(stage, task, (signal) => recording.hostFor(signal));
    return recording.finish(result, stage.shuffle !== undefined);
  }
}

class Recording<Location> {
  private readonly own = newNotes();
  /** The innermost is last. A cached partition is computed whole before anything reads it. */
  private readonly open = [this.own];
  private readonly byCache = new Map<string, Notes>();
  /** Cached partitions that count only if the task succeeds. */
  private readonly withheld: CachedMessage[] = [];
  /** Every update that has been taken from the accumulators, in order. */
  private readonly updates: Block[] = [];
  private readonly results: BlockFileWriter;
  private readonly secrets = new KnownSecrets();
  private order: OrderWriter | undefined;

  constructor(
    private readonly orders: TaskOrders,
    private readonly backend: Surroundings<Location>,
    private readonly tracer: Tracer,
    private readonly shared: SharedState,
    private readonly data: string,
  ) {
    tracer.beginTask(orders.holders);
    this.results = new BlockFileWriter(join(data, newFileName()), shared.reviver.classes);
  }

  hostFor(signal: AbortSignal): TaskHost<Location> {
    const { orders, own, open, tracer, shared } = this;
    const host = this.backend.hostFor(signal);
    return {
      ...host,
      files: this.checksumming(host.files ?? new FileSystems()),
      resume: {
        doNotKeep: (reason) => open.forEach((notes) => (notes.refusal ??= reason)),
        watchReads: (listener) => tracer.watch(listener),
        stillHolds: (read) => tracer.adoptIfHolds(read),
        guessReads: (paths) => tracer.guessReads(paths),
        asLeft: (read) => tracer.asLeft(read),
      },
      read: (location) =>
        orders.regroups
          ? pairsInOrder(orders.regroups, shared.reviver.classes)
          : host.read(location),
      warnOnce: (key, message) => {
        open.at(-1)!.warnings.push([key, message]);
        host.warnOnce(key, message);
      },
      sendResult: (block) => {
        if (!this.holdsSecret(own, block)) tryWrite(own, () => this.results.append(0, block));
        return host.sendResult(block);
      },
      createShuffleOutput: (shuffle) => {
        const output = this.noting(host.createShuffleOutput(shuffle), own);
        if (!orders.notesOrder) return output;
        const path = join(this.data, newFileName());
        this.order = new OrderWriter(path, shuffle.placement.numPartitions);
        return { ...output, order: this.order };
      },
      createCacheOutput: (cache, partition) => {
        const notes = newNotes();
        this.takeUpdates();
        open.push(notes);
        this.byCache.set(`${cache.id} ${partition}`, notes);
        return this.noting(host.createCacheOutput(cache, partition), notes);
      },
      onCached: (cache, partition, report) => this.cached(cache.id, partition, report, signal),
    };
  }

  /** The result, with the updates that were taken from it. */
  finish(result: TaskResult, isMapTask: boolean): Recorded {
    const { own, results, backend } = this;
    if (result.kind !== "Success" || backend.files.loss) {
      results.remove();
      this.order?.remove();
      for (const sink of own.files) orElse(undefined, () => unlinkSync(sink.path));
      return { result };
    }
    for (const message of this.withheld) backend.send(message);
    own.accumulators.push(...result.report.accumulators);
    const output = isMapTask
      ? this.keepLastWritten(own)
      : tryWrite(own, () => ({ ...results.finish(), path: results.path, stamp: undefined }));
    if (output === undefined) results.remove();
    const record = { ...this.seal(own, output), order: this.order?.finish() };
    const accumulators = [...this.updates, ...result.report.accumulators];
    return { result: { ...result, report: { ...result.report, accumulators } }, record };
  }

  private cached(
    cacheId: number,
    partition: number,
    report: PartialReport,
    signal: AbortSignal,
  ): void {
    const { open, backend } = this;
    const notes = this.byCache.get(`${cacheId} ${partition}`)!;
    this.takeUpdates();
    open.splice(open.indexOf(notes), 1);
    const record = this.seal(notes, this.keepLastWritten(notes));
    const message = { type: "cached", cacheId, partition, record, report } as const;
    // The job's code may have caught an error, or have work left for the end of the task.
    if (signal.aborted || backend.files.loss || this.tracer.hasListeners)
      this.withheld.push(message);
    else backend.send(message);
  }

  private noting<Result>(output: BlockOutput<Result>, notes: Notes): BlockOutput<Result> {
    return {
      append: (partition, block) => {
        for (const id of classIdsIn(block)) notes.classIds.add(id);
        this.holdsSecret(notes, block);
        output.append(partition, block);
      },
      finish: () => output.finish(),
    };
  }

  /** If so, the work is not kept. */
  private holdsSecret(notes: Notes, bytes: Uint8Array): boolean {
    const name = this.secrets.foundIn(bytes);
    if (name === undefined) return false;
    notes.refusal ??= `its output holds the secret in ${name}`;
    return (notes.hasSecret = true);
  }

  private takeUpdates(): void {
    const blocks = this.shared.takeAccumulatorUpdates();
    this.open.at(-1)!.accumulators.push(...blocks);
    this.updates.push(...blocks);
  }

  /** Gives the file of a shuffle or cache a name that outlasts the run. */
  private keepLastWritten(notes: Notes): KeptBlocks | undefined {
    const written = this.backend.files.lastWritten!;
    const path = join(this.data, newFileName());
    return tryWrite(notes, () => {
      if (written.bytes > 0 && !notes.hasSecret) linkOrCopy(written.path, path);
      return { ...written, path, stamp: stampOf(path, "mtimeMs") };
    });
  }

  private seal(notes: Notes, output: KeptBlocks | undefined): UnitRecord {
    const { tracer } = this;
    for (const block of notes.accumulators) this.holdsSecret(notes, block);
    tracer.guessReads(this.orders.paths);
    const traces = tryWrite(notes, () => tracer.traces()) ?? [];
    const files = notes.files
      .map((it) => ({ ...it, stamp: stampOf(it.path) }))
      .filter((it) => it.stamp);
    return { ...notes, output, files, traces, questions: [...tracer.questions.values()] };
  }

  /** Output files go to the folder, from where the driver copies them, and get a checksum on the way. */
  private checksumming(systems: FileSystems): FileSystems {
    const openSink: FileSystems["openSink"] = (wanted, doing) => {
      const path = wanted.startsWith(this.data + sep) ? wanted : join(this.data, newFileName());
      const sink = systems.openSink(path, doing);
      orElse(undefined, () => chmodSync(path, 0o600));
      const file = { path, checksum: 0, stamp: undefined };
      const notes = this.open.at(-1)!;
      notes.files.push(file);
      const write = (bytes: Uint8Array): void => {
        this.holdsSecret(notes, bytes);
        file.checksum = crc32(bytes, file.checksum);
        sink.write(bytes);
      };
      return { path, write, close: () => sink.close() };
    };
    return Object.assign(Object.create(systems), { openSink });
  }
}

function newNotes(): Notes {
  return { accumulators: [], warnings: [], classIds: new Set(), files: [] };
}

/** A full disk costs only the chance to reuse the work. */
function tryWrite<T>(notes: Notes, write: () => T): T | undefined {
  try {
    return notes.writeError === undefined ? write() : undefined;
  } catch (error) {
    notes.writeError = (error as Error).message;
    return undefined;
  }
}
