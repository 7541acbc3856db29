import { Box, Text } from "ink";
import type { ReactElement } from "react";
import {
  stageFraction,
  STATE_WORDS,
  workingTime,
  type StageState,
  type StageStatus,
} from "../../events/status.ts";
import { bytes, duration, roughly } from "../quantities.ts";
import { bar, oneLine, paint, Row, type Cell, type Paint } from "./parts.tsx";
import type { StageTree, TreeRow } from "./stage-tree.ts";
import type { Rate, Throughput } from "../throughput.ts";

const MARKS: Record<StageState, { readonly sign: string; readonly colour: Paint }> = {
  pending: { sign: "○", colour: paint.dim },
  active: { sign: "●", colour: paint.cyan },
  complete: { sign: "✓", colour: paint.green },
  failed: { sign: "✗", colour: paint.red },
  cancelled: { sign: "■", colour: paint.yellow },
  skipped: { sign: "◌", colour: paint.dim },
  reused: { sign: "◌", colour: paint.green },
  unreached: { sign: "○", colour: paint.dim },
};

/** The width, time and rates with which a view is drawn. */
export interface Frame {
  readonly width: number;
  readonly now: number;
  readonly throughput: Throughput;
}

interface Figure {
  readonly title: string;
  readonly width: number;
  /** The narrowest frame that shows this column. */
  readonly from: number;
  text(stage: StageStatus, rate: Rate, now: number): string;
}

/** In a narrower frame the rates go under the tree. */
export const WIDTH_FOR_RATES = 76;

/** In a narrower frame the stages are a plain list of numbers. */
const WIDTH_FOR_TREE = 36;

const timeText: Figure["text"] = (stage, _rate, now) => duration(workingTime(stage, now));
const recordRateText: Figure["text"] = (_stage, rate) => unlessZero(rate.records, roughly);
const byteRateText: Figure["text"] = (_stage, rate) => unlessZero(rate.bytes, bytes);
const shuffleText: Figure["text"] = ({ metrics }) =>
  unlessZero(metrics.shuffleWriteMetrics.bytesWritten, bytes);
const spillText: Figure["text"] = ({ metrics }) =>
  unlessZero(metrics.diskBytesSpilled, (count) => paint.yellow(bytes(count)));

const FIGURES: readonly Figure[] = [
  { title: "time", width: 8, from: 52, text: timeText },
  { title: "rec/s", width: 7, from: WIDTH_FOR_RATES, text: recordRateText },
  { title: "bytes/s", width: 9, from: WIDTH_FOR_RATES, text: byteRateText },
  { title: "shuffle", width: 9, from: 96, text: shuffleText },
  { title: "spill", width: 9, from: 108, text: spillText },
];

/** The widths of the columns, which all rows of a view share. */
export interface Columns {
  readonly bar: number;
  readonly tasks: number;
  readonly figures: readonly Figure[];
}

interface JobProps {
  readonly tree: StageTree;
  readonly columns: Columns;
  readonly frame: Frame;
  /** Shown before the job's name: a spinner, or a sign for how the job ended. */
  readonly sign: string;
}

/** A job's name, and under it its stages with a bar each. */
export function JobView({ tree, columns, frame, sign }: JobProps): ReactElement {
  const { job, rows, hidden } = tree;
  const label = `${sign} ${paint.bold(`Job ${job.jobId}`)} ${oneLine(job.description ?? job.name)}`;
  const titles = columns.figures.map(({ title, width }): Cell => [paint.dim(title), width]);
  return (
    <Box flexDirection="column">
      <Row label={label} cells={[[paint.dim("tasks"), columns.tasks], ...titles]} />
      {rows.map((row) => stageRow(row, columns, frame))}
      {hidden.length > 0 && <Text wrap="truncate">{hiddenText(hidden)}</Text>}
    </Box>
  );
}

export function columnsFor(trees: readonly StageTree[], width: number): Columns {
  const rows = trees.flatMap((tree) => tree.rows);
  const mostTasks = Math.max(0, ...rows.map(({ stage }) => stage.info.numTasks));
  const tasks = Math.max(7, 2 * String(mostTasks).length + 3);
  const figures = FIGURES.filter(({ from }) => width >= from);
  const free = figures.reduce((left, figure) => left - figure.width, width - tasks);
  return { tasks, figures, bar: free < 20 ? 0 : Math.min(30, Math.floor(free * 0.27)) };
}

function stageRow(row: TreeRow, columns: Columns, frame: Frame): ReactElement {
  const { stage, state } = row;
  const { sign, colour } = MARKS[state];
  const hasRun = !["pending", "skipped", "reused", "unreached"].includes(state);
  const attempt = stage.info.attemptNumber > 0 ? paint.yellow(` ↻${stage.info.attemptNumber}`) : "";
  const [guide, word] = frame.width < WIDTH_FOR_TREE ? ["", ""] : [row.guide, "Stage "];
  const label = `${word}${stage.info.stageId}${attempt} ${shortName(stage.info.name)}`;
  const progress =
    hasRun || state === "pending"
      ? bar(hasRun ? stageFraction(stage) : 0, columns.bar, colour)
      : paint.dim(STATE_WORDS[state].padEnd(columns.bar));
  const tasks = `${stage.finishedTasks}/${stage.info.numTasks}`;
  const rate = frame.throughput.of(stage, frame.now);
  const cells: Cell[] = [
    [progress, columns.bar && columns.bar + 1],
    [
      hasRun ? tasks : paint.dim(state === "skipped" || state === "reused" ? "" : tasks),
      columns.tasks,
    ],
    ...columns.figures.map((it): Cell => [hasRun ? it.text(stage, rate, frame.now) : "", it.width]),
  ];
  const line = `${paint.dim(guide)}${colour(sign)} ${hasRun ? label : paint.dim(label)}`;
  return <Row key={stage.info.stageId} label={line} cells={cells} />;
}

/** `map at job.ts:7` becomes `map job.ts:7`, with the location dimmed. */
function shortName(callSite: string): string {
  return oneLine(callSite).replace(/ at (.*)/, (_, place: string) => ` ${paint.dim(place)}`);
}

function unlessZero(count: number, format: (count: number) => string): string {
  return count > 0 ? format(count) : paint.dim("–");
}

function hiddenText(hidden: readonly StageState[]): string {
  const counts = [...new Set(hidden)].map(
    (state) => `${hidden.filter((other) => other === state).length} ${STATE_WORDS[state]}`,
  );
  return paint.dim(`… ${hidden.length} more: ${counts.join(", ")}`);
}
