/** The executor's side of `--resume`: notes all that the driver needs to keep one task's work. */
import { unlinkSync } from "node:fs";
import { join, sep } from "node:path";
import { crc32 } from "node:zlib";
import type { Executor } from "../executor/executor.ts";
import type { SharedState } from "../executor/shared-state.ts";
import type { StageDescription, TaskDescription, TaskHost, TaskResult } from "../executor/task.ts";
import { orElse } from "../io/fs/errors.ts";
import { FileSystems } from "../io/fs/file-systems.ts";
import { type Block, classIdsIn } from "../records/codec/format.ts";
import { BlockFileWriter } from "../storage/block-file.ts";
import type { BlockOutput } from "../storage/blocks.ts";
import type { BlockIndex } from "../storage/file-format.ts";
import type { TaskQuestion } from "./outside-reads.ts";
import { type EarlierOutput, OrderWriter, pairsInOrder } from "./regrouping.ts";
import { type KeptFile, newFileName, stampOf } from "./stored.ts";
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

/** What happened during one unit of work: a cached partition, or the rest of the task. */
export interface UnitRecord {
  readonly accumulators: Block[];
  readonly warnings: [key: string, message: string][];
  /** The classes of the records in its output. */
  readonly classIds: Set<string>;
  traces: readonly string[];
  questions: readonly [TaskQuestion, string | undefined][];
  /** Why it may not be kept. */
  refusal?: string;
}

export interface TaskRecord {
  readonly own: UnitRecord;
  /** By cache id and partition. */
  readonly cached: Map<string, UnitRecord>;
  /** What it wrote for a save or a side output. */
  readonly files: KeptFile[];
  results?: BlockIndex & { readonly path: string };
  order?: KeptFile;
}

interface Recorded {
  readonly result: TaskResult;
  /** Only if the task succeeded. */
  readonly record?: TaskRecord;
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
    hostFor: (signal: AbortSignal) => TaskHost<Location>,
  ): Promise<Recorded> {
    const { executor } = this;
    const recording = new Recording(orders, this.tracer, executor.shared, this.setup.data);
    if (orders.regroups) {
      // The pairs are combined already, and the recording's own `read` gives them.
      const { bytes } = orders.regroups.blocks;
      stage = { ...stage, nodes: new Map(), shuffle: { ...stage.shuffle!, code: undefined } };
      task = { ...task, reads: [{ kind: "pairs", location: undefined as Location, bytes }] };
    }
    return recording.finish(await executor.run(stage, task, (it) => recording.around(hostFor(it))));
  }
}

class Recording {
  private readonly record: TaskRecord = { own: newUnit(), cached: new Map(), files: [] };
  /** The innermost is last. A cached partition is computed whole before anything reads it. */
  private readonly open = [this.record.own];
  /** Every update that has been taken from the accumulators, in order. */
  private readonly updates: Block[] = [];
  private readonly sinks: { path: string; checksum: number }[] = [];
  private readonly resultsPath: string;
  private readonly results: BlockFileWriter;
  private order: OrderWriter | undefined;

  constructor(
    private readonly orders: TaskOrders,
    private readonly tracer: Tracer,
    private readonly shared: SharedState,
    private readonly data: string,
  ) {
    tracer.beginTask(orders.holders);
    this.resultsPath = join(data, newFileName());
    this.results = new BlockFileWriter(this.resultsPath, shared.reviver.classes);
  }

