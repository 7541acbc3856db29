import type { RecordClasses } from "../records/classes.ts";
import type { Flow } from "../records/cursor.ts";
import { SparkException } from "../common/errors.ts";
import type { TaskContext } from "../task/task-context.ts";

/** The first argument of every operator. The rest come from the API call, captured with the plan. */
export interface OperatorContext {
  readonly task: TaskContext;
  /** The operator's own partition. Upstream of a union or coalesce, it differs from the task's. */
  readonly partition: number;
  /** What the driver measured for this step before the job, if anything. */
  readonly measured: unknown;
  readonly classes: RecordClasses;
}

export interface FlowContext extends OperatorContext {
  readonly input: Flow;
}

/** Returns `value`, and throws if it is a promise, which would be dropped or treated as `true`. */
export function notPromise<T>(value: T): T {
  if (!(value instanceof Promise)) return value;
  value.catch(() => {});
  throw new SparkException(
    "The function returned a promise, which this operator does not await. Do the async work in " +
      "mapAsync first; foreach, foreachPartition and mapPartitions also take async functions.",
  );
}
