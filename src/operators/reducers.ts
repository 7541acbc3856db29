/** Functions that the API passes where a user would pass one. They travel by name. */
import { errorQuoting } from "../events/quoting.ts";
import { describe } from "../common/describe.ts";
import { compare } from "../records/order.ts";

export { mergeProfiles } from "./field-profiles.ts";
export { mergeIntervals } from "./radix-select.ts";
export { addToSketch, estimateDistinct, mergeSketches } from "./sketch.ts";

export function addNumbers(a: number, b: number): number {
  return a + b;
}

export function keepFirst<T>(first: T): T {
  return first;
}

/** Of two records, each behind its position. */
export function keepEarlier<T extends readonly [number, unknown]>(a: T, b: T): T {
  return b[0] < a[0] ? b : a;
}

export function itself<T>(value: T): T {
  return value;
}

export function comparePairsByValue(a: unknown, b: unknown): number {
  return compare(
    Array.isArray(a) && a.length === 2 ? a[1] : a,
    Array.isArray(b) && b.length === 2 ? b[1] : b,
  );
}

export function isOnEverySide([, sides]: readonly [unknown, readonly unknown[][]]): boolean {
  return sides.every((values) => values.length > 0);
}

/** Calls a reducer that can end without a `return`, and fails if that loses the total. */
export function reduceOrFail(
  f: (total: unknown, value: unknown) => unknown,
  callSite: string,
  total: unknown,
  value: unknown,
): unknown {
  const result = f(total, value);
  if (result !== undefined || total === undefined) return result;
  const values = `${describe(total)} and ${describe(value)}`;
  throw errorQuoting(
    values,
    `${callSite}: The function returned nothing for ${values}. ` +
      "It must return the merged value on every path. If undefined is meant, write return undefined.",
  );
}
