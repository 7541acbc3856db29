/** The steps of a pipeline, and typed constructors for them. */
import { types } from "node:util";
import type { OutputSpec } from "../io/output.ts";
import type * as flowFunctions from "../operators/flow-functions.ts";
import type { CallPolicy } from "../operators/map-async/options.ts";
import type * as partitionFunctions from "../operators/partition-functions.ts";
import type * as recordFunctions from "../operators/record-functions.ts";
import type * as summaries from "../operators/summaries.ts";

/** These become lines of one generated loop. */
export type FusedKind =
  | "map"
  | "filter"
  | "flatMap"
  | "mapValues"
  | "flatMapValues"
  | "keyBy"
  | "keys"
  | "values"
  | "withNull"
  | "checkPair";

type RecordFunctions = Omit<typeof recordFunctions, "entryFor">;

export type StepKind =
  /** Calls its first argument or, with `name`, the function that factory builds from the arguments. */
  | { readonly kind: FusedKind; readonly name?: keyof RecordFunctions }
  | { readonly kind: "flow"; readonly name: keyof typeof flowFunctions }
  /** Its arguments are the function and a `CallPolicy`. What is measured for it is a `CallPlan`. */
  | { readonly kind: "mapAsync"; readonly saveTo?: string }
  | { readonly kind: "partition"; readonly name: keyof typeof partitionFunctions }
  | { readonly kind: "summary"; readonly name: keyof typeof summaries }
  /** Its arguments are the function and, if there is one, the zero value. */
  | { readonly kind: "fold" }
  | { readonly kind: "save"; readonly spec: OutputSpec };

/** A step as the lineage holds it, with arguments that are not captured yet. */
export interface LineageStep {
  readonly step: StepKind;
  readonly args: readonly unknown[];
}

type ArgumentsOf<F> = F extends (context: never, ...args: infer Args) => unknown ? Args : never;

/** Makes the constructor of the steps that name a function of one module of `operators`. */
function naming<Module>(kind: "flow" | "partition" | "summary") {
  return <Name extends keyof Module>(name: Name, ...args: ArgumentsOf<Module[Name]>) =>
    ({ step: { kind, name }, args }) as LineageStep;
}

export const steps = {
  fused: (kind: FusedKind, ...args: [f?: unknown]): LineageStep => ({ step: { kind }, args }),
  made<Name extends keyof RecordFunctions>(
    kind: FusedKind,
    name: Name,
    ...args: ArgumentsOf<RecordFunctions[Name]>
  ): LineageStep {
    return { step: { kind, name }, args };
  },
  flow: naming<typeof flowFunctions>("flow"),
  mapAsync(f: unknown, policy: CallPolicy, saveTo?: string): LineageStep {
    return { step: { kind: "mapAsync", saveTo }, args: [f, policy] };
  },
  partition: naming<typeof partitionFunctions>("partition"),
  summary: naming<typeof summaries>("summary"),
  fold: (...args: [f: unknown, zero?: unknown]): LineageStep => ({ step: { kind: "fold" }, args }),
  save: (spec: OutputSpec): LineageStep => ({ step: { kind: "save", spec }, args: [] }),
};

/** Whether the step exists to call an API or a program. */
export function hasEffects({ step, args: [f] }: LineageStep): boolean {
  if (step.kind === "flow") return step.name === "pipe";
  return step.kind === "mapAsync" || (step.kind === "partition" && types.isAsyncFunction(f));
}

export function mayBeAsync(step: StepKind): boolean {
  return step.kind === "flow"
    ? step.name !== "batch"
    : step.kind === "mapAsync" || step.kind === "partition" || step.kind === "save";
}
