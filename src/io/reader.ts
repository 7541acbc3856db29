import { errorQuoting } from "../events/quoting.ts";
import type { Cursor } from "../records/cursor.ts";
import { SparkException } from "../common/errors.ts";
import type { ByteSource } from "./bytes/bytes.ts";
import type { Spares } from "./bytes/decoding.ts";
import type { FileSystems } from "./fs/file-systems.ts";
import type { ReadOptions } from "./options.ts";
import type { FolderField } from "./partitions/fields.ts";
import type { Pushdown } from "./pushdown.ts";
import type { InvalidBytes } from "./text/encodings.ts";

/** What the task that reads a partition offers. */
export interface ReadContext {
  /** By default, this machine's. */
  readonly files?: FileSystems;
  /** From the setting `spark.vonk.maxRecordSize`. */
  readonly maxRecordBytes: number;
  readonly isRecordLimitSet?: boolean;
  readonly metrics: { bytesRead: number; recordsRead: number };
  /** Called once a chunk, after `metrics` has been updated. */
  progress(): void;
  /**
   * Called within chunks, with how many of the records in `metrics` have not been given. It returns
   * how many to give before the next call.
   */
  pause?(heldRecords: number): number;
  /** Gives a way to ask how many of the bytes in `metrics` have not yet become records. */
  readsAhead?(unreadBytes: () => number): void;
  /** The driver logs one message for each key. */
  warnOnce(key: string, message: string): void;
  /** `release` runs when the task ends, however it ends. */
  onClose(release: () => void): void;
  /** One bad record was skipped. `where` is its file, line and cause, or "" after the first. */
  skipped(where: string): void;
  /** Set if bad records are saved. */
  saveBadRecord?(record: RecordOrigin & { readonly error: string }): void;
}

/** Where a record is, and what stands there. */
export interface RecordOrigin {
  readonly file: string;
  /** From 1. In a file without lines, the number of the row or record. */
  readonly line: number;
  /** Bytes are in base64, and a Parquet row is JSON. */
  readonly text: string;
}

/** The read options that formats share, without the functions, as plain data. */
export interface InputOptions extends Omit<ReadOptions, "parse" | "partitionFilter"> {
  readonly invalidBytes?: InvalidBytes;
}

/** The bytes `start` to `end` of a source, and all that a format needs to read their records. */
export interface Split<Options = InputOptions> {
  readonly source: ByteSource;
  readonly start: number;
  readonly end: number;
  readonly options: Options;
  readonly context: ReadContext;
  readonly badRecords: BadRecords;
  readonly spares?: Spares;
  readonly pushdown?: Pushdown;
  /** What the file's folders add to its records, after the format has made them. */
  readonly fields?: readonly FolderField[];
}

export function isFolderField({ fields }: Split<unknown>, name: string): boolean {
  return fields?.some((field) => field.name === name) ?? false;
}

export interface RecordReader<T = unknown> extends Cursor<T> {
  /** The file and line, or row, of the latest record. It may have to count lines to find out. */
  place(): string;
  /** Of the latest record. */
  origin(): RecordOrigin;
}

/** Carries out `onBadRecord` for one partition. */
export class BadRecords {
  private hasSkipped = false;

  constructor(
    private readonly options: InputOptions,
    private readonly context: ReadContext,
  ) {}

  /** Throws, or returns if the reader is to go on without its latest record. */
  reject(reader: RecordReader, problem: string, cause?: unknown): void {
    const { onBadRecord = "fail" } = this.options;
    if (onBadRecord === "fail") {
      throw errorQuoting(
        problem,
        `${reader.place()}: ${problem} To go on without such records, pass { onBadRecord: "skip" }.`,
        cause === undefined ? undefined : { cause },
      );
    }
    this.context.skipped(this.hasSkipped ? "" : `${reader.place()}: ${problem}`);
    this.hasSkipped = true;
    this.context.saveBadRecord?.({ ...reader.origin(), error: problem });
  }
}

/** All of a source, for reading that counts as no task's progress. */
export function wholeSplit<Options>(
  source: ByteSource,
  options: Options,
  maxRecordBytes = Infinity,
): Split<Options> {
  const context = quietContext(maxRecordBytes);
  const badRecords = new BadRecords({}, context);
  return { source, start: 0, end: source.size, options, context, badRecords };
}

/** For a look at the first lines of the file that a split belongs to. */
export function fromTheTop<Options>(split: Split<Options>): Split<Options> {
  const { source, options, context, spares } = split;
  return { ...wholeSplit(source, options, context.maxRecordBytes), spares };
}

export function countBytes(context: ReadContext, bytes: number): void {
  context.metrics.bytesRead += bytes;
  context.progress();
}

/** `subject` is what is too large, with its place: "a.txt, line 3: the line". */
export function tooLarge(subject: string, maxBytes: number, advice = ""): SparkException {
  const limit = maxBytes < 2 ** 20 ? `${maxBytes} bytes` : `${Math.round(maxBytes / 2 ** 20)} MB`;
  return new SparkException(
    `${subject} is larger than the limit of ${limit} for one record. ${advice}` +
      "If it really is that large, raise spark.vonk.maxRecordSize.",
  );
}

/** For reading that reports nothing to a task. */
export function quietContext(maxRecordBytes: number): ReadContext {
  const ignore = (): void => {};
  return {
    maxRecordBytes,
    metrics: { bytesRead: 0, recordsRead: 0 },
    progress: ignore,
    warnOnce: ignore,
    onClose: ignore,
    skipped: ignore,
  };
}
