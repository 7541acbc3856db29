import type { Plan } from "../plan/plan.ts";
import type { Task } from "./task.ts";

export interface JobRequest {
  readonly plan: Plan;
  readonly partitions: readonly number[];
  readonly callSite: string;
  readonly properties: Readonly<Record<string, string>>;
  /** Whether its one task may run in the driver, if it has no parent stage. */
  readonly mayRunInDriver: boolean;
  readonly listener: JobListener;
}

/** Whoever takes a job's results. An index is a place in the job's `partitions`. */
export interface JobListener {
  /** False while its results would only pile up. */
  mayStart(index: number): boolean;
  taskSucceeded(task: Task): void;
  /** Asked when the job's input has changed: forgets all results so far, or says that it cannot. */
  startOver(): boolean;
  /** Told as the job ends, before the stages that only it needs are stopped. */
  jobEnded(error: Error | undefined): void;
}

export interface ActiveJob extends JobRequest {
  readonly id: number;
  readonly submissionTime: number;
}
