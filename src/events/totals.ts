import type { CallMetrics, TaskMetrics } from "./events.ts";
import type { JobStatus, StageState, StageStatus } from "./status.ts";

/** How each size that the views show is read from a task's metrics. */
const SIZES = {
  inputBytes: (metrics) => metrics.inputMetrics.bytesRead,
  inputRecords: (metrics) => metrics.inputMetrics.recordsRead,
  shuffleReadBytes: (metrics) => metrics.shuffleReadMetrics.totalBytesRead,
  shuffleReadRecords: (metrics) => metrics.shuffleReadMetrics.recordsRead,
  shuffleWriteBytes: (metrics) => metrics.shuffleWriteMetrics.bytesWritten,
  shuffleWriteRecords: (metrics) => metrics.shuffleWriteMetrics.recordsWritten,
  outputBytes: (metrics) => metrics.outputMetrics.bytesWritten,
  outputRecords: (metrics) => metrics.outputMetrics.recordsWritten,
  spilledBytes: (metrics) => metrics.diskBytesSpilled,
} satisfies Record<string, (metrics: TaskMetrics) => number>;

export type Sizes = Record<keyof typeof SIZES, number>;

export const SIZE_NAMES = Object.keys(SIZES) as (keyof Sizes)[];

/** The sums over some stages. */
export interface Totals extends Sizes {
  finishedTasks: number;
  /** Tasks whose output came from the resume folder. */
  reusedTasks: number;
  /** Attempts at a task or at a stage that were not its first. */
  retries: number;
  /** These four are of `mapAsync`. */
  calls: number;
  retriedCalls: number;
  failedRecords: number;
  reusedResults: number;
}

export function sizesOf(metrics: TaskMetrics): Sizes {
  return Object.fromEntries(SIZE_NAMES.map((name) => [name, SIZES[name](metrics)])) as Sizes;
}

export function recordsRead(sizes: Sizes): number {
  return sizes.inputRecords + sizes.shuffleReadRecords;
}

export function totalsOf(stages: readonly StageStatus[]): Totals {
  const sum = (count: (stage: StageStatus) => number): number =>
    stages.reduce((total, stage) => total + count(stage), 0);
  const ofCalls = (name: keyof CallMetrics): number =>
    sum((it) => it.metrics.callMetrics?.[name] ?? 0);
  const sizes = SIZE_NAMES.map((name) => [name, sum(({ metrics }) => SIZES[name](metrics))]);
  return {
    ...(Object.fromEntries(sizes) as Sizes),
    finishedTasks: sum(({ finishedTasks }) => finishedTasks),
    reusedTasks: sum(({ resumed }) => resumed?.reusedTasks ?? 0),
    retries: sum(({ info, retriedTasks }) => retriedTasks + (info.attemptNumber > 0 ? 1 : 0)),
    calls: ofCalls("calls"),
    retriedCalls: ofCalls("retries"),
    failedRecords: ofCalls("failedRecords"),
    reusedResults: ofCalls("reusedResults"),
  };
}

/** Jobs can share a stage: one that was complete before a job began is skipped by that job. */
export function stateInJob(stage: StageStatus, job: JobStatus): StageState {
  const wasComplete =
    stage.state === "complete" && (stage.info.completionTime ?? Infinity) < job.submissionTime;
  return wasComplete ? "skipped" : stage.state;
}
