import type { AnyField, ReadOptions, WriteOptions } from "../../options.ts";
import type { Split } from "../../reader.ts";
import type { ParquetSchema } from "../parquet/options.ts";

/** A row of a CSV file, keyed by the header. Cells stay as they were typed. */
export type CsvRow = Record<string, string>;

/** The types of a CSV file's columns, by the names that `saveAsParquet` uses. */
export type CsvSchema = ParquetSchema;

type CellOf<Type> = Type extends "string" ? string : ValueOf<Type> | null;

type ValueOf<Type> = Type extends "string"
  ? string
  : Type extends "boolean"
    ? boolean
    : Type extends "date" | "timestamp"
      ? Date
      : Type extends "binary"
        ? Buffer
        : Type extends "json"
          ? unknown
          : Type extends string
            ? number
            : Type extends readonly [infer Element]
              ? (ValueOf<Element> | null)[]
              : { -readonly [Field in keyof Type]: ValueOf<Type[Field]> | null };

/** A row that is read with this schema. The columns that it leaves out are strings. */
export type TypedCsvRow<Schema> = {
  -readonly [Column in keyof Schema]: CellOf<Schema[Column]>;
} & CsvRow;

/** How `sc.csv` reads. */
export interface CsvReadOptions<T = CsvRow, Raw = CsvRow> extends ReadOptions<Raw, T> {
  /**
   * What stands between cells, of any length. Default: that of a leading `sep=;` line, or comma,
   * semicolon, tab or bar as found.
   */
  readonly delimiter?: string;
  /**
   * `true`: each file's first row names its columns. That is also the default, unless the row is
   * plainly data. For files without such a row, give the names, or `false` to get each row as an
   * array of cells or, with `schema`, as an object with its columns in that order.
   */
  readonly header?: boolean | readonly string[];
  /** Lines to pass over at the top of each file. Default: a title that is plainly no header. */
  readonly skipLines?: number;
  /** The character around a quoted cell, or `false` if quotes are plain text. Default: `"`. */
  readonly quote?: string | false;
  /**
   * The character before a quote inside a quoted cell or, with `quote: false`, before a delimiter
   * inside a cell. Default: another quote, or a backslash in a file that shows it, as Spark's do.
   */
  readonly escape?: string;
  /** Lines that start with this, such as `"#"`, are passed over, except inside a quoted cell. */
  readonly comment?: string;
  /** Fill a row that has too few cells with empty ones. Default: it is a bad record. */
  readonly padRows?: boolean;
  /**
   * Keep rows of empty cells, such as `,,`. A blank line is such a row if the table has one column,
   * or with `padRows`. Default: they are passed over.
   */
  readonly keepEmptyRows?: boolean;
  /**
   * Types for some or all columns; the others stay strings. An empty cell is null, except in a
   * string column, and a cell that does not fit makes a bad record. As from Parquet, an `int64`
   * past 2^53 is a bigint, and a decimal that a number cannot hold is a string.
   *
   * @example { id: "int64", price: "double", paid: "boolean", day: "date" }
   */
  readonly schema?: CsvSchema;
  /** With `schema`: whether `1,234` or `1.234` has decimals. Default: as the first rows show. */
  readonly decimalMark?: "." | ",";
  /** With `schema`: whether `01/02/2024` has the day first. Default: as the first rows show. */
  readonly dateOrder?: "dmy" | "mdy";
}

/** How `saveAsCsv` writes. */
export interface CsvWriteOptions<Field extends string = AnyField> extends WriteOptions<Field> {
  /** What stands between cells. Default: a comma, or a tab if the path ends in `.tsv`. */
  readonly delimiter?: string;
  /** Whether each file starts with the column names. Default: yes, if the columns have names. */
  readonly header?: boolean;
  /**
   * The columns, in order: the properties of object records, or names for the elements of arrays.
   * A record with a value outside them is an error. Default: every property that any record has.
   */
  readonly columns?: readonly string[];
  /**
   * Put `'` before text that a spreadsheet would run as a formula. Default: yes for a `singleFile`,
   * while a folder of parts is written exactly.
   */
  readonly escapeFormulas?: boolean;
  /** Start each file with a byte order mark, by which Excel knows UTF-8. */
  readonly bom?: boolean;
}

export type CsvInputOptions = Omit<CsvReadOptions, "parse" | "partitionFilter">;
export type CsvSplit = Split<CsvInputOptions>;
