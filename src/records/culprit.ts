/** Keeps the record on which a function threw, from the loop that called it until its task fails. */
import type { Origin } from "./cursor.ts";

export interface Culprit {
  readonly record: unknown;
  /** Left out by a check that leaves it to the calling loop. */
  readonly origin?: Origin;
  /** A function on a whole partition may have thrown for another reason. */
  readonly isLastRead?: boolean;
}

let latest: { readonly error: unknown; readonly culprit: Culprit | undefined } | undefined;

/** Returns the error. The innermost call for an error counts, also one that names no record. */
export function accuse(error: unknown, culprit: Culprit | undefined): unknown {
  if (latest === undefined || !Object.is(latest.error, error)) latest = { error, culprit };
  else if (culprit && isAccused(error, culprit.record)) latest = { error, culprit };
  return error;
}

/** Whether the error was thrown for this record, by a check that may not know the record's place. */
export function isAccused(error: unknown, record: unknown): boolean {
  const culprit = Object.is(latest?.error, error) ? latest?.culprit : undefined;
  return culprit !== undefined && !("origin" in culprit) && Object.is(culprit.record, record);
}

export function takeCulprit(error: unknown): Culprit | undefined {
  const culprit = Object.is(latest?.error, error) ? latest?.culprit : undefined;
  latest = undefined;
  return culprit;
}
