import { END } from "../../../records/cursor.ts";
import { SparkException } from "../../../common/errors.ts";
import type { Batch, BatchCursor } from "../../batch.ts";
import { fromTheTop, type RecordOrigin, type RecordReader, type Split } from "../../reader.ts";
import { hasFields } from "../../row-objects.ts";
import { ENCODING_ADVICE } from "../../text/encodings.ts";
import { LineBatches } from "../../text/line-batches.ts";
import { Lines } from "../../text/lines.ts";
import { type MarkedJson, markLongIntegers, parseExactJson } from "./extended-json.ts";
import { scanOfFields } from "./used-fields.ts";

const LONG_DIGITS = /\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d/;
const NON_FINITE = /NaN|Infinity/;

export class JsonLinesReader implements RecordReader, BatchCursor {
  private readonly lines: Lines;
  private readonly batches: LineBatches | undefined;
  private hasCheckedShape = false;
  private chunk: MarkedJson | undefined;
  /** What `lines.chunkCount` was when `chunk` was made. */
  private chunkCount = 0;
  /**
   * Patterns of valid lines on which the fast parser has failed. Such lines then go straight to
   * `parseExactJson`, since a thrown error takes as long as parsing many lines.
   */
  private readonly slowPatterns: RegExp[] = [];

  constructor(private readonly split: Split) {
    this.lines = new Lines(split);
    const fields = split.pushdown?.fields;
    const scan = fields && scanOfFields(fields);
    this.batches = scan && new LineBatches(this.lines, scan);
  }

  nextBatch(): Batch | undefined {
    return this.batches?.nextBatch();
  }

  next(): unknown {
    const { lines, batches } = this;
    for (;;) {
      let record = batches === undefined ? END : batches.nextRegular();
      if (record !== END) return record;
      if (!lines.advance()) return END;
      if (lines.start === lines.end) continue;
      try {
        record = this.parseLine();
      } catch {
        record = this.parseOrReject();
        if (record === END) continue;
      }
      if (Array.isArray(record)) this.checkShape();
      return record;
    }
  }

  origin(): RecordOrigin {
    return this.lines.origin();
  }

  place(): string {
    return this.lines.place();
  }

  private parseLine(): unknown {
    const { text, start, end, chunkCount } = this.lines;
    if (this.slowPatterns.length > 0 || this.batches !== undefined) {
      const line = text.slice(start, end);
      if (this.slowPatterns.some((pattern) => pattern.test(line))) return parseExactJson(line);
      // Most of this chunk's lines are not parsed here, so it is not worth marking them all.
      if (this.batches !== undefined) return markLongIntegers(line).parse(0, line.length);
    }
    if (this.chunkCount !== chunkCount) {
      this.chunk = markLongIntegers(text);
      this.chunkCount = chunkCount;
    }
    return this.chunk!.parse(start, end);
  }

  private parseOrReject(): unknown {
    const given = this.lines.text.slice(this.lines.start, this.lines.end);
    // Files that were joined with `cat` may each have brought a BOM.
    const line = given.replace(/^\ufeff/, "");
    if (line.trim() === "") return END;
    try {
      const record = parseExactJson(line);
      if (line === given) this.slowPatterns.push(NON_FINITE.test(line) ? NON_FINITE : LONG_DIGITS);
      return record;
    } catch (error) {
      this.checkShape();
      const advice = line.includes("\0")
        ? ` It holds zero bytes, as UTF-16 does. ${ENCODING_ADVICE}`
        : "";
      const problem = `the line is not valid JSON (${(error as Error).message}).${advice}`;
      this.split.badRecords.reject(this, problem);
      return END;
    }
  }

  /** Refuses a file that is one JSON document, some of whose lines might pass for records. */
  private checkShape(): void {
    if (this.hasCheckedShape) return;
    this.hasCheckedShape = true;
    const { name } = this.split.source;
    const kind = documentKind(name, new Lines(fromTheTop(this.split)));
    if (kind === undefined) return;
    throw new SparkException(
      `${name} is ${kind}, not JSON Lines, which has one value on each line. Convert it with ` +
        `jq -c '${kind.endsWith("array") ? ".[]" : "."}', or read it with sc.wholeTextFiles and JSON.parse.`,
    );
  }
}

function documentKind(name: string, lines: Lines): string | undefined {
  const first = nextFilledLine(lines) ?? "";
  if (first === "{") return "JSON that is spread over several lines";
  if (!first.startsWith("[")) return undefined;
  let items: unknown[];
  try {
    items = parseExactJson(first) as unknown[];
  } catch {
    return /^\[\s*($|[{[].*[{[,}\]]$)/s.test(first) ? "one JSON array" : undefined;
  }
  if (nextFilledLine(lines) !== undefined) return undefined;
  // A lone array may also be a file's only record, such as a pair. Then only the name can tell.
  const isSavedPart = /(^|[\\/])part-\d+[^\\/]*$/.test(name);
  const isNamedAsLines = /\.(jsonl|ndjson)(\.\w+)?$/i.test(name);
  const isRecord = isSavedPart || (isNamedAsLines && !items.every(hasFields));
  return isRecord ? undefined : "one JSON array";
}

function nextFilledLine(lines: Lines): string | undefined {
  for (let line = lines.next(); line !== END; line = lines.next()) {
    if (line.trim() !== "") return line.trim();
  }
  return undefined;
}
