/**
 * A file, a folder, a glob, a comma list, an array of those, or `"-"` for standard input.
 * A name that exists wins over list and glob syntax.
 */
export type InputPath = string | readonly string[];

/** How to read files, in any format. */
export interface ReadOptions<Raw = unknown, T = Raw> {
  /** Cut the input into at least this many partitions, where its format allows. */
  readonly minPartitions?: number;
  /** Also read the files in subfolders. */
  readonly recursive?: boolean;
  /** Give `[path, record]` instead of the record. The path is absolute, or `"-"`. */
  readonly withPath?: boolean;
  /** Such as `"windows-1252"`, `"utf-16le"` or `"shift_jis"`. Default: UTF-8. Never guessed. */
  readonly encoding?: string;
  /**
   * What to do with a record that is malformed or that `parse` rejects. `"fail"`, the default,
   * stops the job with its file and line. `"skip"` goes on and reports the count at the end.
   */
  readonly onBadRecord?: "fail" | "skip";
  /**
   * Checks or converts each record, and gives the RDD its type. If it throws, the record is bad.
   *
   * @example sc.jsonLines("orders.jsonl", { parse: Order.parse })
   */
  readonly parse?: (record: Raw) => T;
}

/** A row of a CSV file, keyed by the header. Cells stay as they were typed. */
export type CsvRow = Record<string, string>;

/** How `sc.csv` reads. */
export interface CsvReadOptions<T = CsvRow, Raw = CsvRow> extends ReadOptions<Raw, T> {
  /** One character. Default: a leading `sep=;` line, or comma, semicolon, tab or bar as found. */
  readonly delimiter?: string;
  /**
   * `true`, the default: each file's first row names its columns. For files without such a row,
   * give the names, or `false` to get each row as an array of cells.
   */
  readonly header?: boolean | readonly string[];
  /** Lines to pass over at the top of each file, such as a title above the header. */
  readonly skipLines?: number;
}

/** How `sc.parquet` reads. */
export interface ParquetReadOptions<T = Record<string, unknown>> extends Omit<
  ReadOptions<Record<string, unknown>, T>,
  "encoding"
> {
  /** The top-level columns to read. The others are never loaded. Default: all. */
  readonly columns?: readonly string[];
}

/** How to save an RDD, in any format. */
export interface WriteOptions {
  /**
   * Replace what is at the path, once the new output is whole. A folder that holds anything but a
   * job's output is never replaced.
   */
  readonly overwrite?: boolean;
  /** Write one file at the path, not a folder of parts. The work is still done in parallel. */
  readonly singleFile?: boolean;
  /** Default: none, unless a single file's name ends in `.gz`. */
  readonly compression?: "gzip";
}

/** How `saveAsCsv` writes. */
export interface CsvWriteOptions extends WriteOptions {
  /** One character. Default: a comma, or a tab if the path ends in `.tsv`. */
  readonly delimiter?: string;
  /** Whether each file starts with the column names. Default: yes, if the columns have names. */
  readonly header?: boolean;
  /**
   * The columns, in order: the properties of object records, or names for the elements of arrays.
   * A record with a value outside them is an error. Default: every property that any record has.
   */
  readonly columns?: readonly string[];
  /** Put `'` before text that a spreadsheet would run as a formula. Default: write it exactly. */
  readonly escapeFormulas?: boolean;
}

/** A Parquet column's type: a name, `[element]` for a list, or an object of fields for a struct. */
export type ParquetType =
  | "string"
  | "boolean"
  | "int32"
  | "int64"
  | "float"
  | "double"
  | "date"
  | "timestamp"
  | "binary"
  | "json"
  | `decimal(${number},${number})`
  | readonly [ParquetType]
  | ParquetSchema;

/** The type of each column of a Parquet file, or of each field of a struct. */
export interface ParquetSchema {
  readonly [column: string]: ParquetType;
}

/** How `saveAsParquet` writes. */
export interface ParquetWriteOptions extends Omit<WriteOptions, "compression"> {
  /**
   * Every column and its type; all may hold null. A record that does not fit is an error.
   * Default: inferred from all the records.
   *
   * @example { id: "int64", price: "decimal(10,2)", tags: ["string"], at: { x: "double" } }
   */
  readonly schema?: ParquetSchema;
  /** How the pages inside the file are compressed. Default: `"snappy"`. */
  readonly compression?: "snappy" | "gzip";
}
