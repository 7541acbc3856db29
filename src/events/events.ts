/** What happens during a run, with Spark's names in camelCase. Times are epoch milliseconds. */

export interface StorageLevelInfo {
  readonly useDisk: boolean;
  readonly useMemory: boolean;
  readonly deserialized: boolean;
  readonly replication: number;
}

export interface RddInfo {
  readonly id: number;
  /** Spark's class for this node, such as `ShuffledRDD`. */
  readonly className: string;
  /** The name given by `setName`, or else the class. */
  readonly name: string;
  readonly numPartitions: number;
  readonly parentIds: readonly number[];
  /** Such as `map at job.ts:12`. */
  readonly callSite: string;
  /** RDDs that one API call made share a scope. */
  readonly scope: { readonly id: number; readonly name: string };
  readonly storageLevel: StorageLevelInfo;
}

/** One attempt at a stage, as a listener sees it. */
export interface StageInfo {
  readonly stageId: number;
  readonly attemptNumber: number;
  /** The call that made its last RDD or, for a result stage, the action. */
  readonly name: string;
  /** The tasks of this attempt: only the partitions that were missing. */
  readonly numTasks: number;
  readonly parentIds: readonly number[];
  /** The stage's RDDs, its last one first. */
  readonly rddInfos: readonly RddInfo[];
  /** The shuffle that it writes; absent for a result stage. */
  readonly shuffleDepId?: number;
  /** Absent for a stage that has not been submitted, or was skipped. */
  readonly submissionTime?: number;
  readonly completionTime?: number;
  readonly failureReason?: string;
}

/** One attempt at a task, as a listener sees it. */
export interface TaskInfo {
  readonly taskId: number;
  /** The task's index in its stage attempt. */
  readonly index: number;
  readonly attemptNumber: number;
  readonly partitionId: number;
  readonly executorId: string;
  readonly host: string;
  readonly launchTime: number;
  readonly finishTime?: number;
  readonly failed: boolean;
  readonly killed: boolean;
}

/** What a task read, wrote and spilled. Sizes are bytes, and times milliseconds. */
export interface TaskMetrics {
  executorRunTime: number;
  inputMetrics: { bytesRead: number; recordsRead: number };
  outputMetrics: { bytesWritten: number; recordsWritten: number };
  shuffleReadMetrics: { totalBytesRead: number; recordsRead: number };
  shuffleWriteMetrics: { bytesWritten: number; recordsWritten: number };
  diskBytesSpilled: number;
  resultSize: number;
  /** Only for a task whose `mapAsync` has a rate limit, retries, a time-out, `onError` or a journal. */
  callMetrics?: CallMetrics;
  /** How many records have been through its last `mapAsync` or, if it has none, its functions. */
  recordsDone?: number;
  /** Only while it runs: what it has added to each named accumulator, by id. */
  accumulators?: Record<number, number>;
}

export interface CallMetrics {
  /** Calls that were started, retries included. */
  calls: number;
  retries: number;
  /** Records whose last attempt failed. */
  failedRecords: number;
  /** Results that came from the journal of `--resume`, with no call. */
  reusedResults: number;
}

export function emptyCallMetrics(): CallMetrics {
  return { calls: 0, retries: 0, failedRecords: 0, reusedResults: 0 };
}

export function emptyTaskMetrics(): TaskMetrics {
  return {
    executorRunTime: 0,
    inputMetrics: { bytesRead: 0, recordsRead: 0 },
    outputMetrics: { bytesWritten: 0, recordsWritten: 0 },
    shuffleReadMetrics: { totalBytesRead: 0, recordsRead: 0 },
    shuffleWriteMetrics: { bytesWritten: 0, recordsWritten: 0 },
    diskBytesSpilled: 0,
    resultSize: 0,
  };
}

/** Adds each number in `part` to the same field of `total`. */
export function addMetrics<T extends object>(total: T, part: T, sign: 1 | -1 = 1): void {
  const [sums, values] = [total, part] as Record<string, never>[];
  for (const name in values) {
    const value: unknown = values[name];
    if (typeof value === "number") sums[name] = ((sums[name] ?? 0) + sign * value) as never;
    else if (value !== undefined) addMetrics((sums[name] ??= {} as never), values[name], sign);
  }
}

