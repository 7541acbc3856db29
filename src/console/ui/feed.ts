import type { StatusStore } from "../../events/status-store.ts";
import type { StageStatus } from "../../events/status.ts";
import { reportJob, reportRdds, reportStage, reportSummary } from "../report/snapshot.ts";
import type { ReportUpdate, StageUpdate } from "../report/updates.ts";

interface SentStage {
  readonly latest: StageStatus;
  readonly state: StageStatus["state"];
  readonly resumed: StageStatus["resumed"];
  /** How many task attempts had ended, and how many of those the store still had. */
  readonly ended: number;
  readonly kept: number;
}

const FIELDS = ["latest", "state", "resumed", "ended", "kept"] as const;

/** Remembers what one page has been sent, so that an update costs what has changed. */
export class Feed {
  /** For each job, whether it was still running. */
  private jobs = new Map<number, boolean>();
  private stages = new Map<number, SentStage>();
  private hasSent = false;

  constructor(private readonly status: StatusStore) {}

  next(now: number): ReportUpdate {
    const { status, jobs: sentJobs, stages: sentStages, hasSent } = this;
    const lastTime = status.application!.endTime ?? now;
    this.hasSent = true;
    this.jobs = new Map(status.jobs().map(({ jobId, state }) => [jobId, state === "running"]));
    this.stages = new Map();

    const stages: StageUpdate[] = [];
    const withNewRdds: StageStatus[] = [];
    for (const attempts of status.attemptsByStage()) {
      const present = sentStageOf(attempts);
      const { latest, ended, kept } = present;
      const sent = sentStages.get(latest.info.stageId);
      this.stages.set(latest.info.stageId, present);
      const isSame = sent && FIELDS.every((field) => sent[field] === present[field]);
      const isAtRest = attempts.every(({ runningTasks }) => runningTasks.size === 0);
      if (isSame && isAtRest) continue;
      if (sent === undefined) withNewRdds.push(latest);
      // A late task of an earlier attempt does not come last, so such a stage is sent whole.
      const known = sent && attempts.length === 1 ? Math.max(0, kept - (ended - sent.ended)) : 0;
      stages.push({ ...reportStage(attempts, lastTime, known), keptTasks: known });
    }
    const jobs = status.jobs().filter(({ jobId }) => sentJobs.get(jobId) !== false);
    return {
      ...reportSummary(status, lastTime),
      isLive: true,
      isWhole: !hasSent,
      jobs: jobs.map((job) => reportJob(job, status)),
      stages,
      rdds: reportRdds(withNewRdds),
      droppedJobIds: [...sentJobs.keys()].filter((id) => !this.jobs.has(id)),
      droppedStageIds: [...sentStages.keys()].filter((id) => !this.stages.has(id)),
    };
  }
}

function sentStageOf(attempts: readonly StageStatus[]): SentStage {
  const latest = attempts.at(-1)!;
  let [ended, kept] = [0, 0];
  for (const { finishedTasks, failedTasks, killedTasks, endedTasks } of attempts) {
    ended += finishedTasks + failedTasks + killedTasks;
    kept += endedTasks.length;
  }
  return { latest, state: latest.state, resumed: latest.resumed, ended, kept };
}