  around<Location>(host: TaskHost<Location>): TaskHost<Location> {
    const { orders, record, tracer, shared } = this;
    return {
      ...host,
      files: this.checksumming(host.files ?? new FileSystems()),
      resume: {
        doNotKeep: (reason) => this.refuse(reason),
        watchReads: (listener) => tracer.watch(listener),
        stillHolds: (read) => tracer.adoptIfHolds(read),
      },
      read: (location) =>
        orders.regroups
          ? pairsInOrder(orders.regroups, shared.reviver.classes)
          : host.read(location),
      warnOnce: (key, message) => {
        this.open.at(-1)!.warnings.push([key, message]);
        host.warnOnce(key, message);
      },
      sendResult: (block) => {
        this.unlessRefused(() => this.results.append(0, block));
        return host.sendResult(block);
      },
      createShuffleOutput: (shuffle) => {
        const output = notingClasses(host.createShuffleOutput(shuffle), record.own);
        if (!orders.notesOrder) return output;
        const path = join(this.data, newFileName());
        this.order = new OrderWriter(path, shuffle.placement.numPartitions);
        return { ...output, order: this.order };
      },
      createCacheOutput: (cache, partition) => {
        const unit = newUnit();
        const output = notingClasses(host.createCacheOutput(cache, partition), unit);
        this.takeUpdates();
        this.open.push(unit);
        const finish = (): ReturnType<typeof output.finish> => {
          this.takeUpdates();
          this.seal(unit);
          this.open.splice(this.open.indexOf(unit), 1);
          record.cached.set(`${cache.id} ${partition}`, unit);
          return output.finish();
        };
        return { ...output, finish };
      },
    };
  }

  /** The result, with the updates that were taken from it. */
  finish(result: TaskResult): Recorded {
    const { record, results } = this;
    if (result.kind !== "Success") {
      results.remove();
      this.order?.remove();
      for (const { path } of this.sinks) orElse(undefined, () => unlinkSync(path));
      return { result };
    }
    record.own.accumulators.push(...result.report.accumulators);
    this.unlessRefused(() => (record.results = { ...results.finish(), path: this.resultsPath }));
    if (record.results === undefined) results.remove();
    record.order = this.order?.finish();
    this.seal(record.own);
    for (const { path, checksum } of this.sinks) {
      const stamp = stampOf(path);
      if (stamp !== undefined) record.files.push({ path, checksum, stamp });
    }
    const accumulators = [...this.updates, ...result.report.accumulators];
    return { result: { ...result, report: { ...result.report, accumulators } }, record };
  }

  private takeUpdates(): void {
    const blocks = this.shared.takeAccumulatorUpdates();
    this.open.at(-1)!.accumulators.push(...blocks);
    this.updates.push(...blocks);
  }

  private seal(unit: UnitRecord): void {
    this.tracer.guessReads(this.orders.paths);
    this.unlessRefused(() => (unit.traces = this.tracer.traces()));
    unit.questions = [...this.tracer.questions.values()];
  }

  private refuse(reason: string): void {
    for (const unit of this.open) unit.refusal ??= reason;
  }

  /** A full disk costs only the chance to reuse the task. */
  private unlessRefused(write: () => unknown): void {
    try {
      if (this.open.at(-1)!.refusal === undefined) write();
    } catch {
      this.refuse("its output could not be kept");
    }
  }

  /** Output files go to the folder, from where the driver copies them, and get a checksum on the way. */
  private checksumming(systems: FileSystems): FileSystems {
    const openSink: FileSystems["openSink"] = (wanted, doing) => {
      const path = wanted.startsWith(this.data + sep) ? wanted : join(this.data, newFileName());
      const sink = systems.openSink(path, doing);
      const file = { path, checksum: 0 };
      this.sinks.push(file);
      const write = (bytes: Uint8Array): void => {
        file.checksum = crc32(bytes, file.checksum);
        sink.write(bytes);
      };
      return { path, write, close: () => sink.close() };
    };
    return Object.assign(Object.create(systems), { openSink });
  }
}

function newUnit(): UnitRecord {
  const empty = { traces: [], questions: [] };
  return { accumulators: [], warnings: [], classIds: new Set(), ...empty };
}

function notingClasses<Result>(output: BlockOutput<Result>, unit: UnitRecord): BlockOutput<Result> {
  return {
    append(partition, block) {
      for (const id of classIdsIn(block)) unit.classIds.add(id);
      output.append(partition, block);
    },
    finish: () => output.finish(),
  };
}
