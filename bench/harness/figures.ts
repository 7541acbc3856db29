// The statistics of a set of runs, and how they are written.
import type { Measurement } from "./measure.ts";
import type { Entry } from "./race.ts";

export const NONE = "–";
export const MEBIBYTE = 2 ** 20;

/** What a table can say about an entry. A figure that was not measured is NaN. */
export interface Figures {
  readonly whole: number;
  readonly fastest: number;
  readonly slowest: number;
  readonly job: number;
  /** The median of the runs' peaks for all processes together. */
  readonly memory: number;
  /** The worst peak of one process in any run. */
  readonly largestProcess: number;
}

export function figuresOf(entry: Entry | undefined): Figures {
  const runs = entry === undefined || entry.fault ? [] : entry.runs;
  const sorted = (figure: (run: Measurement) => number | undefined): number[] =>
    runs.length === 0 ? [NaN] : runs.map((run) => figure(run) || NaN).sort((a, b) => a - b);
  const whole = sorted((run) => run.wholeSeconds);
  return {
    whole: median(whole),
    fastest: whole[0],
    slowest: Math.max(...whole),
    job: median(sorted((run) => run.jobSeconds)),
    memory: median(sorted((run) => run.memory?.together)),
    largestProcess: Math.max(...sorted((run) => run.memory?.largest)),
  };
}

function median(sorted: readonly number[]): number {
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function geometricMean(values: readonly number[]): number {
  return values.reduce((product, value) => product * value, 1) ** (1 / values.length);
}

export function seconds(value: number): string {
  return Number.isNaN(value) ? NONE : value.toFixed(value < 10 ? 2 : 1);
}

export function times(ratio: number): string {
  return Number.isNaN(ratio) ? NONE : `${ratio.toFixed(ratio < 2 ? 2 : 1)}×`;
}

export function mebibytes(bytes: number): string {
  return Number.isNaN(bytes) ? NONE : Math.round(bytes / MEBIBYTE).toLocaleString("en-US");
}

/** Such as `4.41 (4.30–4.62)`: the median, then the fastest and the slowest run. */
export function wholeWithSpread(entry: Entry | undefined): string {
  if (entry === undefined || entry.fault) return entry?.fault ?? NONE;
  const { whole, fastest, slowest } = figuresOf(entry);
  return (
    seconds(whole) + (entry.runs.length > 1 ? ` (${seconds(fastest)}–${seconds(slowest)})` : "")
  );
}
