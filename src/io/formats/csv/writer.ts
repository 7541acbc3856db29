import { isDeepStrictEqual } from "node:util";
import { errorQuoting } from "../../../events/quoting.ts";
import { describe } from "../../../common/describe.ts";
import { SparkException } from "../../../common/errors.ts";
import { formulaNotice, isFormula } from "../../../records/formula.ts";
import { fieldText, savedForm } from "../../../records/text.ts";
import { type ByteSink, copyBytes } from "../../bytes/bytes.ts";
import { extensionOf } from "../../bytes/compression.ts";
import type { Summary } from "../../commit/summary.ts";
import { hasFields } from "../../row-objects.ts";
import { wholeSplit } from "../../reader.ts";
import { onlyPartitionFields } from "../../saving/options.ts";
import type {
  Encoder,
  EncoderOptions,
  ExistingColumns,
  RecordWriter,
  Segment,
} from "../../writer.ts";
import type { StructType } from "../column-types.ts";
import type { CsvWriteOptions } from "./options.ts";
import { RowWriter } from "./row-writer.ts";
import { rowsAfter } from "./rows.ts";
import { mayBeNames } from "./sample.ts";

/** Records that are keyed by their data would otherwise make a table that is nearly all empty. */
const MOST_COLUMNS = 20_000;

const BOM = "\ufeff";

const NO_HEADER_NOTICE =
  "the file has no header, so readers will take its first row for one. Name the columns with the " +
  "columns option, or pass { header: false } both here and to sc.csv";

interface Columns {
  /** In the order of their first appearance. Undefined for arrays without the columns option. */
  readonly names: readonly string[] | undefined;
  readonly width: number;
  readonly hasHeader: boolean;
  readonly hasBom: boolean;
  /** How many cells below the header were escaped as formulas. */
  readonly escaped: number;
  /** Whether later records added columns, so that the header and earlier rows are short. */
  readonly hasGrown: boolean;
  /** Whether a reader would take the first row for a header, if the file had none. */
  readonly startsLikeHeader?: boolean;
}

/** Undefined for a segment without records. */
type Layout = Columns | undefined;

export class CsvEncoder implements Encoder<Layout> {
  readonly extension: string;

  private readonly options: EncoderOptions<CsvWriteOptions>;

  constructor(options: EncoderOptions<CsvWriteOptions>) {
    const columns = options.columns?.filter((name) => !options.partitionBy?.includes(name));
    this.options = { ...options, columns };
    const kind = options.delimiter === "\t" ? ".tsv" : ".csv";
    this.extension = kind + extensionOf(options.compression);
  }

  open(nextSegment: () => ByteSink, shared?: Layout): RecordWriter<Layout> {
    // The cells of a segment that is written again have been escaped already.
    const options = shared
      ? { ...this.options, columns: shared.names, escapeFormulas: false }
      : this.options;
    return new CsvWriter(new RowWriter(nextSegment(), options), options);
  }

  portable(record: Record<string, unknown>): unknown {
    const copy = { ...record };
    for (const name in copy) {
      const value = copy[name];
      if (typeof value === "string" || typeof value === "number" || value === undefined) continue;
      copy[name] = textOf(value);
    }
    return copy;
  }

  unify(layouts: readonly Layout[]): Layout {
    const seen = layouts.filter((layout) => layout !== undefined);
    const misfit = seen.find(({ names, width }) =>
      names === undefined ? seen[0].names !== undefined || width !== seen[0].width : !seen[0].names,
    );
    if (misfit !== undefined) throw mixedShapes(shapeOf(misfit), seen[0]);
    const { columns, existing, partitionBy } = this.options;
    const own = columns ?? (seen[0]?.names && [...new Set(seen.flatMap((c) => c.names ?? []))]);
    if (partitionBy && own?.length === 0) throw onlyPartitionFields("saveAsCsv");
    const isAdded = existing?.areSiblings === false;
    const names =
      own || seen.length > 0 ? own && this.arranged(own) : isAdded ? namesOf(existing) : undefined;
    const width = names?.length ?? seen[0]?.width ?? 0;
    const hasHeader = names !== undefined && this.options.header !== false;
    const hasBom = this.options.bom ?? false;
    return { names, width, hasHeader, hasBom, escaped: 0, hasGrown: false };
  }

