import { Chalk } from "chalk";
import { Box, renderToString, Text } from "ink";
import { stripVTControlCharacters } from "node:util";
import type { ReactElement, ReactNode } from "react";
import type { AccumulatorStatus } from "../../events/status.ts";
import type { Totals } from "../../events/totals.ts";
import { hasColour } from "../colour.ts";
import { showControls } from "../control-characters.ts";
import { bytes, counted, exactly } from "../quantities.ts";

/** ink decides on colour by looking at stdout, but the dashboard is on stderr. */
export const paint = new Chalk({ level: hasColour(process.stderr) ? 1 : 0 });

export type Paint = (text: string) => string;

/** Names and messages are cut before ink measures them, as one can be megabytes long. */
const LONGEST_TEXT = 500;

const MOST_ACCUMULATORS = 12;

/** A user's text as one line, without control characters. */
export function oneLine(text: string): string {
  return showControls(text.slice(0, LONGEST_TEXT).split(/\r?\n/, 1)[0].replaceAll("\t", " "));
}

/** A right-aligned cell. One of width 0 is left out. */
export type Cell = readonly [text: string, width: number];

/** A label that takes the room that the cells leave, and is cut to fit it. */
export function Row(props: { label: string; cells: Cell[]; children?: ReactNode }): ReactElement {
  const cells = props.cells.filter(([, width]) => width > 0);
  return (
    <Box>
      <Box flexBasis={0} flexGrow={1} minWidth={0}>
        <Text wrap="truncate">{props.label}</Text>
      </Box>
      {cells.map(([text, width], index) => (
        <Box key={index} width={width} flexShrink={0} justifyContent="flex-end">
          <Text wrap="truncate">{text}</Text>
        </Box>
      ))}
      {props.children}
    </Box>
  );
}

export function Rows({ rows }: { rows: readonly string[] }): ReactElement {
  const lines = rows.map((row, index) => <Row key={index} label={row} cells={[]} />);
  return <Box flexDirection="column">{lines}</Box>;
}

export function bar(fraction: number, width: number, colour: Paint): string {
  const halves = Math.floor(Math.min(1, fraction) * width * 2);
  const done = "━".repeat(halves >> 1) + (halves % 2 === 1 ? "╸" : "");
  return colour(done) + paint.dim("─".repeat(width - done.length));
}

export function layOut(view: ReactElement, columns: number): string[] {
  const earlier = new Set(performance.getEntriesByType("measure").map(({ name }) => name));
  const rows = renderToString(view, { columns }).split("\n");
  // Unless NODE_ENV is "production", React times every render, and Node keeps those times for ever.
  for (const { name } of performance.getEntriesByType("measure")) {
    if (!earlier.has(name)) performance.clearMeasures(name);
  }
  return rows;
}

/** Short facts side by side, wrapped into rows here because views must know their height. */
export function sideBySide(facts: readonly string[], width: number): string[] {
  const rows: string[] = [];
  for (const fact of facts) {
    const longer = `${rows.at(-1)}${paint.dim(" · ")}${fact}`;
    const fits = rows.length > 0 && stripVTControlCharacters(longer).length <= width;
    if (fits) rows[rows.length - 1] = longer;
    else rows.push(fact);
  }
  return rows;
}

/** What was read, shuffled, spilled and written. Spill and retries stand out when there are any. */
export function totalFacts(totals: Totals): string[] {
  const size = (label: string, count: number): string => `${paint.dim(label)} ${bytes(count)}`;
  const spilled = `spilled ${bytes(totals.spilledBytes)}`;
  const retries = counted(totals.retries, "retry", "retries");
  return [
    totals.reusedTasks > 0 && `${counted(totals.reusedTasks, "task")} ${paint.dim("reused")}`,
    totals.inputBytes > 0 && size("read", totals.inputBytes),
    size("shuffled", totals.shuffleWriteBytes),
    totals.spilledBytes > 0 ? paint.yellow(spilled) : paint.dim("no spill"),
    totals.outputBytes > 0 && size("wrote", totals.outputBytes),
    totals.retries > 0
      ? paint.yellow(retries)
      : totals.retriedCalls === 0 && paint.dim("no retries"),
  ].filter((fact) => fact !== false);
}

/** What the job's own code counts: the calls of `mapAsync`, and the latest named accumulators. */
export function countFacts(totals: Totals, accumulators: readonly AccumulatorStatus[]): string[] {
  const { calls, retriedCalls, failedRecords, reusedResults } = totals;
  return [
    calls > 0 && counted(calls, "call"),
    retriedCalls > 0 && paint.yellow(counted(retriedCalls, "call retry", "call retries")),
    failedRecords > 0 && paint.red(counted(failedRecords, "failed record")),
    reusedResults > 0 && `${counted(reusedResults, "result")} ${paint.dim("reused")}`,
    ...accumulators
      .slice(-MOST_ACCUMULATORS)
      .map(({ name, value }) => `${paint.dim(oneLine(name))} ${exactly(value)}`),
  ].filter((fact) => fact !== false);
}
