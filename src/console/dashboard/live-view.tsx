import { Box, Text } from "ink";
import type { ReactElement } from "react";
import type { StatusStore } from "../../events/status-store.ts";
import type { ExecutorStatus, StageStatus } from "../../events/status.ts";
import { recordsRead, sizesOf, totalsOf } from "../../events/totals.ts";
import { bytes, counted, duration, roughly, timeLeft } from "../quantities.ts";
import { columnsFor, JobView, WIDTH_FOR_RATES, type Columns, type Frame } from "./job-view.tsx";
import {
  bar,
  countFacts,
  oneLine,
  paint,
  Row,
  Rows,
  sideBySide,
  totalFacts,
  type Cell,
} from "./parts.tsx";
import { stageTree } from "./stage-tree.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const SPINNER_STEP_MS = 200;

const MOST_JOBS = 3;

interface LiveProps {
  readonly status: StatusStore;
  readonly frame: Frame;
  /** The most rows that the view may use. */
  readonly height: number;
}

/** The running jobs, what each executor is doing, and the totals so far. */
export function LiveView({ status, frame, height }: LiveProps): ReactElement {
  const active = status.activeJobs();
  const stageIds = new Set(active.flatMap((job) => job.stageIds));
  const stages = status.stages().filter(({ info }) => stageIds.has(info.stageId));
  const executors = status.executors().filter(({ removeTime }) => removeTime === undefined);
  const totals = totalsOf(stages);
  const left = Math.max(
    ...status.activeStages().flatMap((it) => frame.throughput.of(it, frame.now).timeLeft ?? []),
  );
  const facts = [
    paint.bold(duration(frame.now - (active[0]?.submissionTime ?? frame.now))),
    ...(left > 0 ? [`${paint.dim("stage:")} ${timeLeft(left)}`] : []),
    ...(active.length > 1 ? [`${active.length} jobs`] : []),
    ...(frame.width < WIDTH_FOR_RATES ? rateFacts(status, frame) : []),
    ...totalFacts(totals),
  ];
  const footer = [
    ...sideBySide(facts, frame.width).slice(0, 3),
    ...sideBySide(countFacts(totals, status.accumulators()), frame.width).slice(0, height >> 2),
    ...latestFailure(stages),
  ];

  // Blank rows and executors are dropped first, so that a short terminal still shows the stages.
  const gap = height >= 12 ? 1 : 0;
  const body = height - footer.length - 2 * gap;
  const executorRows = Math.min(executors.length, Math.max(0, Math.floor((body - 2) / 2)));
  const jobs = active.slice(0, Math.max(1, Math.min(MOST_JOBS, (body - executorRows) >> 2)));
  const stageRows = Math.max(1, Math.floor((body - executorRows) / jobs.length) - 1);

  const sign = paint.cyan(SPINNER[Math.floor(frame.now / SPINNER_STEP_MS) % SPINNER.length]);
  const trees = jobs.map((job) => stageTree(status, job, stageRows));
  const columns = columnsFor(trees, frame.width);
  return (
    <Box flexDirection="column" rowGap={gap}>
      <Box flexDirection="column">
        {trees.map((tree) => (
          <JobView key={tree.job.jobId} tree={tree} columns={columns} frame={frame} sign={sign} />
        ))}
      </Box>
      {executorRows > 0 && executorList(executors, executorRows, columns, frame.now)}
      <Rows rows={footer} />
    </Box>
  );
}

function rateFacts(status: StatusStore, { throughput, now }: Frame): string[] {
  const rates = status.activeStages().map((stage) => throughput.of(stage, now));
  return [
    `${roughly(rates.reduce((sum, rate) => sum + rate.records, 0))} ${paint.dim("rec/s")}`,
    `${bytes(rates.reduce((sum, rate) => sum + rate.bytes, 0))}${paint.dim("/s")}`,
  ];
}

function latestFailure(stages: readonly StageStatus[]): string[] {
  const task = stages
    .findLast(({ failedTasks }) => failedTasks > 0)
    ?.endedTasks.findLast(
      ({ reason }) => reason?.kind !== "Success" && reason?.kind !== "TaskKilled",
    );
  if (!task?.reason || task.reason.kind === "Success") return [];
  const place = `stage ${task.stageId}, task ${task.info.partitionId}`;
  return [paint.yellow(`↻ ${place}: ${oneLine(task.reason.description)}`)];
}

function executorList(
  executors: readonly ExecutorStatus[],
  rows: number,
  columns: Columns,
  now: number,
): ReactElement {
  const shown = executors.slice(0, executors.length > rows ? rows - 1 : rows);
  const others = executors.slice(shown.length);
  const busy = others.filter(({ runningTasks }) => runningTasks.size > 0).length;
  const idWidth = Math.max(0, ...shown.map(({ executorId }) => executorId.length));
  const rest = counted(others.length, shown.length > 0 ? "more executor" : "executor");
  return (
    <Box flexDirection="column">
      {shown.map((executor) => executorRow(executor, idWidth, columns, now))}
      {others.length > 0 && <Text wrap="truncate">{paint.dim(`… ${rest}, ${busy} busy`)}</Text>}
    </Box>
  );
}

function executorRow(
  executor: ExecutorStatus,
  idWidth: number,
  columns: Columns,
  now: number,
): ReactElement {
  const { executorId, runningTasks } = executor;
  const name = `${paint.dim("Executor")} ${oneLine(executorId).padEnd(idWidth)}`;
  const [task, ...others] = runningTasks.values();
  if (!task) return <Row key={executorId} label={`${name}  ${paint.dim("idle")}`} cells={[]} />;

  const { partitionId, attemptNumber, launchTime } = task.info;
  const records = task.metrics.recordsDone ?? recordsRead(sizesOf(task.metrics));
  const [time, ...figures] = columns.figures;
  const doing = [
    `stage ${task.stageId}, task ${partitionId}`,
    attemptNumber > 0 ? paint.yellow(` ↻${attemptNumber}`) : "",
    others.length > 0 ? paint.dim(` +${others.length}`) : "",
  ];
  const percent = task.fraction === undefined ? "" : `${Math.floor(task.fraction * 100)}%`;
  const cells: Cell[] = [
    [bar(task.fraction ?? 0, columns.bar, paint.cyan), columns.bar && columns.bar + 1],
    [percent, columns.tasks],
    [duration(now - launchTime), time?.width ?? 0],
  ];
  return (
    <Row key={executorId} label={`${name}  ${doing.join("")}`} cells={cells}>
      {figures.length > 0 && (
        <Box width={figures.reduce((sum, { width }) => sum + width, 0)} paddingLeft={2}>
          <Text wrap="truncate">{records > 0 ? paint.dim(`${roughly(records)} records`) : ""}</Text>
        </Box>
      )}
    </Row>
  );
}