  checkFits(shared: Layout, { folder, types, areSiblings }: ExistingColumns): void {
    if (areSiblings || !shared?.width) return;
    const old = [...types.fields.keys()];
    const { names, width } = shared;
    if (names && !isUnnamed(types) ? isDeepStrictEqual(names, old) : width === old.length) return;
    const added = names?.filter((name) => !types.fields.has(name));
    const theirs = isUnnamed(types) ? `${old.length} columns` : `the columns ${describe(old)}`;
    const ours = added?.length && !isUnnamed(types) ? `also ${describe(added)}` : shapeOf(shared);
    throw new SparkException(
      `saveAsCsv: the files in ${folder} have ${theirs}, but the records have ${ours}. ` +
        "Give the same columns and delimiter, or save the whole dataset again with { overwrite: true }.",
    );
  }

  isFinal(layout: Layout, shared: Layout): boolean {
    const hasSameTop = layout?.hasHeader === shared?.hasHeader && layout?.hasBom === shared?.hasBom;
    return hasSameRows(layout, shared) && hasSameTop;
  }

  joinable(shared: Layout): Layout {
    return shared && { ...shared, hasHeader: false, hasBom: false };
  }

  summaryOf(shared: Layout): Summary {
    return shared?.hasHeader ? {} : { header: false, columns: shared?.names };
  }

  noticeOf(layouts: readonly Layout[]): string | undefined {
    const { singleFile, escapeFormulas, header } = this.options;
    if (!singleFile) return undefined;
    const shared = this.unify(layouts);
    let count = shared?.hasHeader ? shared.names!.filter(isFormula).length : 0;
    for (const layout of layouts) count += layout?.escaped ?? 0;
    const mayLoseRow =
      header === undefined && !shared?.hasHeader && layouts.find(Boolean)?.startsLikeHeader;
    const notices = [
      escapeFormulas === undefined && formulaNotice(count, "{ escapeFormulas: false }"),
      mayLoseRow && NO_HEADER_NOTICE,
    ];
    return notices.filter(Boolean).join(". Also, ") || undefined;
  }

  merge(segments: Iterable<Segment<Layout>>, shared: Layout, sink: ByteSink): void {
    const writer = new RowWriter(sink, this.options);
    const names = shared?.names ?? [];
    if (shared?.hasBom) writer.lines.addText(BOM);
    if (shared?.hasHeader) writer.addHeader(names);
    writer.lines.flush();
    for (const { source, layout } of segments) {
      if (layout === undefined) continue;
      if (hasSameRows(layout, shared) && !layout.hasHeader) {
        copyBytes(source, sink);
        continue;
      }
      for (const cells of this.recordsOf({ source, layout }, shared)) writer.add(cells, names);
      writer.lines.flush();
    }
  }

  *recordsOf({ source, layout }: Segment<Layout>, shared: Layout): Generator<string[]> {
    const dialect = { delimiter: this.options.delimiter ?? ",", quote: '"' };
    const rows = rowsAfter(wholeSplit(source, {}), 0, dialect);
    const indexes = new Map(layout?.names?.map((name, index) => [name, index]));
    const origins = (shared?.names ?? []).map((name) => indexes.get(name) ?? Infinity);
    if (layout?.hasHeader) rows.advance();
    while (rows.advance()) {
      yield origins.map((origin) => (origin < rows.width ? rows.cells[origin] : ""));
    }
  }

  /** Spark reads the columns of all files by their position, so the existing order counts. */
  private arranged(names: readonly string[]): readonly string[] {
    const { existing, columns } = this.options;
    const old = existing && namesOf(existing);
    if (!old || !names.every((name) => existing.types.fields.has(name))) return names;
    return !existing.areSiblings || (!columns && names.length === old.length) ? old : names;
  }
}

function namesOf({ types }: ExistingColumns): string[] | undefined {
  return isUnnamed(types) ? undefined : [...types.fields.keys()];
}

/** Files without a header have only a count of columns. */
function isUnnamed(types: StructType): boolean {
  return types.isTuple === true;
}

function textOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  return value instanceof Date ? (value.toJSON() ?? String(value)) : fieldText(value);
}

function hasSameRows(layout: Layout, shared: Layout): boolean {
  if (layout === undefined || layout.hasGrown || layout.width !== shared?.width) return false;
  return layout.names?.every((name, index) => name === shared.names?.[index]) ?? true;
}

function shapeOf({ names, width }: Pick<Columns, "names" | "width">): string {
  return names === undefined ? `${width} unnamed value(s)` : `the properties ${describe(names)}`;
}

function mixedShapes(record: string, others: Pick<Columns, "names" | "width">): SparkException {
  return errorQuoting(
    record,
    `saveAsCsv: a record has ${record}, while another has ${shapeOf(others)}. Map all records ` +
      "to objects, or to arrays of one length, which the columns option can name.",
  );
}

