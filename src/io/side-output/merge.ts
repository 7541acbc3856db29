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
    const groups = overlapping(parts.filter((part) => "file" in part));
    for (const group of [...groups, ...keyed.map((part) => [part])]) {
      const sources = group.map((part) => files.piecesOf(part));
      for (const piece of sources.length > 1 ? merged(sources) : sources[0]) sink.write(piece);
    }
  } finally {
    files.close();
  }
}

/** Parts overlap after a `take`, or if two RDDs have read one file. */
function overlapping(parts: (StoredPart & LinesPart)[]): StoredPart[][] {
  parts.sort((a, b) => (a.file === b.file ? a.firstLine - b.firstLine : a.file < b.file ? -1 : 1));
  const groups: StoredPart[][] = [];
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

/** The records of all sources by their `line`, with only the first for each. */
function* merged(sources: readonly Iterable<Buffer>[]): Generator<Buffer> {
  const readers = sources.map(recordsIn);
  const heads = readers.map((reader) => reader.next().value);
  let text = "";
  while (heads.some((head) => head !== undefined)) {
    const least = heads.reduce((a, b) => (a === undefined || (b && b.line < a.line) ? b : a))!;
    for (const [index, head] of heads.entries()) {
      if (head?.line === least.line) heads[index] = readers[index].next().value;
    }
    text += `${least.json}\n`;
    if (text.length < PIECE_BYTES) continue;
    yield Buffer.from(text);
    text = "";
  }
  yield Buffer.from(text);
}

function* recordsIn(
  pieces: Iterable<Buffer>,
): Generator<{ json: string; line: number }, undefined> {
  const decoder = new TextDecoder();
  let rest = "";
  for (const piece of pieces) {
    const records = decoder.decode(piece, { stream: true }).split("\n");
    records[0] = rest + records[0];
    rest = records.pop()!;
    for (const json of records) yield { json, line: (JSON.parse(json) as { line: number }).line };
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
