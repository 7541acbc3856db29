import type * as CliProgress from "cli-progress";
import { createRequire } from "node:module";
import { rate, roughly, timeLeft } from "./quantities.ts";

export interface StageProgress {
  readonly stageId: number;
  readonly finished: number;
  readonly running: number;
  readonly total: number;
  /** From 0 to 1. It counts what running tasks have read too, so the bar moves within long ones. */
  readonly fraction: number;
  readonly records?: number;
  readonly recordsPerSecond?: number;
  readonly timeLeft?: number;
}

const MOST_STAGES = 3;

/** The figures keep their room as they change, so that the bar does not twitch. */
const FIGURES_WIDTH = " 1.23M records, 345K/s, 12m 34s left".length;
const LEAST_BAR_WIDTH = 30;

/** Such as `[Stage 2:===>   (4 + 4) / 10] 1.2M records, 340K/s, 5s left`, at most `width` wide. */
export function stageBarText(stages: readonly StageProgress[], width: number): string {
  const room = width - FIGURES_WIDTH;
  const working = stages.filter(({ running }) => running > 0);
  const sum = (field: "records" | "recordsPerSecond"): number =>
    working.reduce((total, stage) => total + (stage[field] ?? 0), 0);
  if (room < LEAST_BAR_WIDTH || sum("records") === 0) return sparkBars(stages, width);
  const left = Math.max(...working.map((stage) => stage.timeLeft ?? NaN));
  const figures = [
    `${roughly(sum("records"))} ${sum("records") === 1 ? "record" : "records"}`,
    rate(sum("recordsPerSecond")),
    ...(Number.isFinite(left) ? [timeLeft(left)] : []),
  ];
  return `${sparkBars(working, room)} ${figures.join(", ")}`.padEnd(width).slice(0, width);
}

/** Spark's progress line. */
function sparkBars(stages: readonly StageProgress[], width: number): string {
  const shown = stages.slice(0, MOST_STAGES).map((stage) => ({
    head: `[Stage ${stage.stageId}:`,
    tail: `(${stage.finished} + ${stage.running}) / ${stage.total}]`,
    fraction: stage.fraction,
  }));
  const barWidth = ({ head, tail }: (typeof shown)[number]): number =>
    Math.floor(width / shown.length) - head.length - tail.length;
  // A stage is left out if there would be no room for the bars.
  while (shown.length > 1 && shown.some((stage) => barWidth(stage) <= 0)) shown.pop();
  const segments = shown.map((it) => it.head + bar(it.fraction, barWidth(it)) + it.tail);
  return segments.join("").slice(0, width);
}

function bar(fraction: number, width: number): string {
  if (width <= 0) return "";
  // Loaded here, since a short job never shows a bar.
  const { Format } = createRequire(import.meta.url)("cli-progress") as typeof CliProgress;
  const [barCompleteString, barIncompleteString] = ["=".repeat(width), " ".repeat(width)];
  const options = { barsize: width, barCompleteString, barGlue: ">", barIncompleteString };
  // Spark rounds down where cli-progress rounds to the nearest, and its arrow takes up a column.
  return Format.BarFormat(Math.floor(fraction * width) / width, options).slice(0, width);
}
