import type { StatusStore } from "../../events/status-store.ts";
import type { JobStatus, StageState, StageStatus } from "../../events/status.ts";
import { stateInJob } from "../../events/totals.ts";

/** The deepest indentation in a chain of stages. */
const DEEPEST_INDENT = 4;

/** Which stages stay when there is no room for all. */
const INTEREST: Record<StageState, number> = {
  active: 0,
  failed: 0,
  cancelled: 0,
  complete: 1,
  pending: 1,
  unreached: 2,
  skipped: 2,
  reused: 2,
};

export interface TreeRow {
  readonly stage: StageStatus;
  readonly state: StageState;
  /** The tree lines before the stage, such as `│ └─`. */
  readonly guide: string;
}

export interface StageTree {
  readonly job: JobStatus;
  readonly rows: readonly TreeRow[];
  /** The state of each stage for which there was no room. */
  readonly hidden: readonly StageState[];
}

/** A job's stages in at most `room` rows: the result stage, and under each those that feed it. */
export function stageTree(status: StatusStore, job: JobStatus, room: number): StageTree {
  const stages = job.stageIds.flatMap((stageId) => status.stage(stageId) ?? []);
  const states = statesIn(job, stages);
  // One row is reserved for the count of hidden stages.
  const count = stages.length > room ? Math.max(1, room - 1) : room;
  const shown = new Set(byInterest(stages, states).slice(0, count));
  const feeders = feedersAmong(shown, stages);

  const rows: TreeRow[] = [];
  const toVisit = (feeders.get(undefined) ?? []).map((stage) => ({ stage, guide: "" })).reverse();
  for (let next = toVisit.pop(); next; next = toVisit.pop()) {
    const { stage, guide } = next;
    rows.push({ stage, guide, state: states.get(stage)! });
    const indent = guide.replace("├─", "│ ").replace("└─", "  ");
    const isDeep = indent.length >= 2 * DEEPEST_INDENT;
    const branches = (feeders.get(stage) ?? []).map((feeder, index, all) => ({
      stage: feeder,
      guide: isDeep ? indent : indent + (index === all.length - 1 ? "└─" : "├─"),
    }));
    toVisit.push(...branches.reverse());
  }
  const hidden = stages.filter((stage) => !shown.has(stage)).map((stage) => states.get(stage)!);
  return { job, rows, hidden };
}

type States = ReadonlyMap<StageStatus, StageState>;

/**
 * The store learns that a stage is skipped only when its child starts. But the scheduler starts all
 * that it can at once, so a stage that has not started and waits for nothing is not needed.
 */
function statesIn(job: JobStatus, stages: readonly StageStatus[]): States {
  const isUnderWay = stages.some(({ state }) => state === "active");
  const awaited = new Set<number>();
  const states = new Map<StageStatus, StageState>();
  for (const stage of stages.toSorted((a, b) => a.info.stageId - b.info.stageId)) {
    const state = stateInJob(stage, job);
    const isAwaited =
      ["active", "failed", "cancelled"].includes(state) ||
      stage.info.parentIds.some((id) => awaited.has(id));
    if (isAwaited) awaited.add(stage.info.stageId);
    states.set(stage, state === "pending" && isUnderWay && !isAwaited ? "skipped" : state);
  }
  return states;
}

/** Running and failed stages first. Then those next to them or, once the job is over, the slowest. */
function byInterest(stages: readonly StageStatus[], states: States): StageStatus[] {
  const focus = stages.find(({ state }) => state === "active")?.info.stageId;
  const rank = ({ info, workedTime }: StageStatus): number =>
    focus === undefined ? -workedTime : Math.abs(info.stageId - focus);
  return stages.toSorted(
    (a, b) =>
      INTEREST[states.get(a)!] - INTEREST[states.get(b)!] ||
      rank(a) - rank(b) ||
      b.info.stageId - a.info.stageId,
  );
}

/** Puts each shown stage under its nearest shown descendant, or under undefined. */
function feedersAmong(
  shown: ReadonlySet<StageStatus>,
  stages: readonly StageStatus[],
): Map<StageStatus | undefined, StageStatus[]> {
  const feeders = new Map<StageStatus | undefined, StageStatus[]>();
  const consumers = new Map<number, StageStatus | undefined>();
  // A stage is created after its parents, so this order visits children before their parents.
  for (const stage of stages.toSorted((a, b) => b.info.stageId - a.info.stageId)) {
    const consumer = consumers.get(stage.info.stageId);
    if (shown.has(stage)) feeders.set(consumer, [stage, ...(feeders.get(consumer) ?? [])]);
    for (const id of stage.info.parentIds) consumers.set(id, shown.has(stage) ? stage : consumer);
  }
  return feeders;
}
