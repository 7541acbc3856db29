import { describe } from "../../../common/describe.ts";
import { SparkException } from "../../../common/errors.ts";
import { libraries } from "../../libraries.ts";
import { isFolderField } from "../../reader.ts";
import { type StructType, typeFromSchema } from "../column-types.ts";
import { type CellReader, cellReader, NUMERIC_KINDS } from "./cell-types.ts";
import { findDateOrder } from "./dates.ts";
import type { Header } from "./header.ts";
import { BadCell, findDecimalMark, marksShown } from "./numbers.ts";
import type { CsvSchema, CsvSplit } from "./options.ts";
import { type PlainReader, plainReader } from "./plain-cells.ts";
import { isBlank } from "./sample.ts";

const DATE_KINDS: readonly string[] = ["date", "timestamp"];

export interface TypedColumn {
  readonly index: number;
  readonly kind: string;
  readonly read: CellReader;
  readonly readPlain: PlainReader;
}

export class TypedColumns {
  /** The header's names, in the schema's spelling where that differs. */
  readonly names: string[];
  readonly columns: readonly TypedColumn[];

  constructor(schema: CsvSchema, header: Header, split: CsvSplit) {
    const { options, source } = split;
    const { fields } = typeFromSchema(schema) as StructType;
    this.names = [...(header.names ?? [])];
    const found = [...fields].flatMap(([name, type]) => {
      const index = indexOfColumn(name, this.names, fields);
      if (index < 0 && isFolderField(split, name)) return [];
      if (index < 0) throw missingColumn(name, header, source.name);
      this.names[index] = name;
      return { name, type, index, cells: header.sample.map(({ cells }) => cells[index] ?? "") };
    });

    // If a column does not show its decimal mark or date order, other columns may.
    const cellsOf = (kinds: readonly string[]): string[] =>
      found.flatMap(({ type, cells }) => (kinds.includes(type.kind) ? cells : []));
    const fileMarks = marksShown(cellsOf(NUMERIC_KINDS));
    const hasSemicolons = header.dialect.delimiter === ";";
    const fileOrder = findDateOrder(cellsOf(DATE_KINDS));
    this.columns = found
      .filter(({ type }) => type.kind !== "string")
      .map(({ type, index, cells }) => {
        const isWhole = type.kind.startsWith("int");
        const spelling = {
          mark:
            options.decimalMark ?? findDecimalMark(cells, fileMarks, { isWhole, hasSemicolons }),
          hasSemicolons,
          dateOrder: options.dateOrder ?? fileOrder ?? findDateOrder(cells),
        };
        const read = cellReader(type, spelling);
        return { index, kind: type.kind, read, readPlain: plainReader(type, spelling) };
      });
  }

  /** Replaces a row's cells by their values. Returns why the row is bad, if it is. */
  convert(cells: unknown[]): string | undefined {
    for (const { index, kind, read } of this.columns) {
      const cell = cells[index] as string;
      const value = cell === "" ? null : read(cell);
      if (!(value instanceof BadCell)) cells[index] = value;
      else if (isBlank(cell)) cells[index] = null;
      else {
        const column = `the ${kind} column ${describe(this.names[index])}`;
        return `${describe(cell)} in ${column} ${value.reason}.`;
      }
    }
    return undefined;
  }
}

/** As in Spark, letter case does not matter, if that leaves one column. */
export function indexOfColumn(name: string, names: string[], fields: StructType["fields"]): number {
  if (names.includes(name)) return names.indexOf(name);
  const fold = (text: string): string => text.normalize("NFKC").trim().toLowerCase();
  const alike = names.filter((other) => fold(other) === fold(name) && !fields.has(other));
  return alike.length === 1 ? names.indexOf(alike[0]) : -1;
}

function missingColumn(name: string, { names = [], row }: Header, file: string): SparkException {
  const { closest, distance } = libraries.levenshtein();
  const nearest = closest(name, names);
  const hint =
    distance(name, nearest) <= Math.min(3, name.length / 2)
      ? ` Did you mean ${describe(nearest)}?`
      : row === undefined
        ? ""
        : ` If line ${row.firstLine} is not the header, pass skipLines or header.`;
  return new SparkException(
    `${file}: the schema names the column ${describe(name)}, but the columns are ` +
      `${describe(names)}.${hint}`,
  );
}
