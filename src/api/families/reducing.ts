/** Actions that reduce the records to one value, or to a value for each key. */
import { notPromise } from "../../operators/context.ts";
import { addNumbers, itself } from "../../operators/reducers.ts";
import { estimateDistinct, mergeSketches, type Sketch } from "../../operators/sketch.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { type LineageStep, steps } from "../../plan/steps.ts";
import { copier } from "../../records/codec/blocks.ts";
import { ValueMap } from "../../records/value-map.ts";
import type { Action } from "../engine/action.ts";
import { type Call, KEEP } from "../engine/call.ts";
import type { Total } from "../types.ts";
import { checkAccuracy, combine, combineInPlace, type Combiner, reducing } from "./aggregation.ts";
import { collectAsMap, refuseEmpty } from "./fetching.ts";
import { map } from "./narrow.ts";

/** With a `depth`, it is `treeReduce`. */
export async function reduce<T>(
  action: Action,
  lineage: Lineage,
  f: (a: T, b: T) => T,
  depth?: number,
): Promise<T> {
  const { call } = action;
  const merge = call.reducer(f);
  const fold = steps.fold(merge);
  const input =
    depth === undefined
      ? lineage
      : combineInTree(call, call.narrow(lineage, [fold]), reducing(f), depth);
  const results = await action.prepare(input, [fold]).results<T>();
  return refuseEmpty(call, results).reduce((a, b) => notPromise(merge(a, b)));
}

/** With a `depth`, it is `treeAggregate`. */
export async function aggregate<U>(
  action: Action,
  lineage: Lineage,
  zero: U,
  seqOp: unknown,
  combOp: (a: U, b: U) => Total<U>,
  depth?: number,
): Promise<U> {
  const { call } = action;
  const merge = call.reducer(combOp);
  const fold = steps.fold(call.reducer(seqOp), zero);
  if (depth !== undefined) {
    const merges: Combiner = { zero: [zero], ...reducing(combOp) };
    const merged = combineInTree(call, call.narrow(lineage, [fold]), merges, depth);
    return aggregate(action, merged, zero, combOp, combOp);
  }
  const job = action.prepare(lineage, [fold]);
  const start = copier(zero as U, call.engine.functions.classes)();
  return (await job.results<U>()).reduce((a, b) => notPromise(merge(a, b) as U), start);
}

/** Merges the partitions' results in rounds of shuffles, until few are left for the driver. */
function combineInTree(call: Call, results: Lineage, aggregator: Combiner, depth: number): Lineage {
  let count = results.numPartitions;
  const scale = Math.max(Math.ceil(count ** (1 / call.count("The depth", depth, 1))), 2);
  let level = results;
  while (count > scale + Math.ceil(count / scale)) {
    count = Math.floor(count / scale);
    const keyed = call.narrow(level, [steps.made("keyBy", "treeBranch", count)]);
    level = call.narrow(combine(call, keyed, aggregator, count), [steps.fused("values")]);
  }
  return level;
}

/** Merges the lists of pairs that `summary` makes, so that the driver gets one pair for each key. */
export function mergeSummaries(
  call: Call,
  lineage: Lineage,
  summary: LineageStep,
  merges: Combiner,
): Lineage {
  return combine(call, call.narrow(lineage, [summary, steps.fused("flatMap", itself)]), merges, 1);
}

export function countBy<K>(action: Action, lineage: Lineage, f: unknown): Promise<Map<K, number>> {
  return countByValue(action, map(action.call, lineage, f));
}

export function countByValue<T>(action: Action, lineage: Lineage): Promise<Map<T, number>> {
  return countByKey(action, action.call.narrow(lineage, [steps.fused("withNull")]));
}

export function countByKey<K>(action: Action, lineage: Lineage): Promise<Map<K, number>> {
  const ones = action.call.narrow(lineage, [steps.made("mapValues", "constant", 1)], KEEP);
  return collectAsMap(action, combine(action.call, ones, reducing(addNumbers)), true);
}

export async function countApproxDistinct(
  action: Action,
  lineage: Lineage,
  relativeSD: number,
): Promise<number> {
  const step = steps.summary("sketch", checkAccuracy(action.call, relativeSD));
  const sketches = await action.prepare(lineage, [step]).results<Sketch>();
  return sketches.length > 0 ? estimateDistinct(sketches.reduce(mergeSketches)) : 0;
}

export async function reduceByKeyLocally<K, V>(
  action: Action,
  lineage: Lineage,
  f: (a: V, b: V) => V,
): Promise<Map<K, V>> {
  const merge = action.call.reducer(f);
  const combined = combineInPlace(action.call, lineage, reducing(merge));
  const merged = new ValueMap<K, V>();
  for (const [key, value] of await action.prepare(combined).results<[K, V]>()) {
    merged.set(key, merged.has(key) ? notPromise(merge(merged.get(key)!, value)) : value);
  }
  return merged.simplified();
}
