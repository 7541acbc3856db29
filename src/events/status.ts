/** What the status store knows of each job, stage, task and executor. Only the store writes these. */
import type {
  DriverFailure,
  SparkEvents,
  StageInfo,
  TaskEndReason,
  TaskInfo,
  TaskMetrics,
} from "./events.ts";

export interface ApplicationStatus {
  readonly appName: string;
  readonly appId: string;
  readonly sparkProperties: Readonly<Record<string, string>>;
  readonly startTime: number;
  endTime?: number;
  failure?: DriverFailure;
}

export interface JobStatus {
  readonly jobId: number;
  /** The action's call site, such as `count at job.ts:7`. */
  readonly name: string;
  readonly group: string | undefined;
  readonly description: string | undefined;
  readonly stageIds: readonly number[];
  readonly submissionTime: number;
  state: "running" | "succeeded" | "failed" | "cancelled";
  completionTime?: number;
  failureReason?: string;
}

/**
 * `skipped`: its output was there already. `reused`: an earlier run left it in the resume folder.
 * `unreached`: its job ended before it could start.
 */
export type StageState =
  "pending" | "active" | "complete" | "failed" | "cancelled" | "skipped" | "reused" | "unreached";

/** What the dashboard and the report call each state of a stage. */
export const STATE_WORDS: Readonly<Record<StageState, string>> = {
  pending: "waiting",
  active: "running",
  complete: "done",
  failed: "failed",
  cancelled: "cancelled",
  skipped: "skipped",
  reused: "reused",
  unreached: "not run",
};

/** One attempt at a stage. The counts and metrics cover all its tasks, also forgotten ones. */
export interface StageStatus {
  info: StageInfo;
  state: StageState;
  readonly runningTasks: Map<number, TaskStatus>;
  /** Task attempts that have ended, in that order, as far as the store still keeps them. */
  endedTasks: TaskStatus[];
  finishedTasks: number;
  failedTasks: number;
  killedTasks: number;
  /** Attempts at a task that were not its first. */
  retriedTasks: number;
  /** The sum over its tasks, with what running ones have reported, and without failed attempts. */
  readonly metrics: TaskMetrics;
  /** How long it has had a task running, up to `workedUntil`. See `workingTime`. */
  workedTime: number;
  workedUntil: number;
  /** Its RDDs that were persisted at the time. */
  persistedRddIds: readonly number[];
  /** Those of them that were wholly cached before it began, so that it did not compute them. */
  cacheHitRddIds: readonly number[];
  /** With `--resume`, in its first attempt: the tasks that did not run, and why the others did. */
  resumed?: Pick<SparkEvents["onStageResumed"], "reusedTasks" | "reasons">;
}

export interface TaskStatus {
  readonly stageId: number;
  info: TaskInfo;
  metrics: TaskMetrics;
  /** How much of its input it has read, from 0 to 1, where that is known. */
  fraction?: number;
  /** Absent while it runs. */
  reason?: TaskEndReason;
}

export interface ExecutorStatus {
  readonly executorId: string;
  readonly addTime: number;
  readonly runningTasks: Map<number, TaskStatus>;
  finishedTasks: number;
  failedTasks: number;
  removeTime?: number;
  removeReason?: string;
}

export type AccumulatorStatus = SparkEvents["onAccumulatorUpdated"];

export interface CachedRddStatus {
  readonly rddId: number;
  /** If so, the sizes are those that it had before `unpersist`. */
  readonly isReleased: boolean;
  readonly cachedPartitions: number;
  readonly memSize: number;
  readonly diskSize: number;
}

/** How long a stage has had a task running. Unlike its age, that leaves out the wait for a core. */
export function workingTime(stage: StageStatus, now: number): number {
  const until = stage.info.completionTime ?? now;
  const latest = stage.runningTasks.size > 0 ? Math.max(0, until - stage.workedUntil) : 0;
  return stage.workedTime + latest;
}

/** How far a stage is, from 0 to 1, counting the part that its running tasks have read. */
export function stageFraction(stage: StageStatus): number {
  let done = stage.finishedTasks;
  for (const task of stage.runningTasks.values()) done += task.fraction ?? 0;
  return stage.info.numTasks === 0 ? 1 : Math.min(1, done / stage.info.numTasks);
}
