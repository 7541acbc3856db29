import { SparkException } from "./errors.ts";

/** A job was aborted or cancelled. The action that ran it replaces the scheduler's stack with its own. */
export class JobFailure extends SparkException {}

export function jobAborted(reason: string, options?: ErrorOptions): JobFailure {
  return new JobFailure(`Job aborted due to stage failure: ${reason}`, options);
}

/** What a task threw, as the command shows it. The record stays out of the error, which may be logged. */
export interface TaskError {
  readonly description: string;
  readonly stack: string;
  readonly culprit: string | undefined;
}

const taskErrors = new WeakMap<object, TaskError>();
/** For a thrown value that is no object. */
let latest: { readonly thrown: unknown; readonly error: TaskError } | undefined;

export function noteTaskError(thrown: unknown, error: TaskError): void {
  if (Object(thrown) === thrown) taskErrors.set(thrown as object, error);
  else latest = { thrown, error };
}

/** The error of the task that a job was aborted for. */
export function taskErrorOf(failure: unknown): TaskError | undefined {
  if (!(failure instanceof JobFailure)) return undefined;
  const { cause, message } = failure;
  const error = Object.is(latest?.thrown, cause) ? latest?.error : taskErrors.get(cause as object);
  return error && message.endsWith(`${error.description}\n${error.stack}`) ? error : undefined;
}