/** Turns the records of one task into rows, and collects the column names. */
class CsvWriter implements RecordWriter<Layout> {
  private names: string[] | undefined;
  private readonly indexes = new Map<string, number>();
  private firstWidth: number | undefined;
  private hasHeader = false;
  private hasBom = false;
  private escaped = 0;
  private startsLikeHeader = false;

  constructor(
    private readonly rows: RowWriter,
    private readonly options: CsvWriteOptions,
  ) {
    this.names = options.columns && [...options.columns];
    this.names?.forEach((name, index) => this.indexes.set(name, index));
  }

  add(given: unknown): void {
    const record = savedForm(given);
    const cells = hasFields(record) ? this.cellsByName(record) : this.cellsInOrder(record);
    if (this.firstWidth === undefined) this.start(cells);
    this.rows.add(cells, this.names);
  }

  bufferedBytes(): number {
    return this.rows.lines.bufferedBytes();
  }

  flush(): void {
    this.rows.lines.flush();
  }

  finish(): Layout[] {
    const { names, firstWidth, hasHeader, hasBom, escaped, startsLikeHeader } = this;
    this.rows.lines.flush();
    if (firstWidth === undefined) return [undefined];
    const width = names?.length ?? firstWidth;
    return [
      { names, width, hasHeader, hasBom, escaped, startsLikeHeader, hasGrown: width > firstWidth },
    ];
  }

  private start(cells: readonly string[]): void {
    const { header, singleFile, bom = false } = this.options;
    this.firstWidth = cells.length;
    this.startsLikeHeader = cells.length > 2 || mayBeNames(cells);
    if (this.names === undefined && header === true) {
      throw new SparkException(
        "saveAsCsv: { header: true } needs column names, and these records are not objects. " +
          "Name them with the columns option.",
      );
    }
    // A single file gets its one header and byte order mark at the commit.
    this.hasBom = bom && !singleFile;
    if (this.hasBom) this.rows.lines.addText(BOM);
    this.hasHeader = this.names !== undefined && header !== false && !singleFile;
    if (this.hasHeader) this.rows.addHeader(this.names ?? []);
  }

  private cellsByName(record: Record<string, unknown>): string[] {
    const keys = Object.keys(record);
    const { firstWidth: width } = this;
    if (this.names === undefined && width !== undefined) {
      throw mixedShapes(`the properties ${describe(keys)}`, { names: undefined, width });
    }
    const names = (this.names ??= []);
    const cells = names.map(() => "");
    for (let position = 0; position < keys.length; position++) {
      const key = keys[position];
      const value = record[key];
      let index = names[position] === key ? position : this.indexes.get(key);
      if (index === undefined) {
        if (this.options.columns !== undefined && value === undefined) continue;
        index = this.addColumn(names, key);
      }
      cells[index] = this.cellText(value);
    }
    return cells;
  }

  private addColumn(names: string[], name: string): number {
    if (this.options.columns !== undefined) {
      throw new SparkException(
        `saveAsCsv: a record has the property ${describe(name)}, which is not in the columns option ` +
          `${describe(names)}. Add it to columns, or drop it with map first.`,
      );
    }
    if (names.length >= MOST_COLUMNS) {
      throw new SparkException(
        `saveAsCsv: the records have more than ${MOST_COLUMNS} different properties, such as ` +
          `${describe(name)}. If so many are meant, list them in the columns option.`,
      );
    }
    this.indexes.set(name, names.length);
    return names.push(name) - 1;
  }

  private cellsInOrder(record: unknown): string[] {
    const values: unknown[] = Array.isArray(record) ? record : [record];
    const { columns } = this.options;
    if (columns !== undefined && values.length !== columns.length) {
      throw errorQuoting(
        describe(record),
        `saveAsCsv: the record ${describe(record)} has ${values.length} value(s), but the columns ` +
          `option names ${columns.length}.`,
      );
    }
    const { names, firstWidth: width = values.length } = this;
    if (columns === undefined && (names !== undefined || values.length !== width)) {
      throw mixedShapes(`${values.length} unnamed value(s), ${describe(record)}`, { names, width });
    }
    return Array.from(values, (value) => this.cellText(value));
  }

  private cellText(value: unknown): string {
    if (typeof value === "number") return String(value);
    const text = typeof value === "string" ? value : textOf(value);
    if (!this.rows.escapes(text)) return text;
    this.escaped++;
    return `'${text}`;
  }
}
