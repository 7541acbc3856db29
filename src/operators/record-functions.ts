/** Factories, called once per partition, of functions that the generated loop calls per record. */
import { errorQuoting } from "../events/quoting.ts";
import { decodeRecords } from "../records/codec/blocks.ts";
import type { Block } from "../records/codec/format.ts";
import { describe } from "../common/describe.ts";
import { equal } from "../records/equality.ts";
import { SparkException } from "../common/errors.ts";
import { scramble } from "../records/hash.ts";
import { compare } from "../records/order.ts";
import { ValueMap } from "../records/value-map.ts";
import { columnOrderer, type Header } from "../records/column-order.ts";
import type { OperatorContext } from "./context.ts";
import { asNumber } from "./numbers.ts";
import { positionOf } from "./positions.ts";
import { poisson, seededRandom } from "./random.ts";

export { withinIntervals } from "./radix-select.ts";

type Pair = readonly [unknown, unknown];
type Predicate = (pair: Pair) => boolean;

export function constant(_: OperatorContext, value: unknown): () => unknown {
  return () => value;
}

export function inColumnOrder(_: OperatorContext, headers: Header[]): (record: unknown) => unknown {
  return columnOrderer(headers);
}

/** `measured` is each partition's first index. */
export function withIndex({ partition, measured }: OperatorContext): (record: unknown) => Pair {
  let index = (measured as number[])[partition];
  const end = (measured as number[])[partition + 1] ?? Infinity;
  return (record) => {
    if (index < end) return [record, index++];
    throw new SparkException(
      "The partition has more records than when it was counted, so an index would be given " +
        "twice. Checkpoint the RDD first, or use zipWithUniqueId, which counts nothing.",
    );
  };
}

export function withUniqueId({ partition, measured }: OperatorContext): (record: unknown) => Pair {
  let index = 0;
  return (record) => [record, partition + index++ * (measured as number)];
}

export function withPosition({ partition }: OperatorContext): (value: unknown) => Pair {
  let index = 0;
  return (value) => [positionOf(partition, index++), value];
}

/** Adding 0 turns -0 into 0, whose bytes differ. */
export function asDoubles(_: OperatorContext): (records: unknown[]) => Float64Array {
  return (records) => {
    const doubles = new Float64Array(records.length);
    for (let i = 0; i < records.length; i++) doubles[i] = asNumber(records[i]) + 0;
    return doubles;
  };
}

/** Round-robin keys. Each partition starts at another target, so that short ones spread evenly. */
export function roundRobin({ partition }: OperatorContext, targets: number): () => number {
  let target = (scramble(partition) >>> 0) % targets;
  return () => (target = (target + 1) % targets);
}

/** The key under which a tree aggregation joins this partition's result with others. */
export function treeBranch({ partition }: OperatorContext, branches: number): () => number {
  return () => partition % branches;
}

export function hasKey(_: OperatorContext, key: unknown): Predicate {
  return (pair) => equal(pair[0], key);
}

export function keyInRange(_: OperatorContext, lower: unknown, upper: unknown): Predicate {
  return (pair) => compare(pair[0], lower) >= 0 && compare(pair[0], upper) <= 0;
}

/** Keeps a record if its random number is in a range. Disjoint ranges split an RDD. */
export function drawnBetween(
  { partition }: OperatorContext,
  lower: number,
  upper: number,
  seed: number,
): () => boolean {
  const random = seededRandom(seed, partition);
  return () => {
    const draw = random();
    return draw >= lower && draw < upper;
  };
}

export function drawnWithReplacement(
  { partition }: OperatorContext,
  fraction: number,
  seed: number,
): (record: unknown) => unknown[] {
  const random = seededRandom(seed, partition);
  return (record) => copies(record, poisson(fraction, random));
}

export function drawnByKey(
  { partition }: OperatorContext,
  withReplacement: boolean,
  fractions: readonly (readonly [unknown, number])[],
  seed: number,
): (pair: Pair) => unknown[] {
  const random = seededRandom(seed, partition);
  const fractionOf = new ValueMap(fractions);
  return (pair) => {
    const fraction = entryFor(fractionOf, pair[0]);
    return copies(pair, withReplacement ? poisson(fraction, random) : Number(random() < fraction));
  };
}

/** Keeps the records that the driver chose, by their position among the records with their key. */
export function chosenByKey(context: OperatorContext): (pair: Pair) => unknown[] {
  const blocks = (context.measured as Block[][])[context.partition];
  const chosen = decodeRecords<[unknown, Map<number, number>]>(blocks, context.classes);
  const states = new ValueMap(chosen.map(([key, times]) => [key, { times, seen: 0 }]));
  return (pair) => {
    const state = states.get(pair[0]);
    return copies(pair, state?.times.get(state.seen++) ?? 0);
  };
}

export function entryFor(fractions: ReadonlyMap<unknown, number>, key: unknown): number {
  const fraction = fractions.get(key);
  if (fraction !== undefined) return fraction;
  throw errorQuoting(
    describe(key),
    `The fractions have none for the key ${describe(key)}. Give each key one.`,
  );
}

function copies(record: unknown, count: number): unknown[] {
  return new Array<unknown>(count).fill(record);
}
