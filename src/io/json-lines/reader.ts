import { END } from "../../records/cursor.ts";
import { SparkException } from "../../records/errors.ts";
import { fromTheTop, type RecordReader, type Split } from "../reader.ts";
import { ENCODING_ADVICE } from "../text/encodings.ts";
import { Lines } from "../text/lines.ts";
import { parseExactJson } from "./exact-json.ts";

/** 2^53 has 16 digits. Digits after a quote or a point are part of a string or a fraction. */
const LONG_INTEGER = /(?<![\d."])\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d/g;

export class JsonLinesReader implements RecordReader {
  private readonly lines: Lines;
  private hasCheckedShape = false;
  /** Where the next long integer may be in the chunk: one search serves hundreds of lines. */
  private longIntegerAt = -1;

  constructor(private readonly split: Split) {
    this.lines = new Lines(split, "fail");
  }

  next(): unknown {
    const { lines } = this;
    while (lines.advance()) {
      const hasLongInteger = this.hasLongInteger();
      if (lines.start === lines.end) continue;
      const line = lines.text.slice(lines.start, lines.end);
      let record: unknown;
      try {
        record = JSON.parse(line);
      } catch (error) {
        this.reject(line, error as Error);
        continue;
      }
      if (Array.isArray(record)) this.checkShape();
      return hasLongInteger ? parseExactJson(line) : record;
    }
    return END;
  }

  place(): string {
    return this.lines.place();
  }

  private hasLongInteger(): boolean {
    const { text, start, end } = this.lines;
    if (start === 0 || this.longIntegerAt < start) {
      LONG_INTEGER.lastIndex = start;
      this.longIntegerAt = LONG_INTEGER.exec(text)?.index ?? Infinity;
    }
    return this.longIntegerAt < end;
  }

  private reject(line: string, error: Error): void {
    if (line.trim() === "") return;
    this.checkShape();
    const advice = line.includes("\0")
      ? ` It holds zero bytes, as UTF-16 does. ${ENCODING_ADVICE}`
      : "";
    this.split.badRecords.reject(this, `the line is not valid JSON (${error.message}).${advice}`);
  }

  /** Refuses a file that is one JSON document, some of whose lines might pass for records. */
  private checkShape(): void {
    if (this.hasCheckedShape) return;
    this.hasCheckedShape = true;
    const { name } = this.split.source;
    const kind = documentKind(name, new Lines(fromTheTop(this.split), "fail"));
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
    items = JSON.parse(first) as unknown[];
  } catch {
    return /^\[\s*($|[{[].*[{[,}\]]$)/s.test(first) ? "one JSON array" : undefined;
  }
  if (nextFilledLine(lines) !== undefined) return undefined;
  // A lone array may also be a file's only record, such as a pair. Then only the name can tell.
  const isSavedPart = /(^|[\\/])part-\d+[^\\/]*$/.test(name);
  const isNamedAsLines = /\.(jsonl|ndjson)(\.gz)?$/i.test(name);
  const isRecord = isSavedPart || (isNamedAsLines && !items.every(isJsonObject));
  return isRecord ? undefined : "one JSON array";
}

function isJsonObject(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function nextFilledLine(lines: Lines): string | undefined {
  for (let line = lines.next(); line !== END; line = lines.next()) {
    if (line.trim() !== "") return line.trim();
  }
  return undefined;
}
