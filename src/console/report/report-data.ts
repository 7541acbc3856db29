/** What a report's page is given: the status store as plain data. */
import type { RddInfo, StageInfo } from "../../events/events.ts";
import type {
  AccumulatorStatus,
  ApplicationStatus,
  CachedRddStatus,
  ExecutorStatus,
  JobStatus,
  StageStatus,
} from "../../events/status.ts";
import { SIZE_NAMES, type Sizes, type Totals } from "../../events/totals.ts";

export interface ReportData {
  readonly application: ApplicationStatus;
  /** Whether the page is served by the run itself, and gets updates until that ends. */
  readonly isLive: boolean;
  /** When the run ended. Until then, the present time in a live page, or that of the last event. */
  readonly lastTime: number;
  readonly totals: Totals;
  readonly jobs: readonly ReportJob[];
  readonly stages: readonly ReportStage[];
  readonly rdds: readonly ReportRdd[];
  readonly executors: readonly ReportExecutor[];
  readonly accumulators: readonly AccumulatorStatus[];
  readonly storage: readonly CachedRddStatus[];
  readonly forgotten: { readonly jobs: number; readonly stages: number; readonly tasks: number };
}

export interface ReportJob extends JobStatus {
  /** The stages that this job skipped, though another job may have run them. */
  readonly skippedStageIds: readonly number[];
}

/** A stage with all its attempts. */
export interface ReportStage
  extends
    Omit<StageInfo, "attemptNumber" | "rddInfos">,
    Pick<StageStatus, "state" | "persistedRddIds" | "cacheHitRddIds" | "resumed"> {
  readonly attempts: number;
  /** In depth-first order from the sources. The stage's own RDD is last. */
  readonly rddIds: readonly number[];
  /** How long it had a task running. */
  readonly workingTime: number;
  /** How far its latest attempt got, from 0 to 1. */
  readonly fraction: number;
  readonly totals: Totals;
  /** The attempts that have ended. */
  readonly tasks: readonly PackedTask[];
  readonly runningTasks: readonly PackedTask[];
}

export type ReportRdd = Omit<RddInfo, "storageLevel">;

export interface ReportExecutor extends Omit<ExecutorStatus, "runningTasks"> {
  readonly runningTasks: readonly { readonly stageId: number; readonly partitionId: number }[];
}

export type TaskOutcome = "done" | "failed" | "killed" | "unfinished";

export interface ReportTask extends Sizes {
  readonly partitionId: number;
  readonly attemptNumber: number;
  readonly executorId: string;
  /** Milliseconds after its stage was submitted. */
  readonly start: number;
  readonly duration: number;
  /** The part of its duration that it spent working, without the wait for an executor to start. */
  readonly runTime: number;
  readonly outcome: TaskOutcome;
  /** Why it failed or was killed; otherwise empty. */
  readonly error: string;
}

const TASK_FIELDS = [
  "partitionId",
  "attemptNumber",
  "executorId",
  "start",
  "duration",
  "runTime",
  "outcome",
  "error",
  ...SIZE_NAMES,
] as const satisfies readonly (keyof ReportTask)[];

/** A task as a tuple, since field names would be most of a large report. */
export type PackedTask = readonly (string | number)[];

export function packTask(task: ReportTask): PackedTask {
  return TASK_FIELDS.map((field) => task[field]);
}

/** A live page gets the same tuples again with each update of a stage. */
const unpacked = new WeakMap<PackedTask, ReportTask>();

function unpackTask(values: PackedTask): ReportTask {
  if (!unpacked.has(values)) {
    const entries = TASK_FIELDS.map((field, index) => [field, values[index]]);
    unpacked.set(values, Object.fromEntries(entries) as ReportTask);
  }
  return unpacked.get(values)!;
}

export function tasksOf(stage: Pick<ReportStage, "tasks" | "runningTasks">): ReportTask[] {
  return [...stage.tasks, ...stage.runningTasks].map(unpackTask);
}

/** The time by which tasks are compared, wherever the report does that. */
export function taskTime(task: ReportTask): number {
  return task.runTime || task.duration;
}
