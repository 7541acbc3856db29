import type { ComponentChildren } from "preact";
import type { Sizes } from "../../../events/totals.ts";
import { counted } from "../../quantities.ts";
import { Size, type Column } from "./widgets.tsx";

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
  return FLOWS.flatMap(({ title, size, records }) => {
    const value = (row: Row): number => sizesOf(row)?.[size] ?? 0;
    const cell = (row: Row): ComponentChildren => {
      if (value(row) === 0) return "–";
      const count = records && counted(sizesOf(row)![records], "record");
      return [<Size of={value(row)} />, count && <small>{count}</small>];
    };
    return rows.some((row) => value(row) > 0) ? [{ title, value, cell }] : [];
  });
}
