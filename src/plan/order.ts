/**
 * Whether a task spills depends on the memory that is free, and a spill changes the order of a
 * keyed operator's results. That must not reach an operator that depends on a record's position:
 * two attempts, two actions or the two sides of a zip would disagree on which record is which.
 */
import type { Head, PlanNode, ShufflePlan } from "./plan.ts";
import type { StepKind } from "./steps.ts";

const KEYED_HEADS: ReadonlySet<Head["kind"]> = new Set(["combine", "group", "join"]);

const POSITIONAL_STEPS: ReadonlySet<Extract<StepKind, { name?: unknown }>["name"]> = new Set([
  "roundRobin",
  "withIndex",
  "withUniqueId",
  "withPosition",
  "drawnBetween",
  "drawnWithReplacement",
  "drawnByKey",
  "chosenByKey",
  "batch",
]);

/** Whether what becomes of a record in this node depends on its position in its partition. */
export function isPositional({ head, steps }: PlanNode): boolean {
  return (
    head.kind === "zip" || steps.some((step) => "name" in step && POSITIONAL_STEPS.has(step.name))
  );
}

/** Sets `keepsOrder` on the keyed nodes whose order matters. `nodes` has parents first. */
export function markOrderedNodes(
  nodes: Map<number, PlanNode>,
  shuffles: ReadonlyMap<number, ShufflePlan>,
): void {
  const beforePositional = new Set<number>();
  // A later job may depend on the positions in a cache, which can be lost and computed again.
  const beforeCache = new Set<number>();
  for (const node of [...nodes.values()].reverse()) {
    const feedsPositional = beforePositional.has(node.id) || isPositional(node);
    const feedsCache = beforeCache.has(node.id) || node.cache?.isCheckpoint === false;
    for (const input of node.inputs) {
      if (input.kind === "published") continue;
      const parent = input.kind === "narrow" ? input.nodeId : shuffles.get(input.shuffleId)!.nodeId;
      if (feedsPositional) beforePositional.add(parent);
      if (feedsCache && input.kind === "narrow") beforeCache.add(parent);
    }
    if ((feedsPositional || feedsCache) && KEYED_HEADS.has(node.head.kind)) {
      nodes.set(node.id, { ...node, keepsOrder: true });
    }
  }
}
