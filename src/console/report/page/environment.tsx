import type { JSX } from "preact";
import type { CachedRddStatus } from "../../../events/status.ts";
import { duration, exactly } from "../../quantities.ts";
import type { ReportExecutor, ReportRdd } from "../report-data.ts";
import type { Run } from "./run.ts";
import { Badge, numberColumn, Size, Table, type Column } from "./widgets.tsx";

/** What belongs to the whole run, and to no one job. */
export function Environment({ run }: { run: Run }): JSX.Element {
  const { application, executors, stages } = run.data;
  // An action's own temporary caches have blocks too.
  const persisted = new Set(stages.flatMap(({ persistedRddIds }) => persistedRddIds));
  const storage = run.data.storage.filter(({ rddId }) => persisted.has(rddId));
  const settings = Object.entries(application.sparkProperties).sort();
  const settingColumns: Column<[string, string]>[] = [
    { title: "Name", cell: ([name]) => <code>{name}</code> },
    { title: "Value", cell: ([, value]) => <code>{value}</code> },
  ];
  return (
    <>
      <Folded
        label="Executors"
        rows={executors}
        columns={executorColumns(run)}
        keyOf={(it) => it.executorId}
      />
      <Folded
        label="Storage"
        rows={storage.sort((a, b) => a.rddId - b.rddId)}
        columns={storageColumns(run)}
        keyOf={(it) => it.rddId}
      />
      <Folded label="Settings" rows={settings} columns={settingColumns} keyOf={([name]) => name} />
    </>
  );
}

export function rddColumns<Row>(rddOf: (row: Row) => ReportRdd): Column<Row>[] {
  const name = ({ className, id, name }: ReportRdd): JSX.Element => (
    <>
      {`${className}[${id}]`}
      {name !== className && <small>{name}</small>}
    </>
  );
  return [
    { title: "RDD", cell: (row) => name(rddOf(row)) },
    { title: "Made by", cell: (row) => <code>{rddOf(row).callSite}</code> },
  ];
}

function executorColumns({ data: { application }, isRunning }: Run): Column<ReportExecutor>[] {
  const since = (time: number): string => `after ${duration(time - application.startTime)}`;
  const doing = ({ runningTasks }: ReportExecutor): string =>
    runningTasks.map((it) => `stage ${it.stageId}, partition ${it.partitionId}`).join("; ") ||
    "idle";
  const last = (it: ReportExecutor): string => {
    if (it.removeTime)
      return `${isRunning ? "ended " : ""}${since(it.removeTime)}: ${it.removeReason}`;
    return isRunning ? doing(it) : "with the run";
  };
  return [
    { title: "Executor", cell: (it) => it.executorId },
    { title: "Started", cell: (it) => since(it.addTime) },
    { title: isRunning ? "Now" : "Ended", cell: last },
    numberColumn("Tasks done", (it) => it.finishedTasks),
    numberColumn("Failed", (it) => it.failedTasks),
  ];
}

function storageColumns({ rdds }: Run): Column<CachedRddStatus>[] {
  const size = (title: string, field: "memSize" | "diskSize"): Column<CachedRddStatus> => ({
    title,
    value: (it) => it[field],
    cell: (it) => (it[field] > 0 ? <Size of={it[field]} /> : "–"),
  });
  return [
    ...rddColumns(({ rddId }: CachedRddStatus) => rdds.get(rddId)!),
    {
      title: "State",
      cell: (it) =>
        it.isReleased ? <Badge kind="skipped" text="unpersisted" /> : <Badge kind="cached" />,
    },
    {
      title: "Partitions",
      value: (it) => it.cachedPartitions,
      cell: (it) =>
        `${exactly(it.cachedPartitions)} of ${exactly(rdds.get(it.rddId)!.numPartitions)}`,
    },
    size("In memory", "memSize"),
    size("On disk", "diskSize"),
  ];
}

function Folded<Row>(
  props: Omit<Parameters<typeof Table<Row>>[0], "pageSize">,
): JSX.Element | null {
  if (props.rows.length === 0) return null;
  return (
    <details class="card">
      <summary>
        {props.label} <span class="muted">{exactly(props.rows.length)}</span>
      </summary>
      <Table {...props} pageSize={50} />
    </details>
  );
}
