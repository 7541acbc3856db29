/** What `--resume` reused, and why the rest had to run. */
import type { JSX } from "preact";
import { counted, exactly } from "../../quantities.ts";
import type { ReportStage } from "../report-data.ts";
import { linkTo, type Run } from "./run.ts";
import { numberColumn, Table, type Column } from "./widgets.tsx";

/** The tasks that one reason made run, and the first stage that it applied to. */
interface Rerun {
  readonly reason: string;
  readonly tasks: number;
  readonly stageId: number;
}

export function Resumption({ run }: { run: Run }): JSX.Element | null {
  const { stages, totals } = run.data;
  if (stages.every(({ resumed }) => resumed === undefined)) return null;
  const byReason = new Map<string, Rerun>();
  for (const { stageId, resumed } of stages) {
    for (const { reason, tasks } of resumed?.reasons ?? []) {
      const earlier = byReason.get(reason) ?? { reason, stageId, tasks: 0 };
      byReason.set(reason, { ...earlier, tasks: earlier.tasks + tasks });
    }
  }
  const reruns = [...byReason.values()];
  const all = reruns.reduce((sum, { tasks }) => sum + tasks, totals.reusedTasks);
  const link = ({ stageId }: Rerun): JSX.Element => {
    const job = run.jobThatRan(stageId);
    return <a href={job && linkTo(job, stageId)} data-reveals="stage">{`Stage ${stageId}`}</a>;
  };
  const columns: Column<Rerun>[] = [
    numberColumn("Tasks", ({ tasks }) => tasks),
    { title: "Not reused, because", cell: ({ reason }) => reason },
    { title: "First in", cell: link },
  ];
  return (
    <section class="card" id="resumption">
      <h2>{`Reused ${exactly(totals.reusedTasks)} of ${counted(all, "task")} from earlier runs`}</h2>
      {reruns.length > 0 && (
        <Table
          label="Not reused"
          rows={reruns}
          columns={columns}
          keyOf={({ reason }) => reason}
          pageSize={5}
        />
      )}
    </section>
  );
}

export function Reuse({ stage: { resumed } }: { stage: ReportStage }): JSX.Element | null {
  if (resumed === undefined) return null;
  const sentences = [
    ...(resumed.reusedTasks > 0 ? [`Reused ${counted(resumed.reusedTasks, "task")}.`] : []),
    ...resumed.reasons.map(
      ({ tasks, reason }) => `${counted(tasks, "task")} had to run: ${reason}.`,
    ),
  ];
  return <p class="muted">{sentences.join(" ")}</p>;
}
