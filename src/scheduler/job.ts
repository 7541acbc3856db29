import type { Plan } from "../plan/plan.ts";

export interface JobRequest {
  readonly plan: Plan;
  readonly partitions: readonly number[];
  readonly callSite: string;
  readonly properties: Readonly<Record<string, string>>;
  /** Whether its one task may run in the driver, if it has no parent stage. */
  readonly mayRunInDriver: boolean;
  readonly listener: JobListener;
}

/** Receives a job's results. An index is a position in the job's `partitions`. */
export interface JobListener {
  /** False while the reader is too far behind to take this partition's results. */
  mayStart(index: number): boolean;
  taskSucceeded(task: { readonly id: number; readonly output: number }): void;
  /** The job's input has changed. Discards the results so far, or returns false if it cannot. */
  startOver(): boolean;
  /**
   * Called before the stages that only this job needs are stopped. A job whose reader has left
   * ends with no error, but is not finished.
   */
  jobEnded(error: Error | undefined, isFinished: boolean): void;
}

export interface ActiveJob extends JobRequest {
  readonly id: number;
  readonly submissionTime: number;
}
