import type { JSX } from "preact";
import { counted, duration, exactly } from "../../quantities.ts";
import type { ReportJob, ReportStage } from "../report-data.ts";
import { Dag } from "./dag.tsx";
import { JOB_STATES, linkTo, type Run } from "./run.ts";
import { sizeColumns } from "./size-columns.tsx";
import { Badge, ErrorBox, numberColumn, Panel, Table, type Column } from "./widgets.tsx";

/** Up to this many stages, the graph needs no list beside it. */
const STAGES_WITHOUT_TABLE = 4;
const LONGEST_HEADING = 240;

interface JobProps {
  readonly run: Run;
  readonly job: ReportJob;
}

export function JobPanel({
  run,
  job,
  selected,
}: JobProps & { selected?: ReportStage }): JSX.Element {
  const { jobId, description, failureReason, state } = job;
  const skipped = job.skippedStageIds.length;
  const facts = [
    description && job.name,
    job.group && `group ${job.group}`,
    duration(run.elapsed(job)),
    counted(job.stageIds.length, "stage") + (skipped > 0 ? `, ${exactly(skipped)} skipped` : ""),
  ];
  const name = description ?? job.name;
  const isLong = name.length > LONGEST_HEADING;
  return (
    <Panel
      id="job"
      label={`Job ${jobId}`}
      name={isLong ? `${name.slice(0, LONGEST_HEADING)}…` : name}
      badge={<Badge kind={JOB_STATES[state].kind} text={run.jobWord(job)} />}
    >
      <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
      {isLong && (
        <details>
          <summary>The whole description</summary>
          <p>{name}</p>
        </details>
      )}
      {failureReason !== undefined &&
        (state === "failed" ? <ErrorBox text={failureReason} /> : <p>{failureReason}</p>)}
      {selected && <Dag {...{ run, job, selected }} />}
    </Panel>
  );
}

export function StageTable({ run, job }: JobProps): JSX.Element | null {
  const stages = run.stagesOf(job);
  if (stages.length <= STAGES_WITHOUT_TABLE) return null;
  const skipped = new Set(job.skippedStageIds);
  const ifRun = (stage: ReportStage): ReportStage | undefined =>
    skipped.has(stage.stageId) ? undefined : stage;
  const timeText = (time: number): string => (time > 0 ? duration(time) : "–");
  const columns: Column<ReportStage>[] = [
    {
      title: "Stage",
      cell: ({ stageId }) => (
        <a href={linkTo(job, stageId)} data-reveals="stage">{`Stage ${stageId}`}</a>
      ),
    },
    { title: "Call", cell: ({ name }) => <code>{name}</code> },
    {
      title: "State",
      cell: (it) => <Badge kind={run.stateOf(it, job)} text={run.stageWord(it, job)} />,
    },
    numberColumn("Tasks", ({ numTasks }) => numTasks),
    numberColumn("Time", (stage) => ifRun(stage)?.workingTime ?? 0, timeText),
    ...sizeColumns(stages, (stage) => ifRun(stage)?.totals),
  ];
  return (
    <section class="card">
      <h2>{`The stages of job ${job.jobId}`}</h2>
      <Table
        label="Stages"
        rows={stages}
        columns={columns}
        keyOf={({ stageId }) => stageId}
        pageSize={6}
        sortedBy="Time"
      />
    </section>
  );
}
