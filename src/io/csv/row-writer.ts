import { FORMULA } from "../../records/formula.ts";
import type { ByteSink } from "../bytes/bytes.ts";
import { LineWriter } from "../text/line-writer.ts";
import type { OutputOptions } from "../writer.ts";
import { USUAL_DELIMITERS } from "./delimiter.ts";

/** Writes rows of text, with the quotes that a reader needs to get the same rows back. */
export class RowWriter {
  readonly delimiter: string;
  private readonly lines: LineWriter;
  private readonly needsQuotes: RegExp;
  /** For the rows from which a reader finds the delimiter, lest it take another for it. */
  private readonly needsQuotesToBeClear: RegExp;

  constructor(
    sink: ByteSink,
    private readonly options: OutputOptions,
  ) {
    this.delimiter = options.delimiter ?? ",";
    this.lines = new LineWriter(sink, options);
    const special = `"\\r\\n\\ufeff\\x${this.delimiter.charCodeAt(0).toString(16).padStart(2, "0")}`;
    this.needsQuotes = new RegExp(`[${special}]`);
    this.needsQuotesToBeClear = new RegExp(`[${special}${USUAL_DELIMITERS.join("")}]`);
  }

  /** Carries out `escapeFormulas`. */
  guard(text: string): string {
    return this.options.escapeFormulas && FORMULA.test(text) ? `'${text}` : text;
  }

  addHeader(names: readonly string[]): void {
    this.add(
      names.map((name) => this.guard(name)),
      false,
    );
  }

  add(cells: readonly string[], hasNames: boolean): void {
    const isBelowClearHeader = hasNames && this.options.header !== false && cells.length > 1;
    const needsQuotes = isBelowClearHeader ? this.needsQuotes : this.needsQuotesToBeClear;
    let line = "";
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index];
      const text = needsQuotes.test(cell) ? quote(cell) : cell;
      line = index === 0 ? text : line + this.delimiter + text;
    }
    this.lines.add(cells.every(isBlank) ? this.blankRow(cells) : line);
  }

  flush(): void {
    this.lines.flush();
  }

  /** Readers pass over a row of blank cells, unless its first, and not every one, is quoted. */
  private blankRow([first = "", ...rest]: readonly string[]): string {
    const others = rest.map((cell) => (this.needsQuotesToBeClear.test(cell) ? quote(cell) : cell));
    return [quote(first), ...others].join(this.delimiter);
  }
}

function quote(cell: string): string {
  return `"${cell.replaceAll('"', '""')}"`;
}

function isBlank(cell: string): boolean {
  return cell.trim() === "";
}
