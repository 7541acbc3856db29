import { types } from "node:util";

const MOST_CAUSES = 8;

/** Also one from another realm, as in a test runner's sandbox. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

/** What was thrown, and then its causes and the errors that it gathers, nearest first. */
export function withCauses(thrown: unknown): unknown[] {
  const chain = new Set([thrown]);
  for (const link of chain) {
    if (!isError(link)) continue;
    const gathered = link instanceof AggregateError ? link.errors : [];
    for (const cause of [link.cause].concat(gathered)) {
      if (cause != null && chain.size <= MOST_CAUSES) chain.add(cause);
    }
  }
  return [...chain];
}
