// Joins the parts of a side output into one file, in bounded memory.
import { SparkException } from "../../common/errors.ts";
import { type ByteSink, type ByteSource, readRange } from "../bytes/bytes.ts";
import type { Closable } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import type { LinesPart, SidePart } from "./writer.ts";

const PIECE_BYTES = 256 * 1024;
/** Parts that overlap are read side by side, and most others follow each other in one file. */
const MOST_OPEN_FILES = 16;

/** A part, and where its bytes are. */
export type StoredPart = SidePart & { readonly path: string | undefined; readonly start: number };

type StoredLines = StoredPart & LinesPart;

interface SavedLine {
  readonly json: string;
  readonly line: number;
}

/** Lines come first, by file and number, and then the keyed parts in the natural order of keys. */
export function writeParts(
  parts: readonly StoredPart[],
  systems: FileSystems,
  sink: ByteSink,
): void {
  const files = new OpenFiles(systems);
  const keyed = parts.filter((part) => "key" in part);
  if (keyed.length > 1) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    keyed.sort((a, b) => compare(a.key, b.key));
  }
  try {
    for (const group of overlapping(parts.filter((part) => "file" in part))) {
      const pieces = group.length > 1 ? merged(group, files) : files.piecesOf(group[0]);
      for (const piece of pieces) sink.write(piece);
    }
    for (const part of keyed) for (const piece of files.piecesOf(part)) sink.write(piece);
  } finally {
    files.close();
  }
}

/** Parts overlap after a `take`, or if two RDDs have read one file. */
function overlapping(parts: StoredLines[]): StoredLines[][] {
  parts.sort((a, b) => (a.file === b.file ? a.firstLine - b.firstLine : a.file < b.file ? -1 : 1));
  const groups: StoredLines[][] = [];
  let reached = 0;
  for (const [index, part] of parts.entries()) {
    if (part.file !== parts[index - 1]?.file || part.firstLine > reached) {
      groups.push([]);
      reached = 0;
    }
    groups.at(-1)!.push(part);
    reached = Math.max(reached, part.lastLine);
  }
  return groups;
}

/** The records by their `line`, with only the first for each. A part is opened once it is reached. */
function* merged(parts: readonly StoredLines[], files: OpenFiles): Generator<Buffer> {
  const waiting = parts.toReversed();
  let open: { readonly records: Iterator<SavedLine, undefined>; head: SavedLine | undefined }[] =
    [];
  let text = "";
  while (open.length + waiting.length > 0) {
    const line = Math.min(...open.map(({ head }) => head!.line));
    if (waiting.length > 0 && waiting.at(-1)!.firstLine <= line) {
      const records = recordsIn(files.piecesOf(waiting.pop()!));
      open.push({ records, head: records.next().value });
      continue;
    }
    const holders = open.filter(({ head }) => head!.line === line);
    text += `${holders[0].head!.json}\n`;
    for (const holder of holders) holder.head = holder.records.next().value;
    open = open.filter(({ head }) => head !== undefined);
    if (text.length < PIECE_BYTES) continue;
    yield Buffer.from(text);
    text = "";
  }
  yield Buffer.from(text);
}

function* recordsIn(pieces: Iterable<Buffer>): Generator<SavedLine, undefined> {
  const decoder = new TextDecoder();
  let rest = "";
  for (const piece of pieces) {
    const records = decoder.decode(piece, { stream: true }).split("\n");
    records[0] = rest + records[0];
    rest = records.pop()!;
    for (const json of records) yield { json, line: (JSON.parse(json) as SavedLine).line };
  }
}

class OpenFiles {
  private readonly sources = new Map<string, Closable<ByteSource>>();

  constructor(private readonly systems: FileSystems) {}

  *piecesOf({ path, start, bytes }: StoredPart): Generator<Buffer> {
    for (let at = start; at < start + bytes; at += PIECE_BYTES) {
      yield readRange(
        this.open(path!, start + bytes),
        at,
        Math.min(at + PIECE_BYTES, start + bytes),
      );
    }
  }

  close(): void {
    for (const source of this.sources.values()) source.close();
    this.sources.clear();
  }

  private open(path: string, leastSize: number): ByteSource {
    if (!this.sources.has(path)) {
      if (this.sources.size === MOST_OPEN_FILES) this.close();
      const status = this.systems.of(path).stat(path);
      if (status) this.sources.set(path, this.systems.openSource({ path, ...status }));
    }
    const source = this.sources.get(path);
    if (source !== undefined && source.size >= leastSize) return source;
    throw new SparkException(`${path}, with records for saveTo, was removed or cut short.`);
  }
}
