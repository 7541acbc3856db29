import { SparkException } from "../../records/errors.ts";
import { tooLarge } from "../reader.ts";
import { indexOrLength, type Lines } from "../text/lines.ts";

const QUOTE = 34;
const SPACE = 32;
const QUOTING_ADVICE = 'Inside a quoted cell, a quote is written twice ("").';

/**
 * Cuts lines into rows of cells, passing over the empty rows. A quote opens a quoted cell only as
 * the cell's first character; anywhere else it is text. quote-state.ts relies on that rule.
 *
 * Papa Parse takes four times as long to make the same objects, and gives a row no line number.
 */
export class Rows {
  /** The current row is the first `width` of these. The array is used again for the next row. */
  readonly cells: string[] = [];
  width = 0;
  /** Set if the current row is malformed. */
  problem: string | undefined;
  /** What `lines.count` was on the first line of the current row. */
  firstLine = 0;

  private readonly delimiterCode: number;

  /** Where the scan stands in `lines.text`. */
  private position = 0;
  /** The row is the earlier split's to read and to find fault with. */
  private isDiscarding = false;

  constructor(
    private readonly lines: Lines,
    private readonly delimiter: string,
    private readonly maxCellBytes: number,
  ) {
    this.delimiterCode = delimiter.charCodeAt(0);
  }

  advance(): boolean {
    const { lines } = this;
    while (lines.advance()) {
      this.firstLine = lines.count;
      this.problem = undefined;
      this.readCells(lines.start);
      if (!this.isEmpty()) return true;
    }
    return false;
  }

  /** For a split whose first line starts inside a quoted cell. */
  discardRestOfRow(): void {
    const { lines } = this;
    if (!lines.advance()) return;
    this.isDiscarding = true;
    this.readQuotedCell(lines.start);
    if (this.position < lines.end) this.readCells(this.position + 1);
    this.isDiscarding = false;
  }

  place(): string {
    return this.lines.place(this.firstLine);
  }

  private readCells(from: number): void {
    const { lines, cells, delimiterCode } = this;
    let { text, end } = lines;
    let width = 0;
    for (let start = from; start <= end;) {
      let stop = start;
      if (start < end && text.charCodeAt(start) === QUOTE) {
        cells[width++] = this.readQuotedCell(start + 1);
        ({ text, end } = lines);
        stop = this.position;
      } else {
        // Cells are short, so this beats the call that indexOf costs.
        while (stop < end && text.charCodeAt(stop) !== delimiterCode) stop++;
        cells[width++] = text.slice(start, stop);
      }
      start = stop + 1;
    }
    this.width = width;
  }

  /** Reads on from just inside the quotes, and leaves `position` at the end of the cell. */
  private readQuotedCell(from: number): string {
    const { lines } = this;
    const openingLine = lines.count;
    const inside = this.readToClosingQuote(from);
    const { text, end } = lines;
    const afterQuote = this.position;
    let stop = afterQuote;
    while (stop < end && text.charCodeAt(stop) !== this.delimiterCode) stop++;
    this.position = stop;
    if (stop === afterQuote || text.slice(afterQuote, stop).trim() === "") {
      return inside.includes('"') ? inside.replaceAll('""', '"') : inside;
    }

    // Text follows the quotes, as in `"Big" Al`. It stays as typed if that hides no cell or row.
    if (lines.count !== openingLine && !this.isDiscarding) {
      throw new SparkException(
        `${lines.place(openingLine)}: a quote opens a cell and never closes properly; the next ` +
          `one, ${lines.count - openingLine} line(s) on, is in the middle of a cell. ${QUOTING_ADVICE}`,
      );
    }
    if (inside.endsWith("\\")) {
      this.problem =
        `a quote is escaped with a backslash. ${QUOTING_ADVICE} ` +
        `Spark writes it so with .option("escape", '"').`;
    } else if (inside.includes(this.delimiter)) {
      this.problem = `text follows the closing quote of a cell. ${QUOTING_ADVICE}`;
    }
    return `"${inside}"${text.slice(afterQuote, stop)}`;
  }

  /** Returns the text as it is written, and leaves `position` just past the closing quote. */
  private readToClosingQuote(from: number): string {
    const { lines } = this;
    const quote = closingQuote(lines.text, from);
    if (quote >= lines.end) return this.readAcrossLines(from);
    this.position = quote + 1;
    return lines.text.slice(from, quote);
  }

  private readAcrossLines(from: number): string {
    const { lines } = this;
    const openingLine = lines.count;
    let inside = "";
    let bytes = 0;
    for (let start = from; ; start = lines.start) {
      const { text } = lines;
      const quote = closingQuote(text, start);
      while (lines.end < quote && lines.following < text.length) lines.advanceAnyway();
      if (!this.isDiscarding) {
        const piece = text.slice(start, quote);
        bytes += Buffer.byteLength(piece);
        if (bytes > this.maxCellBytes) {
          const subject = `${lines.place(openingLine)}: the quoted cell that starts here`;
          throw tooLarge(subject, this.maxCellBytes, "Its closing quote may be missing. ");
        }
        inside += piece;
      }
      if (quote < text.length) {
        this.position = quote + 1;
        return inside;
      }
      if (!(this.isDiscarding ? lines.advance() : lines.advanceAnyway())) break;
    }
    this.position = lines.end;
    if (this.isDiscarding) return inside;
    // Skipping this as one bad record would lose the whole rest of the file.
    throw new SparkException(
      `${lines.place(openingLine)}: a quote opens a cell and never closes. ${QUOTING_ADVICE}`,
    );
  }

  /**
   * Spreadsheets save unused rows as blank cells, all bare or all quoted. A row in which only the
   * first is quoted is how vonk, like Python, writes a record of blank values: that one is kept.
   */
  private isEmpty(): boolean {
    const { cells, width, lines } = this;
    if (cells[0].length > 0 && cells[0].charCodeAt(0) > SPACE) return false;
    for (let index = 0; index < width; index++) if (cells[index].trim() !== "") return false;
    if (lines.count !== this.firstLine) return false;
    const quotes = lines.text.slice(lines.start, lines.end).split('"').length - 1;
    if (quotes === 0) return true;
    return width > 1 && quotes === 2 * width && cells.slice(0, width).join("") === "";
  }
}

/** The first quote from `from` on that is not one of a pair, or the text's length. */
function closingQuote(text: string, from: number): number {
  let quote = indexOrLength(text, '"', from);
  while (quote + 1 < text.length && text.charCodeAt(quote + 1) === QUOTE) {
    quote = indexOrLength(text, '"', quote + 2);
  }
  return quote;
}
