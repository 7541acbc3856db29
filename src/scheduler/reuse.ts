import type { Loss, Written } from "../storage/locations.ts";
import type { Stage } from "./stage.ts";

/** A task that an earlier run has done. */
export interface ReusedTask {
  readonly output: number;
  readonly mapOutput?: Written;
  /** Applies its report. */
  count(): void;
  /** Gives a result task's records to its job. */
  deliver?(): void;
}

/** Knows the work of earlier runs. See src/resume. */
export interface Reuse {
  /**
   * Called before a stage's tasks are submitted. It may also add partitions to the cache tracker.
   * `losses` are reused inputs that the remaining tasks need, and that turn out to be damaged.
   */
  find(
    stage: Stage,
    outputs: readonly number[],
  ): { readonly reused: readonly ReusedTask[]; readonly losses: readonly Loss[] };
}
