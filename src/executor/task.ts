/** What a backend gives an executor to run, and what it gets back. All of it is plain data. */
import type { Code } from "../closure/format/code.ts";
import type { CounterUse } from "../closure/lint/writes/watch.ts";
import type { TaskMetrics } from "../events/events.ts";
import type { Quotation } from "../events/redaction.ts";
import type { FileSystems } from "../io/fs/file-systems.ts";
import type { SideFile } from "../io/side-output/writer.ts";
import type { InputPartition } from "../io/splits.ts";
import type { PlanNode, ShufflePlan, CachePlan } from "../plan/plan.ts";
import type { Block } from "../records/codec/format.ts";
import type { KeyTypes } from "../records/key-types.ts";
import type { PackedResults } from "../resume/journal/result-set.ts";
import type { TaskResume } from "../resume/task-resume.ts";
import type { BlockOutput, BlockSource, Spill } from "../storage/blocks.ts";
import type { DriverChannel } from "../task/driver-channel.ts";
import type { TaskIdentity } from "../task/task-context.ts";

export interface ExecutorSettings {
  /** The cap on the whole process, in bytes. */
  readonly memory: number;
  readonly maxRecordBytes: number;
  /** Whether the user has chosen that limit. */
  readonly isRecordLimitSet?: boolean;
  readonly forceSpillRecords: number | undefined;
  /** The size of the smallest stage that is optimised. Undefined if the optimiser is off. */
  readonly optimizerMinInput: number | undefined;
}

/** What the tasks of a stage have in common. It is sent once to each executor. */
export interface StageDescription {
  /** Without their splits, which come with each task. */
  readonly nodes: ReadonlyMap<number, PlanNode>;
  /** What it writes. A result stage has none. */
  readonly shuffle: ShufflePlan | undefined;
  readonly classes: Code;
  readonly modules: Code["modules"];
  /** The staging folder of each `saveTo` path. */
  readonly sideFolders?: ReadonlyMap<string, string>;
  readonly callSite: string;
}

export interface TaskDescription<Location = unknown> extends TaskIdentity {
  /** How to get the partition, which is the first of these. */
  readonly reads: readonly Read<Location>[];
  /** For a result task: how many records to send, and whether to count those that follow. */
  readonly limit?: { readonly records: number; readonly countsRest: boolean };
}

export type Read<Location = unknown> =
  | ComputedRead
  /** Blocks that the backend keeps: a cached partition, a slice, or a shuffle's `pairs`. */
  | { readonly kind: "records" | "pairs"; readonly location: Location; readonly bytes: number };

export interface ComputedRead {
  readonly kind: "compute";
  readonly nodeId: number;
  readonly partition: number;
  /** Places in the task's `reads`. */
  readonly inputs: readonly number[];
  readonly split?: InputPartition;
  /** Whether to keep the records in the node's cache. */
  readonly stores: boolean;
}

/** The backend's side of one running task. */
export interface TaskHost<Location = unknown> {
  /** For input and output. By default, this machine's. */
  readonly files?: FileSystems;
  /** Set with `--resume`. */
  readonly resume?: TaskResume;
  readonly driver: DriverChannel;
  read(location: Location): BlockSource;
  /** Undefined if the broadcast has been destroyed. */
  readBroadcast(id: number): Block | undefined;
  createShuffleOutput(shuffle: ShufflePlan): ShuffleOutput;
  createCacheOutput(cache: CachePlan, partition: number): BlockOutput<BlockSource>;
  /** Called once the output of `createCacheOutput` is finished. */
  onCached?(cache: CachePlan, partition: number, report: PartialReport): void;
  createSpill(onWritten: (bytes: number) => void): Spill;
  /** The bytes are valid only during the call. A promise means: wait before sending more. */
  sendResult(block: Block): Promise<void> | undefined;
  reportProgress(fraction: number | undefined, metrics: TaskMetrics): void;
  warnOnce(key: string, message: string): void;
}

export interface ShuffleOutput extends BlockOutput<void> {
  /** Is given the key of every pair, before any are combined. */
  readonly noteKey?: (key: unknown) => void;
  /** Is given the partition of every pair that is written. */
  readonly order?: { add(partition: number): void };
}

/** What the driver's context takes from each task that succeeds. */
export interface TaskReport {
  /** Records of `[id, accumulator]`. */
  readonly accumulators: readonly Block[];
  readonly skips: readonly Skips[];
  readonly sideFiles: readonly SideFile[];
  readonly calls: readonly CallReport[];
  /** From a map task. */
  readonly keys: ShuffledKeys | undefined;
  readonly counters: readonly CounterUse[];
  /** A `foreach` or `foreachPartition` used a `perExecutor` value that has yet to be closed. */
  readonly owesClose: boolean;
}

/** What a task can report before it has ended. */
export type PartialReport = Omit<TaskReport, "accumulators" | "keys" | "owesClose">;

/** The types of the keys that one map task wrote. */
export interface ShuffledKeys {
  readonly shuffleId: number;
  readonly partition: number;
  readonly types: KeyTypes;
}

/** What came of reading one partition of an input whose bad records are skipped. */
export interface Skips {
  readonly nodeId: number;
  readonly partition: number;
  count: number;
  /** The file, line and cause. */
  first: string;
  hasGoodRecord: boolean;
}

/** What came of one partition of a `mapAsync`. */
export interface CallReport {
  readonly nodeId: number;
  /** The step's place among the node's steps. */
  readonly index: number;
  readonly partition: number;
  succeeded: number;
  failed: number;
  /** The error of the first record that failed. */
  first?: string;
  /** With `--resume`: the journal's results that the partition's records have. */
  results?: PackedResults;
}

export type TaskResult = { readonly metrics: TaskMetrics } & (
  | { readonly kind: "Success"; readonly report: TaskReport; readonly resultRecords: number }
  | ({ readonly kind: "ExceptionFailure"; readonly isFinal?: boolean } & TaskFailure)
);

export type FailedTask = Extract<TaskResult, { kind: "ExceptionFailure" }>;

export interface TaskFailure {
  /** Such as `TypeError: x is not a function`. */
  readonly description: string;
  /** The user's frames, the partition, and the call that made the RDD. */
  readonly stack: string;
  /** The record that it failed on, and where that stands. Only stderr may show it. */
  readonly culprit?: string;
  /** One record: what was thrown. */
  readonly thrown: readonly Block[];
  /** The parts of the description that quote a record. */
  readonly quotations: readonly Quotation[];
}
