/** How a live page is brought up to date: the run sends only what has changed. */
import type { ReportData, ReportJob, ReportStage } from "./report-data.ts";

/** Its jobs, stages and RDDs are the new and the changed ones. The rest is whole. */
export interface ReportUpdate extends ReportData {
  /** The first update of a connection holds everything. */
  readonly isWhole: boolean;
  readonly stages: readonly StageUpdate[];
  readonly droppedJobIds: readonly number[];
  readonly droppedStageIds: readonly number[];
}

export interface StageUpdate extends ReportStage {
  /** How many of the stage's last tasks the page keeps. `tasks` follow them. */
  readonly keptTasks: number;
}

/** `shownJobId` stays, with its stages, also if the run has forgotten it. */
export function applyUpdate(
  data: ReportData,
  update: ReportUpdate,
  shownJobId?: number,
): ReportData {
  const { isWhole, droppedJobIds, droppedStageIds, ...changed } = update;
  if (isWhole) return changed;
  const jobs = new Map<number, ReportJob>(data.jobs.map((job) => [job.jobId, job]));
  const stages = new Map(data.stages.map((stage) => [stage.stageId, stage]));
  const rdds = new Map([...data.rdds, ...changed.rdds].map((rdd) => [rdd.id, rdd]));
  for (const job of changed.jobs) jobs.set(job.jobId, job);
  for (const { keptTasks, ...stage } of changed.stages) {
    const kept = keptTasks > 0 ? stages.get(stage.stageId)!.tasks.slice(-keptTasks) : [];
    stages.set(stage.stageId, { ...stage, tasks: kept.concat(stage.tasks) });
  }

  const shownStageIds = new Set(jobs.get(shownJobId ?? -1)?.stageIds);
  for (const id of droppedJobIds) if (id !== shownJobId) jobs.delete(id);
  for (const id of droppedStageIds) if (!shownStageIds.has(id)) stages.delete(id);
  const keptStages = [...stages.values()];
  const used = droppedStageIds.length > 0 && new Set(keptStages.flatMap(({ rddIds }) => rddIds));
  return {
    ...changed,
    jobs: [...jobs.values()],
    stages: keptStages,
    rdds: [...rdds.values()].filter(({ id }) => !used || used.has(id)),
  };
}
