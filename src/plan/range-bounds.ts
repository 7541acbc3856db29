import { basename } from "node:path";
import type { Reservoir } from "../operators/summaries.ts";
import { SparkException } from "../common/errors.ts";
import { hashOf } from "../records/hash.ts";
import { compare } from "../records/order.ts";
import { TRAVEL, type Travel } from "../common/travel.ts";
import { type Dependency, type Lineage, type MeasuredStep, withSteps } from "./lineage.ts";
import { Measurement } from "./measurement.ts";
import { Partitioner } from "./partitioner.ts";
import { steps } from "./steps.ts";

const SAMPLES_PER_RANGE = 60;
const MAX_SAMPLES = 1_000_000;

// Members with symbol keys stay out of Tab completion on a user's RangePartitioner.
export const BOUNDS = Symbol("bounds");
const SAMPLING = Symbol("sampling");

/** Places keys in ranges that end at the given bounds. */
export class BoundsPartitioner extends Partitioner {
  /** @internal In ascending order. Known once the keys have been sampled. */
  [BOUNDS]: readonly unknown[] | undefined;

  constructor(
    readonly numPartitions: number,
    bounds: readonly unknown[] | undefined,
    /** Whether the first partition gets the smallest keys. */
    readonly ascending: boolean,
  ) {
    super();
    this[BOUNDS] = bounds;
  }

  getPartition(key: unknown): number {
    const bounds = this[BOUNDS];
    if (bounds === undefined)
      throw new SparkException(`This is ${NOT_SAMPLED.what}. ${NOT_SAMPLED.fix}`);
    let low = 0;
    for (let high = bounds.length; low < high;) {
      const middle = (low + high) >> 1;
      const bound = bounds[middle];
      const areStrings = typeof key === "string" && typeof bound === "string";
      if (areStrings ? key > bound : compare(key, bound) > 0) low = middle + 1;
      else high = middle;
    }
    return this.ascending ? low : bounds.length - low;
  }

  /** @internal */
  [TRAVEL](): Travel {
    if (this[BOUNDS] === undefined) return { refuse: NOT_SAMPLED };
    const payload = [this.numPartitions, this[BOUNDS], this.ascending];
    return { reference: "rangePartitioner", payload };
  }
}

const NOT_SAMPLED = {
  what: "a RangePartitioner that has not sampled its keys yet",
  fix: "It does so in the first action on an RDD that it partitions.",
};

/** Finds its bounds from a sample of the keys. */
export class SamplingPartitioner extends BoundsPartitioner {
  /** @internal Undefined once the bounds are known. */
  [SAMPLING]: Measurement<void> | undefined;

  /** @internal */
  constructor(numPartitions: number, pairs: Lineage, ascending: boolean, callSite: string) {
    super(numPartitions, numPartitions > 1 ? undefined : [], ascending);
    if (numPartitions <= 1) return;
    const samples = Math.min(SAMPLES_PER_RANGE * numPartitions, MAX_SAMPLES);
    const size = Math.ceil(samples / Math.max(pairs.numPartitions, 1));
    const lineage = withSteps(pairs, callSite, [
      steps.fused("keys"),
      { ...steps.summary("reservoir", size), measure: () => seedsOf(pairs) },
    ]);
    const conclude = (reservoirs: Reservoir[]): void => {
      this[BOUNDS] = boundsOf(reservoirs, numPartitions);
      this[SAMPLING] = undefined;
    };
    this[SAMPLING] = new Measurement(lineage, conclude, false);
  }
}

/**
 * A seed for each partition's sample. It follows the partition's file where there is one, and not
 * its index, so that `--resume` keeps the other files' samples when one is added before them.
 */
function seedsOf(pairs: Lineage): number[] {
  const splits = pairs.fileInputs().flatMap((input) => input.partitions);
  const counts = new Map<number, number>();
  return Array.from({ length: pairs.numPartitions }, (_, partition) => {
    const range = splits.length === pairs.numPartitions ? splits[partition].ranges[0] : undefined;
    if (range === undefined) return partition;
    const { path, name = path, size } = range.file;
    const seed = hashOf([basename(name), size, range.start]);
    // The files of several folders may have the same name and size.
    const namesakes = counts.get(seed) ?? 0;
    counts.set(seed, namesakes + 1);
    return seed + namesakes;
  });
}

/** The job that a shuffle's partitioner needs first, if any. */
export function samplingOf(dependency: Dependency): Measurement<void> | undefined {
  const partitioner = dependency.kind === "shuffle" && dependency.partitioner;
  return partitioner instanceof SamplingPartitioner ? partitioner[SAMPLING] : undefined;
}

/** The last RDD of each job that counts for these steps, or samples for these dependencies. */
export function measuredRdds(
  steps: readonly MeasuredStep[],
  dependencies: readonly Dependency[],
): Lineage[] {
  const measures = [...steps.map(({ measure }) => measure), ...dependencies.map(samplingOf)];
  return measures.flatMap((measure) => (typeof measure === "object" ? measure.lineage : []));
}

/** Keys that cut the samples into parts of about equal weight. Few distinct keys give fewer. */
function boundsOf(reservoirs: readonly Reservoir[], parts: number): unknown[] {
  const candidates = reservoirs
    .flatMap(({ count, sample }) => sample.map((key) => ({ key, weight: count / sample.length })))
    .sort((a, b) => compare(a.key, b.key));
  const step = reservoirs.reduce((sum, { count }) => sum + count, 0) / parts;
  const bounds: unknown[] = [];
  let weight = 0;
  for (const candidate of candidates) {
    weight += candidate.weight;
    const isDue = bounds.length < parts - 1 && weight >= step * (bounds.length + 1);
    const isNew = bounds.length === 0 || compare(candidate.key, bounds.at(-1)) > 0;
    if (isDue && isNew) bounds.push(candidate.key);
  }
  return bounds;
}
