import { type ByteSource, CHUNK_BYTES } from "../bytes/bytes.ts";

const QUOTE = 34;
const LF = 10;
const CR = 13;

interface Dialect {
  /** Where the first row starts. */
  readonly dataStart: number;
  readonly delimiter: string;
  readonly maxCellBytes: number;
}

/** An executor gets a file's splits in rising order, so a search can end where the last began. */
let lastAnswer: { key: string; position: number; isInside: boolean } | undefined;

/**
 * Whether the line that starts at `position` starts inside a quoted cell.
 *
 * The answer lies in the runs of quotes before it, nearest first. An even run changes nothing. An
 * odd run after a delimiter or a line end opens a cell or closes one. An odd run after any other
 * character closes a cell or is stray text, and either way no cell is open after it. So the search
 * mostly ends at the nearest quote, and where there is none, once a cell would be over the limit.
 */
export function startsInsideQuotes(
  source: ByteSource,
  position: number,
  { dataStart, delimiter, maxCellBytes }: Dialect,
): boolean {
  const key = source.version && JSON.stringify([source.version, dataStart, delimiter]);
  const known =
    lastAnswer !== undefined && lastAnswer.key === key && lastAnswer.position <= position
      ? lastAnswer
      : { position: dataStart, isInside: false };

  const before = new BackwardScan(source, known.position, position);
  const cellStarts = [undefined, LF, CR, delimiter.charCodeAt(0)];
  let isInside = false;
  while (before.skipToQuote(maxCellBytes + CHUNK_BYTES)) {
    let run = 0;
    for (; before.peek() === QUOTE; run++) before.drop();
    if (run % 2 === 0) continue;
    if (!cellStarts.includes(before.peek())) break;
    isInside = !isInside;
  }
  if (before.peek() === undefined && known.isInside) isInside = !isInside;
  if (key !== undefined) lastAnswer = { key, position, isInside };
  return isInside;
}

/** Walks from `position` back to `floor`. */
class BackwardScan {
  private readonly buffer = Buffer.allocUnsafe(4 * CHUNK_BYTES);
  /** How many bytes at the front of `buffer` are still to be seen. They end at `position`. */
  private held = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly floor: number,
    private position: number,
  ) {}

  peek(): number | undefined {
    if (this.held === 0) {
      this.held = Math.max(0, Math.min(this.buffer.length, this.position - this.floor));
      this.source.read(this.buffer.subarray(0, this.held), this.position - this.held);
    }
    return this.held > 0 ? this.buffer[this.held - 1] : undefined;
  }

  drop(count = 1): void {
    this.held -= count;
    this.position -= count;
  }

  /** Goes back until `peek` gives a quote. Returns false if there is none within `distance`. */
  skipToQuote(distance: number): boolean {
    const limit = this.position - distance;
    while (this.position > limit && this.peek() !== undefined) {
      const quote = this.buffer.lastIndexOf(QUOTE, this.held - 1);
      this.drop(this.held - (quote + 1));
      if (quote >= 0) return true;
    }
    return false;
  }
}
