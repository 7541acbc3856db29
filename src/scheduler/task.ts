import type { TaskMetrics } from "../events/events.ts";
import type { PlannedRead } from "../plan/reads.ts";
import type { Loss, StoredPartition, Written } from "../storage/locations.ts";
import type { Stage } from "./stage.ts";

/** One attempt at one partition of a stage. */
export interface Task {
  readonly id: number;
  readonly stage: Stage;
  readonly stageAttemptNumber: number;
  /** Its position in the task set. */
  readonly index: number;
  readonly attemptNumber: number;
  /** Which of the stage's outputs it makes: a map partition, or a position in the job's results. */
  readonly output: number;
  readonly partition: number;
  readonly reads: readonly PlannedRead[];
  readonly executorId: string;
  readonly launchTime: number;
}

export interface TaskSuccess {
  readonly kind: "Success";
  readonly mapOutput?: Written;
  readonly stored: readonly StoredPartition[];
  /** Applies the task's report. Called only for the first successful attempt at a partition. */
  count(): void;
}

export type TaskFailure = { readonly description: string } &
  /** `isFinal` if the task has done its own retries. */
  (
    | {
        readonly kind: "ExceptionFailure";
        readonly stack: string;
        readonly cause: unknown;
        readonly isFinal?: boolean;
      }
    | { readonly kind: "FetchFailed"; readonly loss: Loss }
    /** `isFinal` if the executor ran out of memory, as it would in another attempt. */
    | { readonly kind: "ExecutorLostFailure"; readonly isFinal: boolean }
  );

export type TaskOutcome = (TaskSuccess | TaskFailure) & { readonly metrics: TaskMetrics };

/** The executor that runs a job inside the driver, beside the others. */
export const DRIVER = "driver";

/** Starts and kills tasks for the schedulers. Outcomes are reported later, never during a call. */
export interface Executors {
  /** The executor accepts a task at once, even while it is still starting. */
  start(executorId: string): void;
  launch(task: Task): void;
  /** The task still ends in the usual way, or with its executor. */
  kill(task: Task): void;
  /** No more tasks of this stage will come. */
  forget(stage: Stage): void;
}
