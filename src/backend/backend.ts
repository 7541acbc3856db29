/** What a context asks of whatever runs its jobs: this machine, a Spark cluster, or `explain`. */
import type { ListenerBus } from "../events/listener-bus.ts";
import type {
  CallReport,
  ShuffledKeys,
  Skips,
  TaskDescription,
  TaskReport,
} from "../executor/task.ts";
import type { FileSystems } from "../io/fs/file-systems.ts";
import type { MaterializationId, Plan, StoredSize } from "../plan/plan.ts";
import type { RecordClasses } from "../records/classes.ts";
import type { Block } from "../records/codec/format.ts";
import type { ScriptIndex } from "../closure/analysis/script-index.ts";
import type { Resume } from "../resume/resume.ts";
import type { AddedFiles } from "./added-files.ts";
import type { TaskChannels } from "./task-channels.ts";

export type { CallReport, ShuffledKeys, Skips };

export interface Backend {
  readonly applicationId: string;
  readonly defaultParallelism: number;
  readonly addedFiles: AddedFiles;
  /** Where input, output and checkpoints are. */
  readonly fileSystems: FileSystems;
  /** Set with `--resume`. */
  readonly resume?: Resume;
  /** On a backend that can keep the journals of `--resume`. */
  readonly channels?: TaskChannels;

  /** Makes blocks readable by tasks: a list for each slice of a collection, or one for a broadcast. */
  publish(materialization: MaterializationId, slices: readonly (readonly Block[])[]): void;

  /** Starts the job at once. Leaving the loop over its results cancels it. */
  runJob(job: Job): AsyncIterable<Results>;

  storedSize(cacheId: number): StoredSize;
  /** Whether all of a shuffle's map outputs exist, or any of a cache's partitions. */
  hasOutput(materialization: MaterializationId): boolean;
  /** Drops the executors' copies of a broadcast. */
  unloadBroadcast(id: number): void;
  release(materialization: MaterializationId): void;

  /** Lets executors close what they hold, and removes every file of the run. */
  stop(): Promise<void>;
  /** As much of `stop` as can be done synchronously, for a process that is exiting. */
  stopNow(): void;
}

export interface Job {
  readonly plan: Plan;
  readonly partitions: readonly number[];
  /** The action, such as `collect at job.ts:12`. */
  readonly callSite: string;
  readonly properties: Readonly<Record<string, string>>;
  /** Aborting it fails the job with the signal's reason. */
  readonly signal: AbortSignal;
  readonly delivery: Delivery;
  readonly limit?: TaskDescription["limit"];
  /** A `first` or `take`, which `spark.localExecution.enabled` may run in the driver. */
  readonly mayRunInDriver?: boolean;
  /** The job only samples or counts records, to plan the job that follows. */
  readonly isMeasurement?: boolean;
  /** The `toDebugString()` of its RDD. */
  lineage(): string;
  /** Called once for each partition of each stage, however many attempts compute it. */
  onTaskReport(report: TaskReport): void;
}

export type Delivery =
  /** Block by block, in the order of `partitions`, no faster than they are taken. */
  | "stream"
  /** Each partition whole and once, as it finishes. */
  | "once"
  /** Like `once`, but a partition is delivered again if its input had to be recomputed. */
  | "latest";

export interface Results {
  /** An index into the job's `partitions`. */
  readonly index: number;
  readonly blocks: readonly Block[];
  /** With the partition's last blocks: how many records it had, counting those past a limit. */
  readonly total?: number;
}

/** Sizes are bytes and times milliseconds. */
interface BackendSettings {
  readonly master: string;
  readonly appName: string;
  readonly defaultParallelism: number | undefined;
  readonly localDir: string;
  readonly executorMemory: number | undefined;
  readonly executorEnv: Readonly<Record<string, string>>;
  readonly maxResultSize: number;
  readonly maxRecordSize: number | undefined;
  readonly closeTimeout: number;
  readonly ioEncryption: boolean;
  readonly maxFailures: number | undefined;
  readonly inProcess: boolean;
  readonly localExecution: boolean;
  readonly localityWait: number;
  readonly forceSpillRecords: number | undefined;
  readonly optimizerMinInput: number | undefined;
  readonly driverMemory: number | undefined;
  readonly nodeMemory: number | undefined;
  readonly shipNode: boolean;
  readonly explain: boolean;
  readonly resumeDir: string | undefined;
}

export interface BackendEnvironment {
  readonly settings: BackendSettings;
  /** Every setting as it was given, for a backend that passes them on. */
  readonly properties: Readonly<Record<string, string>>;
  readonly version: string;
  readonly bus: ListenerBus;
  /** To decode what a task threw. */
  readonly classes: RecordClasses;
  /** To find the packages that the job imports. */
  readonly scripts: ScriptIndex;
}

export type BackendFactory = (environment: BackendEnvironment) => Backend;
