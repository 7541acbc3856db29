import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { recordsRead } from "../../../events/totals.ts";
import { counted, duration, exactly } from "../../quantities.ts";
import { spreadOf } from "../findings.ts";
import { taskTime, tasksOf } from "../report-data.ts";
import type { ReportJob, ReportRdd, ReportStage, ReportTask } from "../report-data.ts";
import { rddColumns } from "./environment.tsx";
import { FindingItem } from "./overview.tsx";
import { Reuse } from "./reuse.tsx";
import { linkTo, type Run } from "./run.ts";
import { FLOWS, sizeColumns } from "./size-columns.tsx";
import { Timeline } from "./timeline.tsx";
import {
  amount,
  Badge,
  callFigures,
  ErrorBox,
  Figures,
  numberColumn,
  Panel,
  Size,
  Table,
} from "./widgets.tsx";
import type { Column, Figure } from "./widgets.tsx";

/** A shorter wait for a core is not worth a tile. */
const LEAST_WAIT_MS = 100;

interface StageProps {
  readonly run: Run;
  readonly job: ReportJob;
  readonly stage: ReportStage;
}

export function StagePanel(props: StageProps): JSX.Element {
  const { run, job, stage } = props;
  const { failureReason } = stage;
  const state = run.stateOf(stage, job);
  const rdds = run.rddsOf(stage);
  const hasRun = run.hasRun(stage, job);
  const culprit = state === "cancelled" && run.stagesOf(job).find((it) => it.state === "failed");
  const cache = ({ id }: ReportRdd): ComponentChildren =>
    stage.persistedRddIds.includes(id) && [
      <Badge kind="cached" />,
      hasRun && (stage.cacheHitRddIds.includes(id) ? " read from the cache" : " computed here"),
    ];
  const columns = [
    ...rddColumns((rdd: ReportRdd) => rdd),
    stage.persistedRddIds.length > 0 && { title: "Cache", cell: cache },
    numberColumn("Partitions", (rdd: ReportRdd) => rdd.numPartitions),
  ];
  return (
    <Panel
      id="stage"
      label={`Stage ${stage.stageId}`}
      name={stage.name}
      badge={<Badge kind={state} text={run.stageWord(stage, job)} />}
    >
      {/* The job's own error, just above, usually quotes it. */}
      {state === "failed" && failureReason && !job.failureReason?.includes(failureReason) && (
        <ErrorBox text={failureReason} />
      )}
      {culprit && (
        <p class="muted">
          It was stopped because of an error in{" "}
          <a
            href={linkTo(job, culprit.stageId)}
            data-reveals="stage"
          >{`stage ${culprit.stageId}`}</a>
          .
        </p>
      )}
      {hasRun && <Reuse stage={stage} />}
      {hasRun ? <Work {...props} /> : <p class="muted">{whyNotRun(props)}</p>}
      {rdds.length > 0 && [
        <h3>RDDs</h3>,
        <Table label="RDDs" rows={rdds} columns={columns} keyOf={({ id }) => id} pageSize={12} />,
      ]}
    </Panel>
  );
}

function whyNotRun({ run, job, stage }: StageProps): ComponentChildren {
  const state = run.stateOf(stage, job);
  if (state === "pending" && run.isRunning) return "It waits for the stages that feed it.";
  if (state === "reused") return "An earlier run left its whole output in the resume folder.";
  if (state !== "skipped") return "Its job ended before it could start.";
  const reason = "It did not have to run: what it leads to was already shuffled or cached.";
  const producer = run.producerOf(stage, job);
  const producerJob = producer && run.jobThatRan(producer.stageId);
  if (!producerJob) return reason;
  const name = `stage ${producer.stageId} of job ${producerJob.jobId}`;
  const link = (
    <a href={linkTo(producerJob, producer.stageId)} data-reveals="stage">
      {name}
    </a>
  );
  return [`${reason} That work was done by `, link, "."];
}

function Work({ run, stage }: StageProps): JSX.Element {
  const { totals, workingTime } = stage;
  const numTasks = stage.numTasks - totals.reusedTasks;
  const tasks = useMemo(() => tasksOf(stage), [stage]);
  const findings = run.findingsOf(stage);
  const times = useMemo(() => {
    const done = tasks.filter(({ outcome }) => outcome === "done");
    return done.length > 1 && spreadOf(done.map(taskTime));
  }, [tasks]);
  const wait = run.elapsed(stage) - workingTime;
  const done =
    totals.finishedTasks < numTasks
      ? `${exactly(totals.finishedTasks)} of ${counted(numTasks, "task")}`
      : counted(totals.finishedTasks, "task");
  const flows = FLOWS.map(({ title, size, records }): Figure | false => {
    if (!records) return totals[size] > 0 && [title, <Size of={totals[size]} />, "to disk"];
    return totals[size] + totals[records] > 0 && amount(title, totals[size], totals[records]);
  });
  const figures: (Figure | false)[] = [
    ["Time", duration(workingTime), `${done} done`],
    wait >= Math.max(LEAST_WAIT_MS, workingTime / 10) && [
      "Waited",
      duration(wait),
      "with no task running",
    ],
    times && ["Typical task", duration(times.typical), `slowest ${duration(times.largest)}`],
    ...flows,
    ...callFigures(totals),
  ];
  return (
    <>
      <Figures items={figures} />
      {findings.length > 0 && (
        <ul class="findings">
          {findings.map((finding) => (
            <FindingItem key={finding.kind} finding={finding} />
          ))}
        </ul>
      )}
      {tasks.length > 0 && [
        <h3>Timeline</h3>,
        <Timeline tasks={tasks} />,
        <h3>Tasks</h3>,
        <TaskTables tasks={tasks} isRunning={run.isRunning} />,
      ]}
    </>
  );
}

function TaskTables({
  tasks,
  isRunning,
}: {
  tasks: readonly ReportTask[];
  isRunning: boolean;
}): JSX.Element {
  const figure = numberColumn<ReportTask>;
  const failures = tasks.filter(({ outcome }) => outcome === "failed");
  const partition = figure("Partition", (task) => task.partitionId, String);
  const attempt = figure("Attempt", (task) => task.attemptNumber + 1, String);
  const executor: Column<ReportTask> = { title: "Executor", cell: (task) => task.executorId };
  const outcome: Column<ReportTask> = {
    title: "Outcome",
    cell: ({ outcome }) => (
      <Badge kind={outcome} text={isRunning && outcome === "unfinished" ? "running" : outcome} />
    ),
  };
  const error: Column<ReportTask> = { title: "Error", cell: (task) => <pre>{task.error}</pre> };
  const columns = [
    partition,
    executor,
    tasks.some((task) => task.outcome !== "done") && outcome,
    figure("Start", (task) => task.start, duration),
    figure("Time", taskTime, duration),
    figure("Records read", recordsRead),
    ...sizeColumns(tasks, (task) => task),
  ];
  const keyOf = (task: ReportTask): string =>
    `${task.partitionId} ${task.attemptNumber} ${task.start}`;
  const label = "Failed attempts";
  return (
    <>
      <Table
        label="Tasks"
        rows={tasks}
        columns={columns}
        keyOf={keyOf}
        pageSize={8}
        sortedBy="Time"
      />
      {failures.length > 0 && [
        <h3>{label}</h3>,
        <Table
          label={label}
          rows={failures}
          columns={[partition, attempt, executor, error]}
          keyOf={keyOf}
          pageSize={4}
        />,
      ]}
    </>
  );
}
