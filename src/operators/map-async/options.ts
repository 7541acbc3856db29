import type { JournalPlan } from "../../resume/journal/plan.ts";
import type { RateLimit } from "../../task/driver-channel.ts";

/** How `mapAsync` makes its calls. */
export interface MapAsyncOptions {
  /** How many records each task works on at once. Default: 16. */
  readonly concurrency?: number;
  /**
   * The most calls in any second, minute or hour, for the whole application and with retries.
   *
   * @example { rateLimit: "50/s" }
   */
  readonly rateLimit?: `${number}/${"s" | "min" | "h"}`;
  /**
   * How often a record is tried again after an error. Default: 0. The waits grow, have jitter, and
   * honour the error's `Retry-After`. An error with `retryable: false` is not tried again.
   */
  readonly retries?: number;
  /**
   * The longest that one call may take, as milliseconds or such as `"30s"`. After that it counts as
   * failed, and its `TaskContext.get().signal` aborts.
   */
  readonly timeout?: number | `${number}${"ms" | "s" | "m" | "min" | "h"}`;
  /**
   * What to do with a record whose last attempt failed. `"fail"`, the default, stops the job.
   * `"skip"` leaves it out and reports the count. `saveTo` also saves `{ record, error, attempts }`
   * to that folder as JSON Lines. If every record fails, the job fails.
   */
  readonly onError?: "fail" | "skip" | { readonly saveTo: string };
}

/** The options, once they are checked. Times are milliseconds. */
export interface CallPolicy {
  readonly concurrency: number;
  readonly retries: number;
  readonly timeout: number | undefined;
  readonly skipsFailures: boolean;
  /** Whether vonk itself needs each record, to save it or to find it in the journal. */
  readonly keepsRecords: boolean;
}

/** What the driver adds to a `mapAsync` step when it plans an action. */
export interface CallPlan {
  /** The id of the step's RDD. */
  readonly rddId: number;
  readonly limit: RateLimit | undefined;
  /** Set with `--resume`. */
  readonly journal?: JournalPlan;
}
