import type { StageDescription } from "../executor/task.ts";
import type { Plan, PlanNode, ShufflePlan } from "../plan/plan.ts";

/** A local executor gets a stage's nodes only as its tasks need them. */
export type GrowingStage = StageDescription & { readonly nodes: Map<number, PlanNode> };

export function describeStage(
  { classes, sideFolders }: Plan,
  shuffle: ShufflePlan | undefined,
  callSite: string,
): GrowingStage {
  const modules = [...classes.modules, ...(shuffle?.code?.modules ?? [])];
  return { nodes: new Map(), shuffle, classes, modules, callSite, sideFolders };
}

/** Adds nodes to a stage, with the modules that their functions import. */
export function withNodes(stage: GrowingStage, added: readonly PlanNode[]): GrowingStage {
  for (const node of added) stage.nodes.set(node.id, node);
  const modules = added.flatMap(({ code }) => code?.modules ?? []);
  if (modules.length === 0) return stage;
  return { ...stage, modules: [...new Set([...stage.modules, ...modules])] };
}

/** Each task brings its own split, and only the driver needs the list of RDDs. */
export function nodeForExecutor(node: PlanNode): PlanNode {
  return { ...node, splits: undefined, rdds: [] };
}
