import { crc32 } from "node:zlib";
import type { Code } from "../closure/format/code.ts";
import type { Lineage, ShuffleDependency } from "./lineage.ts";
import type { Measurement } from "./measurement.ts";
import { markOrderedNodes } from "./order.ts";
import type { CachePlan, Plan, PlanNode, ShufflePlan } from "./plan.ts";
import { parentsFirst } from "./walk.ts";

/**
 * A node or shuffle of a plan, at the moment that an action is called. Its functions have been
 * captured, but their code may still be pending, and its preliminary jobs have not run.
 */
export interface Draft {
  readonly kind: "node" | "shuffle";
  readonly id: number;
  readonly parents: readonly Draft[];
  readonly code: Promise<Code | undefined>;
  /** Settles once its steps are prepared. */
  readonly prepared?: Promise<unknown>;
  readonly preliminaryJobs: readonly PreliminaryJob[];
  /** The stored RDD or the shuffle that it is pinned to. Any other draft serves one action only. */
  readonly owner?: Lineage | ShuffleDependency;
  readonly cache?: CachePlan;
  readonly mayBeAsync?: boolean;
  /** `measured` has the result of each preliminary job. */
  build(code: Code | undefined, measured: readonly unknown[]): PlanNode | ShufflePlan;
  /** The result of `build`, which runs once, so that a pinned draft keeps its measurements. */
  built?: PlanNode | ShufflePlan;
}

/** A job that samples, counts or fills a cache before a draft can be built. */
export interface PreliminaryJob {
  readonly measurement: Measurement<unknown>;
  readonly draft: Draft;
}

export function draftsOf(last: Draft): Draft[] {
  return parentsFirst(last, (draft) => draft.parents);
}

/**
 * Turns drafts into a plan. It waits for all code first, so that no job runs if a function cannot
 * be sent. `run` runs a preliminary job, and gives the one record of each partition.
 */
export async function complete(
  last: Draft,
  run: (job: PreliminaryJob) => Promise<unknown[]>,
): Promise<Omit<Plan, "classes">> {
  const drafts = draftsOf(last);
  const unbuilt = drafts.filter((draft) => !draft.built);
  const codes = [];
  for (const draft of unbuilt) codes.push(await draft.code);
  for (const { prepared } of unbuilt) if (prepared) await prepared;
  for (const [index, draft] of unbuilt.entries()) {
    const measured = [];
    for (const job of draft.preliminaryJobs) {
      const version = job.measurement.mustBeCurrent ? await versionOf(job.draft) : "";
      measured.push(await job.measurement.take(version, () => run(job)));
    }
    draft.built ??= draft.build(codes[index], measured);
  }
  const nodes = new Map<number, PlanNode>();
  const shuffles = new Map<number, ShufflePlan>();
  for (const { kind, id, built } of drafts) {
    if (kind === "node") nodes.set(id, built as PlanNode);
    else shuffles.set(id, built as ShufflePlan);
  }
  markOrderedNodes(nodes, shuffles);
  return { finalNodeId: last.id, nodes, shuffles };
}

/** Changes whenever the records may: with a captured value, or a new shuffle or cache upstream. */
async function versionOf(last: Draft): Promise<string> {
  const parts = [];
  for (const draft of parentsFirst(last, (draft) => (draft.owner ? [] : draft.parents))) {
    // A temporary cache has a new id in each action, as the outside world may answer differently.
    parts.push(draft.cache?.id);
    parts.push(draft.owner ? `${draft.kind} ${draft.id}` : crc32((await draft.code)?.bytes ?? ""));
  }
  return parts.join();
}
