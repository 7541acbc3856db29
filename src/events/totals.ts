import type { TaskMetrics } from "./events.ts";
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
}

export function sizesOf(metrics: TaskMetrics): Sizes {
  return Object.fromEntries(SIZE_NAMES.map((name) => [name, SIZES[name](metrics)])) as Sizes;
}

export function recordsRead(sizes: Sizes): number {
  return sizes.inputRecords + sizes.shuffleReadRecords;
}

export function totalsOf(stages: readonly StageStatus[]): Totals {
  const parts = stages.map(({ info, metrics, finishedTasks, retriedTasks, resumed }): Totals => {
    const retries = retriedTasks + (info.attemptNumber > 0 ? 1 : 0);
    return { ...sizesOf(metrics), finishedTasks, reusedTasks: resumed?.reusedTasks ?? 0, retries };
  });
  const names = [...SIZE_NAMES, "finishedTasks", "reusedTasks", "retries"] as const;
  const sums = names.map((name) => [name, parts.reduce((sum, part) => sum + part[name], 0)]);
  return Object.fromEntries(sums) as Totals;
}

/** Jobs can share a stage: one that was complete before a job began is skipped by that job. */
export function stateInJob(stage: StageStatus, job: JobStatus): StageState {
  const wasComplete =
    stage.state === "complete" && (stage.info.completionTime ?? Infinity) < job.submissionTime;
  return wasComplete ? "skipped" : stage.state;
}
