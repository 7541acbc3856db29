import type { Sizes } from "../../../events/totals.ts";
import { bytes } from "../../quantities.ts";
import type { Column } from "./widgets.ts";

/** Each way in which data moves, with the fields that count it. */
export const FLOWS: readonly { title: string; size: keyof Sizes; records?: keyof Sizes }[] = [
  { title: "Input", size: "inputBytes", records: "inputRecords" },
  { title: "Shuffle read", size: "shuffleReadBytes", records: "shuffleReadRecords" },
  { title: "Shuffle write", size: "shuffleWriteBytes", records: "shuffleWriteRecords" },
  { title: "Output", size: "outputBytes", records: "outputRecords" },
  { title: "Spill", size: "spilledBytes" },
];

/** A column for each flow that some row has. */
export function sizeColumns<Row>(
  rows: readonly Row[],
  sizesOf: (row: Row) => Sizes | undefined,
): Column<Row>[] {
  return FLOWS.flatMap(({ title, size }) => {
    const value = (row: Row): number => sizesOf(row)?.[size] ?? 0;
    const cell = (row: Row): string => (value(row) > 0 ? bytes(value(row)) : "–");
    return rows.some((row) => value(row) > 0) ? [{ title, value, cell }] : [];
  });
}
