// Reads one partition on an executor: opens its files in turn and hands each to the format.
import { sep } from "node:path";
import { type Cursor, cursorOver, END } from "../records/cursor.ts";
import { SparkException } from "../common/errors.ts";
import { type Batch, type BatchCursor, hasBatches } from "./batch.ts";
import { Spares } from "./bytes/decoding.ts";
import { FileSystems } from "./fs/file-systems.ts";
import { ListedSource } from "./fs/listed-source.ts";
import type { Format, OpenSplit } from "./formats/format.ts";
import { formatOf, type InputFormat, type InputSpec } from "./formats/table.ts";
import { hasScheme } from "./fs/paths.ts";
import { WithFolderFields } from "./partitions/records.ts";
import { withFieldsKnown } from "./partitions/selection.ts";
import { BadRecords, type ReadContext, type RecordReader, type Split } from "./reader.ts";
import type { FileRange } from "./splits.ts";

type Parse = (record: unknown) => unknown;

/** A split, and the path that `withPath` gives for its records. */
export interface NamedSplit extends Split {
  readonly path: string;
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
  return (splits, parse, { metrics }) => {
    const cursors = function* (): Generator<Cursor> {
      for (const split of splits) yield refine(openWithFields(open, split), split, parse, isWhole);
    };
    return new CountedRecords(cursors(), metrics);
  };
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
  for (const { file, start, end } of ranges) {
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
    yield { source, start, end, options, context, badRecords, spares, pushdown, fields, path };
    source.close();
  }
}

/** The records of several cursors, one after another. */
class CountedRecords implements BatchCursor {
  private current: Cursor = cursorOver([]);

  constructor(
    private readonly cursors: Iterator<Cursor>,
    private readonly metrics: ReadContext["metrics"],
  ) {}

  next(): unknown {
    let record = this.current.next();
    while (record === END) {
      const step = this.cursors.next();
      if (step.done) return END;
      this.current = step.value;
      record = this.current.next();
    }
    this.metrics.recordsRead++;
    return record;
  }

  nextBatch(): Batch | undefined {
    const batch = hasBatches(this.current) ? this.current.nextBatch() : undefined;
    if (batch !== undefined) this.metrics.recordsRead += batch.end - batch.start;
    return batch;
  }
}

/** Applies `parse`, then `withPath`. A whole file always comes with its path, as in Spark. */
function refine(
  reader: RecordReader,
  split: NamedSplit,
  parse: Parse | undefined,
  isWhole: boolean,
): Cursor {
  const records = parse === undefined ? reader : new ParsedRecords(reader, parse, split.badRecords);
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
  ) {}

  next(): unknown {
    const { reader, parse } = this;
    for (let record = reader.next(); record !== END; record = reader.next()) {
      try {
        record = parse(record);
      } catch (error) {
        this.badRecords.reject(reader, `parse rejected the record (${reasonOf(error)}).`, error);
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
