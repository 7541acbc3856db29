// Reads one partition on an executor: opens its files in turn and hands each to the format.
import { sep } from "node:path";
import { type Cursor, cursorOver, END, type Origin } from "../records/cursor.ts";
import { SparkException } from "../common/errors.ts";
import { type Batch, type BatchCursor, hasBatches, recordMaker } from "./batch.ts";
import { Spares } from "./bytes/decoding.ts";
import { FileSystems } from "./fs/file-systems.ts";
import { ListedSource } from "./fs/listed-source.ts";
import type { Format, OpenSplit } from "./formats/format.ts";
import { formatOf, type InputFormat, type InputSpec } from "./formats/table.ts";
import { hasScheme } from "./fs/paths.ts";
import { WithFolderFields } from "./partitions/records.ts";
import { withFieldsKnown } from "./partitions/selection.ts";
import { BadRecords, type ReadContext, type RecordReader, type Split } from "./reader.ts";
import { originIn, type Reopen } from "./reread.ts";
import type { FileRange } from "./splits.ts";

const NO_PAUSE = 1 << 29;

type Parse = (record: unknown) => unknown;

/** A split, and the path that `withPath` gives for its records. */
export interface NamedSplit extends Split {
  readonly path: string;
  /** The same split once more, with all of its fields. */
  again?(context: ReadContext): NamedSplit;
}

/** Reads splits in turn. */
export type SplitsReader = (
  splits: Iterable<NamedSplit>,
  parse: Parse | undefined,
  context: ReadContext,
) => Cursor;

export async function loadReader(name: InputFormat): Promise<SplitsReader> {
  return splitsReader(formatOf(name), await formatOf(name).loadReader());
}

export function splitsReader(format: Format, open: OpenSplit): SplitsReader {
  const isWhole = format.wholeFilePartitionBytes !== undefined;
  return (splits, parse, { metrics, pause = () => NO_PAUSE }) => {
    const tally: Tally = { records: 0, locate: () => undefined };
    const cursors = function* (): Generator<Cursor> {
      for (const split of splits) {
        const reopen: Reopen = (context) => {
          const again = split.again!(context);
          const reader = openWithFields(open, again);
          return [reader, refine(reader, again, undefined, isWhole, tally)];
        };
        tally.records = 0;
        tally.locate = (count, isAsRead) => originIn(split, count, reopen, isAsRead && !parse);
        yield refine(openWithFields(open, split), split, parse, isWhole, tally);
      }
    };
    return new CountedRecords(cursors(), metrics, tally, pause);
  };
}

/** How many records the current split's reader has given, counting those that `parse` rejected. */
interface Tally {
  records: number;
  locate(count: number, isAsRead: boolean): Origin | undefined;
}

function openWithFields(open: OpenSplit, split: Split): RecordReader {
  const { fields, pushdown } = split;
  if (fields === undefined) return open(split);
  const predicate = pushdown?.predicate && withFieldsKnown(pushdown.predicate, fields);
  const reader = open({ ...split, pushdown: { ...pushdown, predicate } });
  return new WithFolderFields(reader, fields, pushdown?.fields);
}

/** Hadoop's spelling, which unlike a URL escapes nothing. */
function uriOf(path: string): string {
  return path === "-" || hasScheme(path)
    ? path
    : `file:${path.startsWith("/") ? "" : "/"}${path.replaceAll(sep, "/")}`;
}

/** Keeps one file open at a time, though a partition may have thousands. */
export function* openInTurn(
  ranges: readonly FileRange[],
  { format, options, pushdown }: InputSpec,
  context: ReadContext,
): Generator<NamedSplit> {
  const badRecords = new BadRecords(options, context);
  const spares = new Spares();
  let source: ReturnType<FileSystems["openSource"]> | undefined;
  context.onClose(() => source?.close());
  const { files = new FileSystems() } = context;
  context.onClose(files.readAhead(ranges, formatOf(format).startsAtEnd ? "tail" : "range"));
  for (const range of ranges) {
    const { file, start, end } = range;
    source = files.openSource(file);
    if (source instanceof ListedSource && source.hasGrown) {
      context.warnOnce(
        `changed ${file.path} ${file.modified}`,
        `${source.name} has grown since it was listed, and only the records that start in its ` +
          `first ${file.size} bytes are read. Make a new RDD to read what it holds now.`,
      );
    }
    const path = file.name ?? file.path;
    const { fields } = file;
    const split = { source, start, end, options, context, badRecords, spares, pushdown, fields };
    const whole = { format, options, pushdown: { predicate: pushdown?.predicate } } as InputSpec;
    yield { ...split, path, again: (other) => openInTurn([range], whole, other).next().value };
    source.close();
  }
}

