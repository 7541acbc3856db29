import type { ByteSource } from "../../bytes/bytes.ts";
import { wholeSplit } from "../../reader.ts";
import type { FileColumns } from "../format.ts";
import { readTop } from "./header.ts";
import type { CsvWriteOptions } from "./options.ts";
import { SAMPLE_LENGTH } from "./sample.ts";

/** The names in a saved file's header. Without a header, it is a tuple as wide as the first row. */
export function existingColumns(
  source: ByteSource,
  { delimiter, header }: CsvWriteOptions,
): FileColumns | undefined {
  const [row] = readTop(wholeSplit(source, { delimiter, header: false }, SAMPLE_LENGTH)).sample;
  if (row === undefined) return undefined;
  const isTuple = header === false;
  const names = isTuple ? row.cells.map((_, index) => String(index)) : row.cells;
  const fields = new Map(names.map((name) => [name, { kind: "string" } as const]));
  return { types: { kind: "struct", fields, isTuple } };
}
