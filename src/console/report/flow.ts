/** Which RDDs each stage of a job really computes, and which shuffles it really reads. */
import type { ReportRdd, ReportStage } from "./report-data.ts";

/** A shuffle with this many readers, as in a loop, would draw a line past every one of them. */
const MANY_READERS = 3;

export interface StageFlow {
  readonly stage: ReportStage;
  /** Without those behind a cache that it reads. */
  readonly rdds: readonly ReportRdd[];
  /** The stages from which an arrow leads to it. */
  readonly fedBy: number[];
  /** Further stages whose shuffles it reads. Other arrows already lead from them to it. */
  readonly alsoFedBy: number[];
}

/** `stages` has parents before their children. */
export function flowsOf(
  stages: readonly ReportStage[],
  rddsOf: (stage: ReportStage) => readonly ReportRdd[],
): StageFlow[] {
  const byId = new Map(stages.map((stage) => [stage.stageId, stage]));
  const ancestors = new Map<number, Set<number>>();
  const flows = stages.map((stage): StageFlow => {
    const parentIds = [...new Set(stage.parentIds)].filter((id) => byId.has(id));
    const before = new Set(parentIds.flatMap((id) => [id, ...(ancestors.get(id) ?? [])]));
    ancestors.set(stage.stageId, before);
    // A stage that has not begun will find in the cache what its ancestors put there.
    const toCome = stage.submissionTime === undefined ? [...before] : [];
    const filled = toCome.flatMap((id) => byId.get(id)!.persistedRddIds);
    const hits = new Set([...stage.cacheHitRddIds, ...filled]);

    const all = rddsOf(stage);
    const needed = new Set(all.map(({ id }) => id));
    const hidden = new Set(all.flatMap((rdd) => rdd.parentIds));
    // From the stage's own RDD backwards, so that each RDD comes before its parents.
    for (const rdd of all.toReversed()) {
      if (hidden.has(rdd.id)) needed.delete(rdd.id);
      else if (!hits.has(rdd.id)) for (const id of rdd.parentIds) hidden.delete(id);
    }
    const fedBy = parentIds.filter((id) => !hidden.has(byId.get(id)!.rddIds.at(-1)!));
    return { stage, rdds: all.filter(({ id }) => needed.has(id)), fedBy, alsoFedBy: [] };
  });

  for (const { stageId } of stages) {
    const readers = flows.filter(({ fedBy }) => fedBy.includes(stageId));
    // A skipped stage keeps one arrow, to show whose cache it once filled.
    if (readers.length === 0) {
      flows.find(({ stage }) => stage.parentIds.includes(stageId))?.fedBy.push(stageId);
    }
    if (readers.length < MANY_READERS) continue;
    for (const { stage, fedBy, alsoFedBy } of readers) {
      if (!readers.some((other) => ancestors.get(stage.stageId)!.has(other.stage.stageId)))
        continue;
      alsoFedBy.push(...fedBy.splice(fedBy.indexOf(stageId), 1));
    }
  }
  return flows;
}