/** The closed set of reasons for which a task ends. */
export type TaskEndReason =
  | { readonly kind: "Success" }
  | { readonly kind: "ExceptionFailure"; readonly description: string; readonly stack: string }
  | { readonly kind: "FetchFailed"; readonly description: string; readonly shuffleId: number }
  | { readonly kind: "ExecutorLostFailure"; readonly description: string }
  | { readonly kind: "TaskKilled"; readonly description: string };

export type JobResult =
  { readonly kind: "JobSucceeded" } | { readonly kind: "JobFailed"; readonly exception: Error };

/** Why the driver's process ends with a status other than 0. */
export interface DriverFailure {
  readonly exitCode: number;
  /** The error with its causes. Absent after a signal or `process.exit`. */
  readonly error?: string;
}

export type LogLevel = "debug" | "info" | "warn" | "error";

interface TaskEvent {
  readonly stageId: number;
  readonly stageAttemptId: number;
  readonly taskInfo: TaskInfo;
}

/** Each listener method, with the event that it receives. */
export interface SparkEvents {
  onApplicationStart: {
    readonly appName: string;
    readonly appId: string;
    readonly time: number;
    /** The settings, with secrets redacted. */
    readonly sparkProperties: Readonly<Record<string, string>>;
  };
  onApplicationEnd: { readonly time: number };
  /** vonk's own: the driver fails. If it has stopped its context first, this comes after the end. */
  onDriverFailure: DriverFailure;
  onJobStart: {
    readonly jobId: number;
    readonly time: number;
    /** Every stage of the job, also those that will be skipped. */
    readonly stageInfos: readonly StageInfo[];
    readonly stageIds: readonly number[];
    /** `callSite.short`, and `spark.jobGroup.id` and `spark.job.description` when set. */
    readonly properties: Readonly<Record<string, string>>;
  };
  onJobEnd: { readonly jobId: number; readonly time: number; readonly jobResult: JobResult };
  /**
   * vonk's own, with `--resume`: how many of a stage's tasks an earlier run has done, and why the
   * others run. A stage whose tasks are all reused is never submitted.
   */
  onStageResumed: {
    readonly stageId: number;
    readonly name: string;
    readonly reusedTasks: number;
    readonly reasons: readonly { readonly reason: string; readonly tasks: number }[];
  };
  onStageSubmitted: { readonly stageInfo: StageInfo };
  onStageCompleted: { readonly stageInfo: StageInfo };
  onTaskStart: TaskEvent;
  /** vonk's own: a running task's metrics so far, a few times a second. */
  onTaskProgress: TaskEvent & {
    /** How much of its input the task has read, from 0 to 1, where the size is known. */
    readonly fraction: number | undefined;
    readonly taskMetrics: TaskMetrics;
  };
  onTaskEnd: TaskEvent & {
    readonly taskType: "ShuffleMapTask" | "ResultTask";
    readonly reason: TaskEndReason;
    readonly taskMetrics: TaskMetrics;
  };
  /** vonk's own: a named accumulator's value in the driver, or for a collection its length. */
  onAccumulatorUpdated: { readonly id: number; readonly name: string; readonly value: number };
  onExecutorAdded: { readonly time: number; readonly executorId: string };
  onExecutorRemoved: {
    readonly time: number;
    readonly executorId: string;
    readonly reason: string;
  };
  /** A cached partition was stored or, with both sizes 0, dropped. */
  onBlockUpdated: {
    readonly rddId: number;
    readonly partitionId: number;
    readonly memSize: number;
    readonly diskSize: number;
  };
  onUnpersistRDD: { readonly rddId: number };
  /** vonk's own: a line of the log, at any level. */
  onLog: {
    readonly time: number;
    readonly level: LogLevel;
    readonly component: string;
    readonly message: string;
  };
}

/** An object with a method for each event that it cares about. */
export type SparkListener = {
  readonly [Name in keyof SparkEvents]?: (event: SparkEvents[Name]) => void;
};
