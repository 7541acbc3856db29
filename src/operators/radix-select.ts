/**
 * The executors' side of `quantiles`. Doubles that begin with the same bytes lie in one interval,
 * so counting them by their next bytes cuts that interval into smaller ones.
 */
import type { OperatorContext } from "./context.ts";
import type { Summary } from "./summary.ts";

/** The numbers from `min` to `max`, both included. */
export interface Interval {
  count: number;
  min: number;
  max: number;
}

/** NaN lies in no interval, and is counted under this id. */
export const NAN_ID = -1;

/**
 * Cuts `intervals`, which are in order and do not overlap, by `width` bytes from `offset`. Takes
 * arrays of numbers, and gives each piece that holds any, with an id that all tasks agree on.
 */
export function cutIntervals(
  _: OperatorContext,
  intervals: readonly Interval[],
  offset: number,
  width: 1 | 2,
): Summary<[number, Interval][], Float64Array> {
  const pieces = 256 ** width;
  const found = new Array<Interval | undefined>(intervals.length * pieces);
  const bytes = new DataView(new ArrayBuffer(8));
  let nans = 0;
  return {
    add(numbers) {
      for (const value of numbers) {
        if (value !== value) nans++;
        const at = indexOf(intervals, value);
        if (at < 0) continue;
        bytes.setFloat64(0, value);
        const id = at * pieces + (width === 2 ? bytes.getUint16(offset) : bytes.getUint8(offset));
        const piece = (found[id] ??= { count: 0, min: value, max: value });
        piece.count++;
        if (value < piece.min) piece.min = value;
        else if (value > piece.max) piece.max = value;
      }
    },
    result() {
      const result: [number, Interval][] = [[NAN_ID, { count: nans, min: NaN, max: NaN }]];
      found.forEach((piece, id) => result.push([id, piece!]));
      return result;
    },
  };
}

/** Keeps, of an array of numbers, those that lie in one of the intervals. */
export function withinIntervals(
  _: OperatorContext,
  intervals: readonly Interval[],
): (numbers: Float64Array) => Float64Array {
  return (numbers) => numbers.filter((value) => indexOf(intervals, value) >= 0);
}

export function mergeIntervals(a: Interval, b: Interval): Interval {
  return { count: a.count + b.count, min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) };
}

function indexOf(intervals: readonly Interval[], value: number): number {
  let low = 0;
  for (let high = intervals.length - 1; low < high;) {
    const middle = (low + high) >> 1;
    if (value > intervals[middle].max) low = middle + 1;
    else high = middle;
  }
  return value >= intervals[low].min && value <= intervals[low].max ? low : -1;
}
