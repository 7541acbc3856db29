import { Box, Text } from "ink";
import type { ReactElement } from "react";
import type { DriverFailure } from "../../events/events.ts";
import type { StatusStore } from "../../events/status-store.ts";
import type { JobStatus } from "../../events/status.ts";
import { totalsOf } from "../../events/totals.ts";
import { counted, duration } from "../quantities.ts";
import { columnsFor, JobView, type Frame } from "./job-view.tsx";
import { countFacts, paint, Rows, sideBySide, totalFacts } from "./parts.tsx";
import { stageTree } from "./stage-tree.ts";

const MOST_JOBS = 3;
const STAGE_ROWS = 8;

const SIGNS: Record<JobStatus["state"], string> = {
  succeeded: paint.green("✓"),
  failed: paint.red("✗"),
  cancelled: paint.yellow("■"),
  running: paint.yellow("■"),
};

/** What stays on the screen: the jobs that failed or took longest, and the totals of all. */
export function SummaryView(props: { status: StatusStore; frame: Frame }): ReactElement {
  const { status, frame } = props;
  const jobs = status.jobs();
  const endOf = (job: JobStatus): number => job.completionTime ?? frame.now;
  const timeOf = (job: JobStatus): number => endOf(job) - job.submissionTime;
  const isWell = (job: JobStatus): number => Number(job.state === "succeeded");
  const shown = jobs
    .toSorted((a, b) => isWell(a) - isWell(b) || timeOf(b) - timeOf(a))
    .slice(0, MOST_JOBS)
    .sort((a, b) => a.jobId - b.jobId);

  const totals = totalsOf(status.stages());
  const elapsed = Math.max(...jobs.map(endOf)) - jobs[0].submissionTime;
  const { forgotten } = status;
  const facts = [
    `${outcome(jobs, status.application?.failure)} in ${paint.bold(duration(elapsed))}`,
    counted(totals.finishedTasks, "task"),
    ...totalFacts(totals),
  ];
  const counts = countFacts(totals, status.accumulators());
  const trees = shown.map((job) => stageTree(status, job, STAGE_ROWS));
  const columns = columnsFor(trees, frame.width);
  return (
    <Box flexDirection="column" rowGap={shown.length > 1 ? 1 : 0}>
      {trees.map((tree) => (
        <JobView key={tree.job.jobId} {...{ tree, columns, frame }} sign={SIGNS[tree.job.state]} />
      ))}
      {jobs.length > shown.length && (
        <Text>{paint.dim(`… ${counted(jobs.length - shown.length, "more job")}`)}</Text>
      )}
      <Rows rows={[facts, counts].flatMap((it) => sideBySide(it, frame.width))} />
      {forgotten.jobs + forgotten.stages > 0 && (
        <Text>{paint.dim("These totals leave out the earliest part of this long run.")}</Text>
      )}
    </Box>
  );
}

function outcome(jobs: readonly JobStatus[], failure: DriverFailure | undefined): string {
  const failed = jobs.filter(({ state }) => state === "failed").length;
  const stopped = jobs.filter(({ state }) => state === "running" || state === "cancelled").length;
  const all = counted(jobs.length, "job");
  const some = (count: number): string => (count === jobs.length ? all : `${count} of ${all}`);
  if (failed > 0) return paint.red(`${some(failed)} failed`);
  if (failure?.error !== undefined) return paint.red(`${all} ran, and the driver failed`);
  return stopped > 0 ? paint.yellow(`${some(stopped)} stopped`) : paint.green(`${all} done`);
}
