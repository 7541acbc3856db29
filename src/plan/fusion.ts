import type { Root } from "../closure/capture/capturer.ts";
import type { Dependency, Lineage, MeasuredStep, Operation } from "./lineage.ts";

/** A run of RDDs that is computed as one pipeline. */
export interface Segment {
  /** Every RDD in it, the last one first. */
  readonly members: readonly Lineage[];
  /** The RDD that makes its first records. */
  readonly first: Lineage;
  readonly head: Extract<Operation, { kind: "head" }>;
  readonly dependencies: readonly Dependency[];
  readonly steps: readonly (MeasuredStep & { readonly callSite: string })[];
}

type IsStored = (lineage: Lineage) => boolean;

const CONCAT: Segment["head"] = { kind: "head", head: { kind: "concat" } };

/** Fuses `last` with its ancestors, up to a shuffle, a source, a cache or several parents. */
export function segmentEndingAt(last: Lineage, isStored: IsStored): Segment {
  const members = [last];
  let first = last;
  while (first.operation.kind === "steps" && !isStored(first.parents[0])) {
    members.push((first = first.parents[0]));
  }
  const steps = members
    .toReversed()
    .flatMap(({ steps, call }) => steps.map((step) => ({ ...step, callSite: call.site })));
  const { operation } = first;
  const dependencies =
    operation.kind === "union" ? flattenUnion(first, members, isStored) : first.dependencies;
  const head = operation.kind === "head" ? operation : CONCAT;
  return { members, first, steps, dependencies, head };
}

/** The arguments of the head, and then those of each step. */
export function argumentsOf({
  head,
  first,
  steps,
}: Segment): (Root & { value: readonly unknown[] })[] {
  return [
    { value: head.args ?? [], callSite: first.call.site },
    ...steps.map(({ args, callSite }) => ({ value: args, callSite })),
  ];
}

/** Unions made in a loop nest thousands deep, and each task would have to walk through them all. */
function flattenUnion(union: Lineage, members: Lineage[], isStored: IsStored): Dependency[] {
  const dependencies: Dependency[] = [];
  const inlined = new Set<Lineage>();
  const stack = union.parents.reverse();
  let start = 0;
  for (let parent; (parent = stack.pop());) {
    if (parent.operation.kind === "union" && !isStored(parent)) {
      inlined.add(parent);
      for (const grandparent of parent.parents.reverse()) stack.push(grandparent);
      continue;
    }
    const mapping = { kind: "range", start, length: parent.numPartitions } as const;
    dependencies.push({ kind: "narrow", parent, mapping: () => mapping });
    start += mapping.length;
  }
  for (const member of inlined) members.push(member);
  return dependencies;
}
