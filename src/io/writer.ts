import type { ByteSink, ByteSource } from "./bytes/bytes.ts";
import type { Compress } from "./bytes/compression.ts";
import type { Summary } from "./commit/summary.ts";
import type { StructType } from "./formats/column-types.ts";
import type { WriteOptions } from "./options.ts";

/** The save options that formats share. */
export type OutputOptions = Omit<WriteOptions<string>, "compression"> & {
  readonly compression?: string;
};

/** What the driver can tell of the records before a job runs. The records have the last word. */
export interface SourceColumns {
  /** The type that a field of each name had in the input. */
  readonly types: StructType;
  /** The columns of an output without records. */
  readonly columns: readonly string[];
}

export type EncoderOptions<Options = OutputOptions> = Options & {
  /** Applies `compression`. It is loaded beforehand, because encoders are synchronous. */
  readonly compress?: Compress;
  readonly source?: SourceColumns;
  readonly existing?: ExistingColumns;
};

/** The columns of the files that a save's own will lie beside. */
export interface ExistingColumns {
  /** The folder that holds them, for messages. */
  readonly folder: string;
  readonly types: StructType;
  /** Set if they are other outputs, as `day=1` is to `day=2`. Then only shared columns must agree. */
  readonly areSiblings: boolean;
  /** Set if the files have no records, so that their types may be a guess. */
  readonly areEmpty?: boolean;
  /** Set if the commit removes the files. Their types are then only hints. */
  readonly areObsolete?: boolean;
}

/**
 * A run of records that a task wrote with one layout: the columns or schema that it had seen so
 * far. No task sees all records, so the layout that they all share is known only at the commit.
 */
export interface Segment<Layout = unknown> {
  readonly source: ByteSource;
  readonly layout: Layout;
}

export interface RecordWriter<Layout = unknown> {
  add(record: unknown): void;
  /** The bytes, before compression, that are not in the sink yet. Exact only with `maxFileSize`. */
  bufferedBytes(): number;
  /** The bytes that `finish` will add after those, such as a footer. */
  trailingBytes?(): number;
  flush(): void;
  /** Returns the layout of each segment that was written, in order. */
  finish(): Layout[];
}

/** How one format is written by tasks, and put together by the committer. */
export interface Encoder<Layout = unknown> {
  /** What follows "part-00000". */
  readonly extension: string;
  /** `nextSegment` ends the current segment, if there is one, and gives the sink for another. */
  open(nextSegment: () => ByteSink, shared?: Layout): RecordWriter<Layout>;
  /**
   * With `partitionBy`, records wait in blocks and may be shuffled. This gives what stands for a
   * record there: plain data that a writer saves as it would have saved the record.
   */
  portable(record: Record<string, unknown>): unknown;
  /** The layout that holds the records of all these. Throws if there is none. */
  unify(layouts: readonly Layout[]): Layout;
  /** Throws if files of this layout cannot lie beside the existing ones. */
  checkFits?(shared: Layout, existing: ExistingColumns): void;
  /** Whether a segment can serve as a whole file of the shared layout without being rewritten. */
  isFinal(layout: Layout, shared: Layout): boolean;
  /** The layout of the segments that `merge` joins without decoding them. By default `shared`. */
  joinable?(shared: Layout): Layout;
  /** For the folder's `_SUCCESS`: facts that a reader cannot tell from the parts. */
  summaryOf?(shared: Layout): Summary;
  /** What to tell the user once segments with these layouts are saved. */
  noticeOf?(layouts: readonly Layout[]): string | undefined;
  /** Writes one file of the shared layout with the records of the segments, of which there may be none. */
  merge(segments: Iterable<Segment<Layout>>, shared: Layout, sink: ByteSink): void;
  /** The records of a segment, for a writer that is opened with the shared layout. */
  recordsOf?(segment: Segment<Layout>, shared: Layout): Iterable<unknown>;
}
