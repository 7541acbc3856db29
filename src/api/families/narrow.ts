/** Transformations that work on each partition by itself. */
import type { PipeOptions } from "../../operators/pipe.ts";
import { type Lineage, withSteps } from "../../plan/lineage.ts";
import { Measurement } from "../../plan/measurement.ts";
import { type FusedKind, steps } from "../../plan/steps.ts";
import { type Call, KEEP, type NarrowOptions } from "../engine/call.ts";

function fused(kind: FusedKind, options?: NarrowOptions) {
  return (call: Call, parent: Lineage, f: unknown): Lineage =>
    call.narrow(parent, [steps.fused(kind, call.fn(f))], options);
}

export const map = fused("map");
export const flatMap = fused("flatMap");
export const filter = fused("filter", KEEP);
export const keyBy = fused("keyBy");
export const mapValues = fused("mapValues", KEEP);
export const flatMapValues = fused("flatMapValues", KEEP);

/** For `mapPartitions` and `mapPartitionsWithIndex`, whose step has the call's name. */
export function perPartition(call: Call, parent: Lineage, f: unknown, preserves: boolean): Lineage {
  const step = steps.partition(call.name as "mapPartitions", call.fn(f) as never);
  return call.narrow(parent, [step], { keepsPartitioner: preserves });
}

export function zipWithIndex(call: Call, parent: Lineage): Lineage {
  const firstIndexes = (counts: number[]): number[] => {
    let next = 0;
    return counts.map((count) => (next += count) - count);
  };
  const counting = withSteps(parent, call.site, [steps.summary("count")]);
  const measure =
    parent.numPartitions > 1 ? new Measurement(counting, firstIndexes, true) : () => [0];
  const step = { ...steps.made("map", "withIndex"), measure };
  return call.narrow(parent, [step], { className: "ZippedWithIndexRDD" });
}

/** The options may be given in place of the environment, whose values are always strings. */
export function pipe(
  call: Call,
  parent: Lineage,
  command: string | readonly string[],
  env: object = {},
  options: object = {},
): Lineage {
  const words = typeof command === "string" ? (command.match(/\S+/g) ?? []) : command;
  const isValid =
    Array.isArray(words) && words.length > 0 && words.every((it) => typeof it === "string");
  call.require(isValid, "Expected a command, as a string or an array of strings", command);
  checkOptions(call, options, "ignoreExitCode", true);
  const given = { ...(env instanceof Map ? Object.fromEntries(env) : env), ...options };
  const { ignoreExitCode = false, ...variables } = given as PipeOptions;
  call.flag("ignoreExitCode", ignoreExitCode);
  const step = steps.flow("pipe", [...words], variables, ignoreExitCode);
  return call.narrow(parent, [step], { className: "PipedRDD" });
}

function checkOptions(call: Call, options: unknown, name: string, example: unknown): void {
  const areKnown = options instanceof Object && Object.keys(options).every((key) => key === name);
  call.require(areKnown, `The options must be such as { ${name}: ${example} }`, options);
}
