/** Random samples. Each partition draws from its own seeded stream, so a retry draws the same. */
import { type Random, seededRandom } from "../../operators/random.ts";
import { entryFor } from "../../operators/record-functions.ts";
import { type Lineage, withSteps } from "../../plan/lineage.ts";
import { Measurement } from "../../plan/measurement.ts";
import { steps } from "../../plan/steps.ts";
import { encodeRecords } from "../../records/codec/blocks.ts";
import type { Block } from "../../records/codec/format.ts";
import { ValueMap } from "../../records/value-map.ts";
import type { Action } from "../engine/action.ts";
import { type Call, KEEP } from "../engine/call.ts";

/** How many times to take the record at each position. */
type Chosen = Map<number, number>;

function seedOf(
  call: Call,
  seed = call.engine.resume?.nextSeed() ?? Math.floor(Math.random() * 2 ** 53),
): number {
  call.require(Number.isFinite(seed), "The seed must be a number", seed);
  return seed;
}

function checkFraction(call: Call, withReplacement: boolean, fraction: number): void {
  const most = call.flag("withReplacement", withReplacement) ? Number.MAX_SAFE_INTEGER : 1;
  const rule = withReplacement ? "must be nonnegative" : "must be on interval [0, 1]";
  const isValid = typeof fraction === "number" && fraction >= 0 && fraction <= most;
  call.require(isValid, `The sampling fraction ${rule}`, fraction);
}

export function sample(
  call: Call,
  parent: Lineage,
  withReplacement: boolean,
  fraction: number,
  seed?: number,
): Lineage {
  checkFraction(call, withReplacement, fraction);
  const step = withReplacement
    ? steps.made("flatMap", "drawnWithReplacement", fraction, seedOf(call, seed))
    : steps.made("filter", "drawnBetween", 0, fraction, seedOf(call, seed));
  return call.narrow(parent, [step], { ...KEEP, className: "PartitionwiseSampledRDD" });
}

export function randomSplit(
  call: Call,
  parent: Lineage,
  weights: readonly number[],
  given?: number,
): Lineage[] {
  const isValid = Array.isArray(weights) && weights.every((it) => Number.isFinite(it) && it >= 0);
  call.require(isValid, "The weights must be an array of nonnegative numbers", weights);
  const total = sumOf(weights);
  call.require(total > 0, "The sum of the weights must be positive", weights);
  const seed = seedOf(call, given);
  let sum = 0;
  return weights.map((weight) => {
    const bounds = [sum / total, (sum += weight) / total] as const;
    return call.narrow(parent, [steps.made("filter", "drawnBetween", ...bounds, seed)], KEEP);
  });
}

function entriesOf(call: Call, withReplacement: boolean, fractions: object): [unknown, number][] {
  call.require(fractions instanceof Object, "Expected a Map from keys to fractions", fractions);
  const entries =
    Symbol.iterator in fractions
      ? [...(fractions as Iterable<[unknown, number]>)]
      : Object.entries(fractions);
  for (const [, fraction] of entries) checkFraction(call, withReplacement, fraction);
  return entries;
}

export function sampleByKey(
  call: Call,
  parent: Lineage,
  withReplacement: boolean,
  fractions: object,
  seed?: number,
): Lineage {
  const entries = entriesOf(call, withReplacement, fractions);
  const drawn = steps.made("flatMap", "drawnByKey", withReplacement, entries, seedOf(call, seed));
  return call.narrow(parent, [steps.fused("checkPair"), drawn], KEEP);
}

/** Counts each key in each partition, and then chooses in the driver which records to take. */
export function sampleByKeyExact(
  call: Call,
  parent: Lineage,
  withReplacement: boolean,
  fractions: object,
  given?: number,
): Lineage {
  const fractionOf = new ValueMap(entriesOf(call, withReplacement, fractions));
  const seed = seedOf(call, given);
  const choose = (partitions: [unknown, number][][]): Block[][] => {
    const random = seededRandom(seed, 0);
    const countsOf = new ValueMap<unknown, Map<number, number>>();
    for (const [partition, counts] of partitions.entries()) {
      for (const [key, count] of counts)
        countsOf.set(key, (countsOf.get(key) ?? new Map()).set(partition, count));
    }
    const result = partitions.map((): [unknown, Chosen][] => []);
    for (const [key, byPartition] of countsOf) {
      const counts = [...byPartition.values()];
      const size = Math.ceil(sumOf(counts) * entryFor(fractionOf, key));
      const chosen = choosePositions(counts, size, withReplacement, random);
      [...byPartition.keys()].forEach((partition, at) => result[partition].push([key, chosen[at]]));
    }
    return result.map((chosen) => encodeRecords(chosen, call.engine.functions.classes));
  };
  const counting = [steps.fused("keys"), steps.summary("countEachKey")];
  const measure = new Measurement(withSteps(parent, call.site, counting), choose, true);
  return call.narrow(parent, [{ ...steps.made("flatMap", "chosenByKey"), measure }], KEEP);
}

export async function takeSample<T>(
  action: Action,
  lineage: Lineage,
  withReplacement: boolean,
  size: number,
  seed?: number,
): Promise<T[]> {
  const { call } = action;
  call.flag("withReplacement", withReplacement);
  const random = seededRandom(seedOf(call, seed), 0);
  if (call.count("The number of records", size) === 0) return [];
  const choose = (counts: number[]): Block[][] =>
    choosePositions(counts, size, withReplacement, random).map((chosen) =>
      encodeRecords([[null, chosen]], call.engine.functions.classes),
    );
  const counting = withSteps(lineage, call.site, [steps.summary("count")]);
  const measure = new Measurement(counting, choose, true);
  const chosen = { ...steps.made("flatMap", "chosenByKey"), measure };
  const taking = [steps.made("keyBy", "constant", null), chosen, steps.fused("values")];
  const records = await action.prepare(lineage, taking).results<T>();
  for (let last = records.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    [records[last], records[other]] = [records[other], records[last]];
  }
  return records;
}

/** Chooses `size` positions uniformly across partitions of these sizes, and returns them by partition. */
function choosePositions(
  counts: readonly number[],
  size: number,
  withReplacement: boolean,
  random: Random,
): Chosen[] {
  const total = sumOf(counts);
  const below = (bound: number): number => Math.floor(random() * bound);
  const positions = new Map<number, number>();
  for (let i = 0; withReplacement && total > 0 && i < size; i++) {
    const position = below(total);
    positions.set(position, (positions.get(position) ?? 0) + 1);
  }
  // Floyd's algorithm needs one draw per position, even when nearly all of them are wanted.
  for (let last = Math.max(0, total - size); !withReplacement && last < total; last++) {
    const position = below(last + 1);
    positions.set(positions.has(position) ? last : position, 1);
  }
  const chosen = counts.map((): Chosen => new Map());
  let partition = 0;
  let start = 0;
  for (const position of Float64Array.from(positions.keys()).sort()) {
    while (position >= start + counts[partition]) start += counts[partition++];
    chosen[partition].set(position - start, positions.get(position)!);
  }
  return chosen;
}

function sumOf(counts: readonly number[]): number {
  return counts.reduce((sum, count) => sum + count, 0);
}