/** The records of several cursors, one after another. A batch is cut where a pause is due. */
class CountedRecords implements BatchCursor {
  private current: Cursor = cursorOver([]);
  private untilPause = 0;
  /** The rows of the latest batch that are counted, and not yet given. */
  private rest: Batch | undefined;

  constructor(
    private readonly cursors: Iterator<Cursor>,
    private readonly metrics: ReadContext["metrics"],
    private readonly tally: Tally,
    private readonly pause: (heldRecords: number) => number,
  ) {}

  next(): unknown {
    if (--this.untilPause < 0) {
      if (this.rest !== undefined) return this.nextOfRest(this.rest);
      this.untilPause = this.pause(0) - 1;
    }
    let record = this.current.next();
    while (record === END) {
      const step = this.cursors.next();
      if (step.done) return END;
      this.current = step.value;
      record = this.current.next();
    }
    this.metrics.recordsRead++;
    this.tally.records++;
    return record;
  }

  nextBatch(): Batch | undefined {
    const batch = this.rest ?? this.readBatch();
    if (batch === undefined) return undefined;
    const rows = batch.end - batch.start;
    if (this.untilPause <= 0) this.untilPause = this.pause(rows);
    const taken = Math.min(rows, this.untilPause);
    this.untilPause -= taken;
    return this.take(batch, taken);
  }

  locate(unread: number, isAsRead: boolean): Origin | undefined {
    const held = this.rest === undefined ? 0 : this.rest.end - this.rest.start;
    return this.tally.locate(this.tally.records - held - unread, isAsRead);
  }

  private readBatch(): Batch | undefined {
    const batch = hasBatches(this.current) ? this.current.nextBatch() : undefined;
    const count = batch === undefined ? 0 : batch.end - batch.start;
    this.metrics.recordsRead += count;
    this.tally.records += count;
    return batch;
  }

  /** `rest` is set only while a pause is due, so `next` needs no check of its own for it. */
  private nextOfRest(rest: Batch): unknown {
    const { layout, vectors, text, start } = this.take(rest, 1);
    return recordMaker(layout)(vectors, text, start);
  }

  private take(batch: Batch, rows: number): Batch {
    const { layout, start, end, vectors, text, codes } = batch;
    const cut = start + rows;
    this.rest = cut < end ? { layout, start: cut, end, vectors, text, codes } : undefined;
    return cut < end ? { layout, start, end: cut, vectors, text, codes } : batch;
  }
}

/** Applies `parse`, then `withPath`. A whole file always comes with its path, as in Spark. */
function refine(
  reader: RecordReader,
  split: NamedSplit,
  parse: Parse | undefined,
  isWhole: boolean,
  tally: Tally,
): Cursor {
  const records =
    parse === undefined ? reader : new ParsedRecords(reader, parse, split.badRecords, tally);
  if (!isWhole && !split.options.withPath) return records;
  const path = isWhole ? uriOf(split.path) : split.path;
  return {
    next() {
      const record = records.next();
      return record === END ? END : [path, record];
    },
  };
}

class ParsedRecords implements Cursor {
  constructor(
    private readonly reader: RecordReader,
    private readonly parse: Parse,
    private readonly badRecords: BadRecords,
    private readonly tally: Tally,
  ) {}

  next(): unknown {
    const { reader, parse } = this;
    for (let record = reader.next(); record !== END; record = reader.next()) {
      try {
        record = parse(record);
      } catch (error) {
        this.badRecords.reject(reader, `parse rejected the record (${reasonOf(error)}).`, error);
        this.tally.records++;
        continue;
      }
      if (!(record instanceof Promise)) return record;
      record.catch(() => {});
      throw new SparkException(
        "The parse option returned a promise. Leave it out and use mapAsync on the RDD instead.",
      );
    }
    return END;
  }
}

/** A schema library's message may be pages of JSON, while its `issues` say the same in a line. */
function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (!("issues" in error && Array.isArray(error.issues))) return error.message;
  return error.issues
    .slice(0, 3)
    .map((issue: { path?: unknown; message?: string }) => {
      const path = Array.isArray(issue.path) ? issue.path.map(String).join(".") : "";
      return path === "" ? issue.message : `${path}: ${issue.message}`;
    })
    .join("; ");
}
