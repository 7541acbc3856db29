// Each suite's results as Markdown.
import { BASELINE, DUCKDB, SPARK, VONK, WARM_SPARK } from "./contenders.ts";
import {
  figuresOf,
  geometricMean,
  mebibytes,
  NONE,
  seconds,
  times,
  wholeWithSpread,
  type Figures,
} from "./figures.ts";
import type { Race } from "./race.ts";
import { FIRST_RUN, SECOND_RUN, WITHOUT } from "./resume.ts";
import { DELAY_MS, FROM_DISK, FROM_DISTANT_S3, FROM_S3, ONE_BY_ONE } from "./s3.ts";

/** The first `textColumns` are set to the left, and the figures after them to the right. */
function markdown(head: string[], rows: string[][], textColumns = 1): string {
  const widths = head.map((_, column) =>
    Math.max(3, ...[head, ...rows].map((row) => row[column].length)),
  );
  const line = (cells: string[]): string => {
    const padded = cells.map((cell, column) =>
      column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column]),
    );
    return `| ${padded.join(" | ")} |`;
  };
  const rule = widths.map(
    (width, column) => "-".repeat(width - 1) + (column < textColumns ? "-" : ":"),
  );
  return [head, rule, ...rows].map(line).join("\n");
}

function figuresFor({ entries }: Race, label: string): Figures {
  return figuresOf(entries.find((entry) => entry.label === label));
}

/** Every engine's own figures. */
export function enginesTable(races: readonly Race[]): string {
  const rows = races.flatMap(({ workload, entries }) =>
    entries.map((entry, index) => {
      const { job, memory } = figuresOf(entry);
      // A warm JVM's process runs the workload twice, so only its time inside the job compares.
      const [whole, peak] =
        entry.label === WARM_SPARK
          ? [entry.fault ?? NONE, NONE]
          : [wholeWithSpread(entry), mebibytes(memory)];
      return [index === 0 ? workload : "", entry.label, whole, seconds(job), peak];
    }),
  );
  return markdown(
    ["Workload", "Engine", "Whole process, s", "Inside the job, s", "Peak memory, MiB"],
    rows,
    2,
  );
}

/** vonk against Scala Spark, as ratios. */
export function ratiosTable(races: readonly Race[]): string {
  return tableOfRatios("vonk against Scala Spark", races, [
    { peer: SPARK, head: "Faster, whole process", of: ratio("whole", SPARK, VONK) },
    { peer: SPARK, head: "Faster, inside the job", of: ratio("job", SPARK, VONK) },
    { peer: WARM_SPARK, head: "Faster than a warm JVM", of: ratio("job", WARM_SPARK, VONK) },
    { peer: SPARK, head: "Share of Spark's memory", of: ratio("memory", VONK, SPARK) },
  ]);
}

export function duckDbTable(races: readonly Race[]): string {
  return tableOfRatios("vonk against DuckDB", races, [
    { peer: DUCKDB, head: "Times as long, whole process", of: ratio("whole", VONK, DUCKDB) },
    { peer: DUCKDB, head: "Times its memory", of: ratio("memory", VONK, DUCKDB) },
  ]);
}

export function baselineTable(races: readonly Race[]): string {
  return tableOfRatios("vonk against the baseline", races, [
    { peer: BASELINE, head: "Faster, whole process", of: ratio("whole", BASELINE, VONK) },
    { peer: BASELINE, head: "Faster, inside the job", of: ratio("job", BASELINE, VONK) },
    { peer: BASELINE, head: "Share of its memory", of: ratio("memory", VONK, BASELINE) },
  ]);
}

/** Ratios of whole processes. */
export function s3Table(races: readonly Race[]): string {
  const figures = [
    ["wordcount", "Over loopback, against the disk", FROM_S3, FROM_DISK],
    ["wordcount", `With ${DELAY_MS} ms added, against the disk`, FROM_DISTANT_S3, FROM_DISK],
    ["small-objects", `With ${DELAY_MS} ms added, against one by one`, FROM_DISTANT_S3, ONE_BY_ONE],
  ];
  const rows = figures.flatMap(([name, figure, above, below]) =>
    races
      .filter(({ workload }) => workload === name)
      .map((race) => [name, figure, times(ratio("whole", above, below)(race))]),
  );
  return markdown(["Workload", "From S3", "Times as long"], rows, 2);
}

export function resumeTable(races: readonly Race[]): string {
  return tableOfRatios("Against a run without --resume", races, [
    { peer: FIRST_RUN, head: "A first run", of: ratio("whole", FIRST_RUN, WITHOUT) },
    { peer: SECOND_RUN, head: "An unchanged second run", of: ratio("whole", SECOND_RUN, WITHOUT) },
  ]);
}

interface RatioColumn {
  /** The column is left out if this engine did not run. */
  readonly peer: string;
  readonly head: string;
  of(race: Race): number;
}

function ratio(figure: keyof Figures, above: string, below: string): RatioColumn["of"] {
  return (race) => figuresFor(race, above)[figure] / figuresFor(race, below)[figure];
}

function tableOfRatios(title: string, races: readonly Race[], all: readonly RatioColumn[]): string {
  const columns = all.filter(({ peer }) => races[0].entries.some(({ label }) => label === peer));
  if (columns.length === 0) return "";

  const rows = races.map((race) => [race.workload, ...columns.map(({ of }) => times(of(race)))]);
  // Tiny measures starting up, and its ratio would flatter the mean.
  const counted = races.filter(({ workload }) => workload !== "tiny");
  if (counted.length > 1) {
    const name = counted.length < races.length ? "Geometric mean, without tiny" : "Geometric mean";
    rows.push([name, ...columns.map(({ of }) => times(geometricMean(counted.map(of))))]);
  }
  return markdown([title, ...columns.map(({ head }) => head)], rows);
}

/** Two ways to run vonk, and how many times longer the second takes. */
export function pairTable(races: readonly Race[]): string {
  const labels = races[0].entries.map(({ label }) => `${label}, s`);
  const rows = races.map(({ workload, entries }) => {
    const [first, second] = entries.map(figuresOf);
    const ratios = [second.whole / first.whole, second.job / first.job];
    return [workload, ...entries.map(wholeWithSpread), ...ratios.map(times)];
  });
  return markdown(["Workload", ...labels, "Ratio, whole process", "Ratio, inside the job"], rows);
}

/** vonk alone, with its largest process set against a cap in bytes if there is one. */
export function memoryTable(races: readonly Race[], cap?: number): string {
  const head = ["Workload", "Whole process, s", "All processes, MiB", "Largest process, MiB"];
  const rows = races.map(({ workload, entries: [entry] }) => {
    const { memory, largestProcess } = figuresOf(entry);
    const row = [workload, wholeWithSpread(entry), mebibytes(memory), mebibytes(largestProcess)];
    return cap ? [...row, times(largestProcess / cap)] : row;
  });
  return markdown(cap ? [...head, "Against the cap"] : head, rows);
}

/** A cluster's executors are not the command's children, so their memory is not known. */
export function clusterTable([{ entries }]: readonly Race[]): string {
  const rows = entries.map((entry) => {
    const { job } = figuresOf(entry);
    return [
      entry.label,
      wholeWithSpread(entry),
      seconds(job),
      times(job / figuresOf(entries[0]).job),
    ];
  });
  return markdown(
    ["Engine", "Whole process, s", "Inside the job, s", "Against vonk, inside the job"],
    rows,
  );
}
