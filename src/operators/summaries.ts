/** Operators that reduce a partition to one record. The action merges those in the driver. */
import TinyQueue from "tinyqueue";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import { compare as defaultOrder, type Comparator } from "../records/order.ts";
import { ValueMap } from "../records/value-map.ts";
import { notPromise, type OperatorContext } from "./context.ts";
import { addToMoments, type Moments, noMoments } from "./moments.ts";
import { asNumber } from "./numbers.ts";
import { seededRandom } from "./random.ts";
import { addToSketch, emptySketch, type Sketch } from "./sketch.ts";
import type { Summary } from "./summary.ts";

export { profileFields } from "./field-profiles.ts";
export { cutIntervals } from "./radix-select.ts";

export function count(_: OperatorContext): Summary<number> {
  let records = 0;
  return { add: () => void records++, result: () => records };
}

export function gather(_: OperatorContext): Summary<unknown[]> {
  const records: unknown[] = [];
  return { add: (record) => void records.push(record), result: () => records };
}

export function countEachKey(_: OperatorContext): Summary<[unknown, number][]> {
  const counts = new ValueMap<unknown, number>();
  return {
    add: (key) => void counts.set(key, (counts.get(key) ?? 0) + 1),
    result: () => [...counts],
  };
}

/** The `limit` smallest or largest records. Among equal records, the earlier ones are kept. */
export function extremes(
  _: OperatorContext | undefined,
  limit: number,
  largest: boolean,
  comparator: Comparator<never> | undefined,
): Summary<unknown[]> {
  const given = (comparator ?? defaultOrder) as Comparator<unknown>;
  const order: Comparator<unknown> = (a, b) => checkOrder(largest ? given(b, a) : given(a, b));
  type Entry = { readonly record: unknown; readonly arrival: number };
  const byOrder: Comparator<Entry> = (a, b) => order(a.record, b.record) || a.arrival - b.arrival;
  const worstFirst = new TinyQueue<Entry>([], (a, b) => byOrder(b, a));
  let arrivals = 0;
  return {
    add(record) {
      if (worstFirst.length >= limit) {
        if (order(record, worstFirst.peek()!.record) >= 0) return;
        worstFirst.pop();
      }
      worstFirst.push({ record, arrival: arrivals++ });
    },
    result: () => worstFirst.data.sort(byOrder).map((entry) => entry.record),
  };
}

function checkOrder(order: unknown): number {
  if (typeof order === "number") return order;
  if (typeof order === "bigint") return Number(order);
  throw new SparkException(
    `A comparator must return a number, as (a, b) => a - b does, but returned ${describe(notPromise(order))}.`,
  );
}

export function sum(_: OperatorContext): Summary<number> {
  const state = { total: 0 };
  return { add: (record) => void (state.total += asNumber(record)), result: () => state.total };
}

export function moments(_: OperatorContext): Summary<Moments> {
  const state = noMoments();
  return { add: (record) => addToMoments(state, asNumber(record)), result: () => state };
}

/** Buckets hold their lower edge, and the last its upper one too. Other numbers are not counted. */
export function histogram(_: OperatorContext, edges: readonly number[]): Summary<number[]> {
  const counts = edges.slice(1).fill(0);
  return {
    add(record) {
      const value = asNumber(record);
      if (!(value >= edges[0] && value <= edges[counts.length])) return;
      let low = 0;
      for (let high = counts.length - 1; low < high;) {
        const middle = (low + high + 1) >> 1;
        if (edges[middle] <= value) low = middle;
        else high = middle - 1;
      }
      counts[low]++;
    },
    result: () => counts,
  };
}

export function sketch(_: OperatorContext, relativeDeviation: number): Summary<Sketch> {
  const state = emptySketch(relativeDeviation);
  return { add: (record) => void addToSketch(state, record), result: () => state };
}

export interface Reservoir {
  readonly count: number;
  readonly sample: unknown[];
}

/** Reservoir sampling (Li's Algorithm L), which draws how many records to skip between picks. */
export function reservoir(context: OperatorContext, size: number): Summary<Reservoir> {
  const random = seededRandom(size, (context.measured as number[])[context.partition]);
  const sample: unknown[] = [];
  let seen = 0;
  let nextTaken = size - 1;
  let chance = 1;
  return {
    add(record) {
      if (seen < size) sample.push(record);
      else if (seen === nextTaken) sample[Math.floor(random() * size)] = record;
      if (seen++ !== nextTaken) return;
      chance *= (1 - random()) ** (1 / size);
      nextTaken += Math.floor(Math.log(1 - random()) / Math.log1p(-chance)) + 1;
    },
    result: () => ({ count: seen, sample }),
  };
}
