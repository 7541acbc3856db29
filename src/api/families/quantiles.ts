/**
 * Exact quantiles by radix selection. The numbers are computed once, into a cache on disk. Each
 * round then narrows the intervals that hold the wanted ranks, until those fit in the driver.
 */
import { type Interval, mergeIntervals, NAN_ID } from "../../operators/radix-select.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { steps } from "../../plan/steps.ts";
import { StorageLevel } from "../../plan/storage-level.ts";
import type { Action } from "../engine/action.ts";
import { reducing } from "./aggregation.ts";
import { refuseEmpty } from "./fetching.ts";
import { mergeSummaries } from "./reducing.ts";

const MAX_PROBABILITIES = 1001;
/** A block of numbers. */
const BATCH_SIZE = 8192;
/** The driver sorts this many numbers faster than one more round would run. */
const MOST_SORTED = 250_000;
/** Two bytes cut an interval into 65,536 pieces, so more intervals are cut by one byte. */
const MOST_CUT_FINELY = 4;

/** One quantile: the number at `rank`, counted from 1, among those in `interval`. */
interface Search {
  readonly interval: Interval;
  readonly rank: number;
}

export async function quantiles(
  action: Action,
  lineage: Lineage,
  probabilities: readonly number[],
): Promise<number[]> {
  const { call } = action;
  const areValid =
    Array.isArray(probabilities) &&
    Array.from(probabilities).every((it) => typeof it === "number" && it >= 0 && it <= 1);
  call.require(areValid, "Expected an array of numbers from 0 to 1, as [0.5, 0.99]", probabilities);
  const { length } = probabilities;
  call.require(
    length <= MAX_PROBABILITIES,
    `It finds at most ${MAX_PROBABILITIES} at once`,
    length,
  );
  if (length === 0) return [];
  const packing = [steps.flow("batch", BATCH_SIZE), steps.made("map", "asDoubles")];
  const numbers = call.narrow(lineage, packing);
  call.engine.materializations.persist(numbers, StorageLevel.DISK_ONLY);
  try {
    return await select(action, numbers, [...probabilities]);
  } finally {
    if (!call.engine.isStopped) call.engine.materializations.unpersist(numbers);
  }
}

async function select(
  action: Action,
  numbers: Lineage,
  probabilities: readonly number[],
): Promise<number[]> {
  const everything = { count: 0, min: -Infinity, max: Infinity };
  const [finite, nans] = await cut(action, numbers, [everything], 0, 2);
  const all = refuseEmpty(action.call, nans?.count ? [...finite, nans] : finite);
  const total = countOf(all);
  let searches = probabilities.map((it) => locate(all, nearestRank(it, total)));

  for (let offset = 2; ;) {
    const open = [...new Set(searches.map(({ interval }) => interval).filter(isOpen))].sort(byMin);
    if (open.length === 0) return searches.map(({ interval }) => interval.min);
    const rankAmongOpen = ({ interval, rank }: Search): number =>
      countOf(open.slice(0, open.indexOf(interval))) + rank;

    if (countOf(open) <= MOST_SORTED) {
      const job = action.prepare(numbers, [steps.made("map", "withinIntervals", open)]);
      const kept = await job.results<Float64Array>();
      const sorted = Float64Array.from(kept.flatMap((part) => [...part])).sort();
      checkUnchanged(action, open, sorted.length);
      return searches.map((it) =>
        isOpen(it.interval) ? sorted[rankAmongOpen(it) - 1] : it.interval.min,
      );
    }
    const width = open.length <= MOST_CUT_FINELY && offset < 7 ? 2 : 1;
    const [pieces] = await cut(action, numbers, open, offset, width);
    checkUnchanged(action, open, countOf(pieces));
    searches = searches.map((it) => (isOpen(it.interval) ? locate(pieces, rankAmongOpen(it)) : it));
    offset += width;
  }
}

/** The pieces in order, and the NaNs, which come after every number. */
async function cut(
  action: Action,
  numbers: Lineage,
  intervals: readonly Interval[],
  offset: number,
  width: 1 | 2,
): Promise<[Interval[], Interval | undefined]> {
  const summary = steps.summary("cutIntervals", intervals, offset, width);
  const merged = mergeSummaries(action.call, numbers, summary, reducing(mergeIntervals));
  const pieces = new Map(await action.prepare(merged).results<[number, Interval]>());
  const nans = pieces.get(NAN_ID);
  pieces.delete(NAN_ID);
  return [[...pieces.values()].sort(byMin), nans];
}

/** The least rank that covers this share. `0.07 * 100` is a little over 7, so it divides to check. */
function nearestRank(probability: number, total: number): number {
  const rank = Math.ceil(probability * total);
  return Math.max(1, (rank - 1) / total >= probability ? rank - 1 : rank);
}

function locate(intervals: readonly Interval[], rank: number): Search {
  let index = 0;
  while (rank > intervals[index].count) rank -= intervals[index++].count;
  return { interval: intervals[index], rank };
}

function checkUnchanged({ call }: Action, intervals: readonly Interval[], count: number): void {
  if (count === countOf(intervals)) return;
  call.fail(
    "A lost partition gave other numbers when it was computed again. Checkpoint the RDD first.",
  );
}

const isOpen = ({ min, max }: Interval): boolean => min < max;
const byMin = (a: Interval, b: Interval): number => (a.min < b.min ? -1 : 1);
const countOf = (intervals: readonly Interval[]): number =>
  intervals.reduce((sum, { count }) => sum + count, 0);
