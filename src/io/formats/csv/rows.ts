import { SparkException } from "../../../common/errors.ts";
import { type RecordOrigin, type Split, tooLarge } from "../../reader.ts";
import { indexOrLength, Lines } from "../../text/lines.ts";
import { cellEnd, closingQuote, type Dialect, openingQuote, unquote } from "./dialect.ts";

const SPACE = 32;

export const NO_QUOTES_ADVICE = "If quotes are plain text in this file, pass { quote: false }.";

/** The rows of a split that starts at the top of its file, after `skipped` lines. */
export function rowsAfter(split: Split, skipped: number, dialect: Dialect): Rows {
  const lines = new Lines(split);
  lines.skip(skipped);
  return new Rows(lines, dialect, split.context.maxRecordBytes);
}

/**
 * Cuts lines into rows of cells, passing over comments. A quote opens a quoted cell only at the
 * cell's start; anywhere else it is text. `endsInsideQuotes` follows the same rules.
 *
 * Papa Parse takes four times as long to make the same objects, and gives a row no line number.
 */
export class Rows {
  /** The current row is the first `width` of these. The array is used again for the next row. */
  readonly cells: string[] = [];
  width = 0;
  quotedCells = 0;
  problem: string | undefined;
  /** What `lines.count` was on the first line of the current row. */
  firstLine = 0;

  /** -1 if a cell's end cannot be found by comparing single bytes. */
  private readonly delimiterCode: number;
  private readonly quote: string;
  /** -1 if no cell is quoted. */
  private readonly quoteCode: number;

  /** Where the scan stands in `lines.text`. */
  private position = 0;
  /** The current row is `earlierText`, from the chunks before, and `lines.text` from `rowStart` on. */
  private earlierText = "";
  private rowStart = 0;
  /** The chunk whose low bytes are in `bytes`. */
  private copied = "";
  private bytes = Buffer.alloc(0);
  private isWide = false;
  /** Where the next escape is in `searched`, so that a chunk without any is searched only once. */
  private nextEscape = -1;
  private searched = "";
  private searchedFrom = 0;
  /** Set while skipping a row that belongs to the previous split, which reports its errors. */
  private isDiscarding = false;

  constructor(
    readonly lines: Lines,
    private readonly dialect: Dialect,
    private readonly maxCellBytes: number,
  ) {
    const { delimiter, quote, escape } = dialect;
    const isSimple =
      /^[^\u0100-\uffff]$/.test(delimiter) && (quote !== undefined || escape === undefined);
    this.delimiterCode = isSimple ? delimiter.charCodeAt(0) : -1;
    this.quote = quote ?? '"';
    this.quoteCode = quote?.charCodeAt(0) ?? -1;
  }

  /** Moves to the next row that is not empty. */
  advance(): boolean {
    while (this.advanceToAny()) if (!this.isEmpty()) return true;
    return false;
  }

  advanceToAny(): boolean {
    const { lines } = this;
    const { comment } = this.dialect;
    while (lines.advance()) {
      if (comment !== undefined && lines.text.startsWith(comment, lines.start)) continue;
      this.firstLine = lines.count;
      this.earlierText = "";
      this.rowStart = lines.start;
      this.problem = undefined;
      this.quotedCells = 0;
      this.readCells(lines.start);
      return true;
    }
    return false;
  }

  /**
   * Spreadsheets save unused rows as blank cells, all bare or all quoted. A row in which only the
   * first is quoted is how vonk, like Python, writes a record of blank values: that one is not empty.
   */
  isEmpty(): boolean {
    const { cells, width, quotedCells } = this;
    if (cells[0].length > 0 && cells[0].charCodeAt(0) > SPACE) return false;
    for (let index = 0; index < width; index++) if (cells[index].trim() !== "") return false;
    if (quotedCells === 0) return true;
    return width > 1 && quotedCells === width && cells.slice(0, width).join("") === "";
  }

  /** For a split whose first line starts inside a quoted cell. */
  discardRestOfRow(): void {
    const { lines } = this;
    if (!lines.advance()) return;
    this.isDiscarding = true;
    this.readQuotedCell(lines.start, lines.start);
    if (this.position < lines.end) this.readCells(this.position + this.dialect.delimiter.length);
    this.isDiscarding = false;
  }

  origin(): RecordOrigin {
    const { lines, firstLine } = this;
    const origin = lines.origin(firstLine);
    if (lines.count === firstLine) return origin;
    return { ...origin, text: this.earlierText + lines.text.slice(this.rowStart, lines.end) };
  }

  place(): string {
    return this.lines.place(this.firstLine);
  }

  private readCells(from: number): void {
    const { lines, cells, delimiterCode, quoteCode } = this;
    const step = this.dialect.delimiter.length;
    let { text, end } = lines;
    let bytes = this.lowBytesOf(text);
    let width = 0;
    for (let start = from; start <= end;) {
      let stop = start;
      const first = start < end ? bytes[start] : 0;
      if (first !== quoteCode && first !== SPACE && delimiterCode >= 0) {
        // Cells are short, so a loop is faster than a call to indexOf.
        while (stop < end && bytes[stop] !== delimiterCode) stop++;
        if (this.isWide && stop < end && text.charCodeAt(stop) !== delimiterCode) {
          stop = cellEnd(text, stop, end, this.dialect.delimiter);
        }
        cells[width++] = text.slice(start, stop);
      } else if (first === quoteCode && (stop = this.endOfSimpleQuotes(start)) > 0) {
        cells[width++] = text.slice(start + 1, stop - 1);
        this.quotedCells++;
      } else {
        cells[width++] = this.readAnyCell(start);
        ({ text, end } = lines);
        bytes = this.lowBytesOf(text);
        stop = this.position;
      }
      start = stop + step;
    }
    this.width = width;
  }

