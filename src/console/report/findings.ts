import { recordsRead } from "../../events/totals.ts";
import { bytes, counted, duration, roughly } from "../quantities.ts";
import { taskTime, tasksOf, type ReportStage, type ReportTask } from "./report-data.ts";

/** A task is an outlier at this multiple of the typical task, if the difference is also large. */
const SKEW_FACTOR = 3;
const SKEW_LEAST_MS = 1000;
const SKEW_LEAST_RECORDS = 50_000;

const LONGEST_QUOTE = 200;

/** Something about a stage that cost time, in plain words. */
export interface Finding {
  readonly kind: "skew" | "spill" | "retries";
  readonly stageId: number;
  readonly text: string;
  readonly advice: string;
}

type Stage = Pick<ReportStage, "stageId" | "attempts" | "totals" | "tasks" | "runningTasks">;

export function findingsOf(stage: Stage): Finding[] {
  const tasks = tasksOf(stage);
  const found = { skew: skew(tasks), spill: spill(stage, tasks), retries: retries(stage, tasks) };
  return (["skew", "spill", "retries"] as const).flatMap((kind) => {
    const words = found[kind];
    return words ? [{ kind, stageId: stage.stageId, ...words }] : [];
  });
}

type Words = Pick<Finding, "text" | "advice"> | undefined;

/** The largest of two or more values, and the median of the others. */
export function spreadOf(values: readonly number[]): { typical: number; largest: number } {
  const sorted = Float64Array.from(values).sort();
  const last = sorted.length - 1;
  return { typical: (sorted[(last - 1) >> 1] + sorted[last >> 1]) / 2, largest: sorted[last] };
}

function skew(attempts: readonly ReportTask[]): Words {
  const tasks = attempts.filter(({ outcome }) => outcome === "done");
  if (tasks.length < 2) return undefined;
  const slowest = outlier(tasks, taskTime, SKEW_LEAST_MS);
  const worst = slowest ?? outlier(tasks, (task) => task.shuffleReadRecords, SKEW_LEAST_RECORDS);
  if (!worst) return undefined;

  const [records, typicalRecords] = [recordsRead(worst), spreadOf(tasks.map(recordsRead)).typical];
  const [time, typicalTime] = [taskTime(worst), spreadOf(tasks.map(taskTime)).typical];
  const took = `took ${duration(time)} where a typical task took ${duration(typicalTime)}`;
  if (records < 2 * typicalRecords || records === 0) {
    return {
      text: `Partition ${worst.partitionId} ${took}, though it did not read much more.`,
      advice:
        "Some of its records are slow to process, or it waited for something outside. " +
        "More partitions let the other executors share that work.",
    };
  }
  const share = Math.floor((100 * records) / tasks.reduce((sum, t) => sum + recordsRead(t), 0));
  const part =
    share >= 10 ? `, ${share}% of the stage's,` : `, against ${roughly(typicalRecords)},`;
  return {
    text: `Partition ${worst.partitionId} read ${roughly(records)} records${part} and ${took}.`,
    advice:
      worst.shuffleReadRecords > worst.inputRecords
        ? "A few keys probably hold most of the records. Combine before the shuffle, as " +
          "reduceByKey does, or filter out or split those keys."
        : "Its input is larger than the others', as with a big compressed file, which cannot be " +
          "split. Call repartition after reading it.",
  };
}

/** The task with the largest measure, if it stands far above the others. */
function outlier(
  tasks: readonly ReportTask[],
  measure: (task: ReportTask) => number,
  leastGap: number,
): ReportTask | undefined {
  const { typical, largest } = spreadOf(tasks.map(measure));
  const isFarAbove = largest >= Math.max(SKEW_FACTOR * typical, typical + leastGap);
  return isFarAbove ? tasks.find((task) => measure(task) === largest) : undefined;
}

function spill({ totals }: Stage, tasks: readonly ReportTask[]): Words {
  if (totals.spilledBytes === 0) return undefined;
  const count = tasks.filter(({ spilledBytes }) => spilledBytes > 0).length;
  const who = count > 0 ? counted(count, "task") : "Tasks";
  return {
    text: `${who} ran short of memory and spilled ${bytes(totals.spilledBytes)} to disk.`,
    advice: "That costs time, not results. More partitions or --executor-memory would avoid it.",
  };
}

function retries(stage: Stage, tasks: readonly ReportTask[]): Words {
  const retries = stage.totals.retries - (stage.attempts - 1);
  const sentences = [];
  if (retries > 0) {
    const what = retries === 1 ? "A task failed and was" : `Tasks failed ${retries} times and were`;
    sentences.push(`${what} tried again.`);
  }
  if (stage.attempts > 1) {
    sentences.push(`The stage ran ${stage.attempts} times, because shuffle output was lost.`);
  }
  if (sentences.length === 0) return undefined;
  const error = tasks.find(({ outcome }) => outcome === "failed")?.error.split("\n", 1)[0];
  return {
    text: sentences.join(" "),
    advice: error
      ? `The first error was: ${error.slice(0, LONGEST_QUOTE)}`
      : "The list of executors shows whether one of them died.",
  };
}
