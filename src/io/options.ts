import {
  FLAG,
  NAMES,
  oneOf,
  type OptionRule,
  type OptionRules,
  wholeNumberFrom,
} from "./option-rules.ts";
import { bytesOf } from "./saving/options.ts";
import { isKnownEncoding } from "./text/encodings.ts";

/**
 * A file, a folder, a glob, a comma list, an array of those, or `"-"` for standard input.
 * A path may start with `s3://`, and a single file with `https://`.
 * A name that exists wins over list and glob syntax.
 */
export type InputPath = string | readonly string[];

/**
 * The fields that `name=value` folders give the files in them: strings, numbers or null, or the
 * booleans, bigints and Dates that vonk saved.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- A filter compares them without casts.
export type PartitionFields = Readonly<Record<string, any>>;

/** How to read files, in any format. */
export interface ReadOptions<Raw = unknown, T = Raw> {
  /** Cut the input into at least this many partitions, where its format allows. */
  readonly minPartitions?: number;
  /** Also read the files in subfolders. */
  readonly recursive?: boolean;
  /**
   * Chooses among `name=value` folders. It runs in the driver, when the input is listed, and the
   * files of a folder that it rejects are never opened.
   *
   * @example sc.parquet("events", { partitionFilter: ({ day }) => day >= "2026-03-01" })
   */
  partitionFilter?(this: void, partition: PartitionFields): unknown;
  /** Give `[path, record]` instead of the record. The path is absolute, or `"-"`. */
  readonly withPath?: boolean;
  /** Such as `"windows-1252"`, `"utf-16le"` or `"shift_jis"`. Default: UTF-8. Never guessed. */
  readonly encoding?: string;
  /**
   * What to do with a record that is malformed or that `parse` rejects. `"fail"`, the default,
   * stops the job with its file and line. `"skip"` goes on and reports the count at the end.
   * `{ saveTo }` also saves each as `{ file, line, text, error }` in a folder of JSON Lines, which
   * replaces that of an earlier run.
   *
   * @example sc.jsonLines("orders.jsonl", { onBadRecord: { saveTo: "bad-orders" } })
   */
  readonly onBadRecord?: "fail" | "skip" | { readonly saveTo: string };
  /**
   * Checks or converts each record, and gives the RDD its type. If it throws, the record is bad.
   *
   * @example sc.jsonLines("orders.jsonl", { parse: Order.parse })
   */
  readonly parse?: (record: Raw) => T;
}

/** The names of the properties of records of type `T`, or any name if `T` does not tell them. */
export type FieldName<T> = (keyof T & string) | OtherFieldName<T>;

type OtherFieldName<T> = unknown extends T
  ? string
  : [T] extends [never]
    ? string
    : T extends readonly unknown[] | { toJSON(): unknown }
      ? string
      : T extends object
        ? [keyof T] extends [never]
          ? string
          : `${Exclude<keyof T, symbol>}`
        : never;

/** Options that are declared without a type of records suit every RDD. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type AnyField = any;

/** How to save an RDD, in any format. `Field` is a name of one of the records' properties. */
export interface WriteOptions<Field extends string = AnyField> {
  /**
   * Replace what is at the path, once the new output is whole. A folder that holds anything but a
   * job's output is never replaced. `"partitions"` replaces only the partitions that the job has
   * records for, and needs `partitionBy`.
   */
  readonly overwrite?: boolean | "partitions";
  /** Add files to the folder at the path. They must fit its format, columns and partitions. */
  readonly append?: boolean;
  /**
   * Put each record in the folder `name=value` for each of these properties, and leave those out of
   * the files. Readers give them back.
   *
   * @example await events.saveAsParquet("events", { partitionBy: ["day"] })
   */
  readonly partitionBy?: readonly Field[];
  /**
   * Start another file at this size, after compression: bytes, or text such as `"128m"`. A file is
   * within 10% of it, unless it is the last of its task or partition, or single records are larger.
   */
  readonly maxFileSize?: number | string;
  /** Start another file after this many records. */
  readonly maxRecordsPerFile?: number;
  /** Write one file at the path, not a folder of parts. The work is still done in parallel. */
  readonly singleFile?: boolean;
  /** Default: none, unless a single file's name ends in `.gz` or `.zst`. */
  readonly compression?: "gzip" | "zstd";
}

/** What to do with records that fail. */
export const SAVE_TO: OptionRule = {
  expected: '"fail", "skip" or { saveTo: "a/folder" }',
  accepts(value) {
    if (typeof value !== "object" || value === null) return value === "fail" || value === "skip";
    const { saveTo, ...others } = value as { saveTo?: unknown };
    return typeof saveTo === "string" && !/^-?$/.test(saveTo) && Object.keys(others).length === 0;
  },
};

export function saveToOf(policy: ReadOptions["onBadRecord"]): string | undefined {
  return typeof policy === "object" ? policy.saveTo : undefined;
}

const FUNCTION: OptionRule = {
  expected: "a function",
  accepts: (value) => typeof value === "function",
};

export const FILE_RULES: OptionRules = {
  minPartitions: wholeNumberFrom(1),
  recursive: FLAG,
  withPath: FLAG,
  onBadRecord: SAVE_TO,
  parse: FUNCTION,
  partitionFilter: FUNCTION,
};

export const TEXT_RULES: OptionRules = {
  ...FILE_RULES,
  encoding: {
    expected: 'the name of an encoding, such as "windows-1252" or "utf-16le"',
    accepts: (value) => typeof value === "string" && isKnownEncoding(value),
  },
};

export const WRITE_RULES: OptionRules = {
  overwrite: {
    expected: 'true, false or "partitions"',
    accepts: (value) => FLAG.accepts(value) || value === "partitions",
  },
  append: FLAG,
  partitionBy: {
    expected: 'an array of one or more different property names, such as ["day"]',
    accepts: (value) => NAMES.accepts(value) && !(value as string[]).includes(""),
  },
  maxFileSize: {
    expected: 'a number of bytes, 1 or more, or a size such as "128m"',
    accepts: (value) => bytesOf(value) !== undefined,
  },
  maxRecordsPerFile: wholeNumberFrom(1),
  singleFile: FLAG,
  compression: oneOf("gzip", "zstd"),
};