  /**
   * The low byte of each character, as bytes are scanned faster than a string. A character past
   * Latin-1 may look like a delimiter or a quote there, so a match is checked in the text.
   */
  private lowBytesOf(text: string): Buffer {
    if (text !== this.copied) {
      if (this.bytes.length < text.length) this.bytes = Buffer.allocUnsafe(text.length);
      this.bytes.write(text, "latin1");
      this.isWide = /[\u0100-\uffff]/.test(text);
    }
    // Keeps the same string object, since comparing two equal strings reads them whole.
    this.copied = text;
    return this.bytes;
  }

  /** The end of a quoted cell that holds no quote, escape or line break, as most do, or else 0. */
  private endOfSimpleQuotes(start: number): number {
    const { text, end } = this.lines;
    if (text.charCodeAt(start) !== this.quoteCode) return 0;
    const stop = indexOrLength(text, this.quote, start + 1) + 1;
    if (stop > end || (stop < end && text.charCodeAt(stop) !== this.delimiterCode)) return 0;
    if (this.searched !== text || start < this.searchedFrom || start > this.nextEscape) {
      this.searched = text;
      this.searchedFrom = start;
      this.nextEscape = indexOrLength(text, this.dialect.escape ?? "\\", start);
    }
    return this.nextEscape < stop ? 0 : stop;
  }

  /** Leaves `position` at the end of the cell. */
  private readAnyCell(start: number): string {
    const { text, end } = this.lines;
    const { dialect } = this;
    const opening =
      text.charCodeAt(start) === this.quoteCode ? start : openingQuote(text, start, dialect);
    if (opening >= 0) return this.readQuotedCell(start, opening + 1);
    if (dialect.quote === undefined && dialect.escape !== undefined) return this.readEscaped(start);
    this.position = cellEnd(text, start, end, dialect.delimiter);
    const cell = text.slice(start, this.position);
    return dialect.skipsSpaces && start > this.lines.start ? cell.replace(/^ +/, "") : cell;
  }

  /** In a file without quotes, the escape makes a delimiter, or itself, plain text. */
  private readEscaped(start: number): string {
    const { text, end } = this.lines;
    const { delimiter, escape } = this.dialect;
    let cell = "";
    let index = start;
    for (; index < end && !text.startsWith(delimiter, index); index++) {
      const isEscape =
        text[index] === escape &&
        (text[index + 1] === escape || text.startsWith(delimiter, index + 1));
      if (!isEscape && text[index] === escape && index === end - 1) {
        this.problem =
          "the line ends with the escape, but only a quoted cell can hold a line break.";
      }
      cell += text[isEscape ? ++index : index];
    }
    this.position = index;
    return cell;
  }

  /** Reads on from just inside the quotes, at `from`. */
  private readQuotedCell(start: number, from: number): string {
    const { lines, dialect } = this;
    const openingLine = lines.count;
    const inside = this.readToClosingQuote(from);
    const { text, end } = lines;
    const afterQuote = this.position;
    const isAtEnd = afterQuote >= end || text.charCodeAt(afterQuote) === this.delimiterCode;
    if (!isAtEnd) this.position = cellEnd(text, afterQuote, end, dialect.delimiter);
    if (isAtEnd || text.slice(afterQuote, this.position).trim() === "") {
      this.quotedCells++;
      return unquote(inside, dialect);
    }

    // Text follows the quotes, as in `"Big" Al`. The cell is kept as typed unless it spans cells or rows.
    if (lines.count !== openingLine && !this.isDiscarding) {
      throw new SparkException(
        `${lines.place(openingLine)}: a quote opens a cell and never closes properly; the next ` +
          `one, ${lines.count - openingLine} line(s) on, is in the middle of a cell. ${this.advice()}`,
      );
    }
    if (inside.endsWith("\\") && dialect.escape !== "\\") {
      this.problem =
        "a quote is escaped with a backslash, unlike others in the file. If all are, pass " +
        '{ escape: "\\\\" }.';
    } else if (inside.includes(dialect.delimiter)) {
      this.problem = `text follows the closing quote of a cell. ${this.advice()}`;
    }
    return text.slice(start, this.position);
  }

  /** Returns the text as it is written, and leaves `position` just past the closing quote. */
  private readToClosingQuote(from: number): string {
    const { lines } = this;
    const quote = closingQuote(lines.text, from, this.dialect);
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
      const quote = closingQuote(text, start, this.dialect);
      while (lines.end < quote && lines.following < text.length) lines.advanceAnyway();
      if (!this.isDiscarding) {
        const piece = text.slice(start, quote);
        bytes += Buffer.byteLength(piece);
        if (bytes > this.maxCellBytes) {
          const subject = `${lines.place(openingLine)}: the quoted cell that starts here`;
          const advice = `Its closing quote may be missing. ${NO_QUOTES_ADVICE} `;
          throw tooLarge(subject, this.maxCellBytes, advice);
        }
        inside += piece;
      }
      if (quote < text.length) {
        this.position = quote + 1;
        return inside;
      }
      if (!this.isDiscarding) this.earlierText += text.slice(this.rowStart);
      this.rowStart = 0;
      if (!(this.isDiscarding ? lines.advance() : lines.advanceAnyway())) break;
    }
    this.position = lines.end;
    if (this.isDiscarding) return inside;
    // Skipping this as one bad record would lose the whole rest of the file.
    throw new SparkException(
      `${lines.place(openingLine)}: a quote opens a cell and never closes. ${this.advice()}`,
    );
  }

  private advice(): string {
    const { quote } = this;
    return (
      `Inside a quoted cell, a quote is written twice (${quote}${quote}), or after the character ` +
      `that the escape option names. ${NO_QUOTES_ADVICE}`
    );
  }
}
