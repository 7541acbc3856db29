// Finds the rows of a row group that a predicate may keep: by the statistics of its chunks, then by
// their dictionaries, then by the statistics of their pages.
import { comparisonsOf, type Facts, rejectsAll } from "../../../predicates.ts";
import type { Predicate } from "../../../pushdown.ts";
import { Column } from "./column.ts";
import { conversionOf } from "./conversions.ts";
import type { Footer } from "./footer.ts";
import type { GroupPages, Rows } from "./row-group.ts";
import type { Field, Leaf } from "./schema.ts";
import { chunkStatistics, factsReader, isAllInDictionary, type Statistics } from "./statistics.ts";
import type { Struct } from "./thrift.ts";

/** A leaf that the predicate tests. */
interface Tested {
  readonly leaf: Leaf;
  readonly factsOf: (statistics: Statistics) => Facts;
  /** Whether it is tested for one value or prefix. A dictionary tells no more of a range than bounds do. */
  isMatched: boolean;
}

const ANY_VALUE: Facts = { values: [], range: { type: "other" } };

export class Skipper {
  /** By path, as JSON. */
  private readonly tested = new Map<string, Tested>();
  private readonly fixed = new Map<string, Facts>();

  constructor(
    private readonly predicate: Predicate,
    fields: readonly Field[],
    private readonly footer: Footer,
  ) {
    for (const { path, operator } of comparisonsOf(predicate)) {
      const key = JSON.stringify(path);
      const field = fieldAt(fields, path);
      if (field?.kind === "leaf") {
        const isMatched = !/[<>]/.test(operator) || this.tested.get(key)?.isMatched === true;
        this.tested.set(key, { leaf: field, factsOf: factsReader(field, footer), isMatched });
      } else if (field !== undefined) {
        if (!isInOptional(field)) this.fixed.set(key, ANY_VALUE);
      } else if (path.length === 1 && !(path[0] in Object.prototype)) {
        this.fixed.set(key, { values: [undefined] });
      }
    }
  }

  /** By the footer alone. */
  rejectsGroup(chunkOf: GroupPages["chunkOf"]): boolean {
    return this.rejects(this.factsOfChunks(chunkOf));
  }

  /** The parts of `rows` that must be read, in order. */
  keptRows(group: GroupPages, rows: Rows): Rows[] {
    const known = this.factsOfChunks(group.chunkOf);
    if (this.rejects(known)) return [];

    for (const [it, facts] of known) {
      const { leaf, isMatched } = it;
      if (!isMatched || !facts?.range || facts.range.type === "other") continue;
      if (!isAllInDictionary(group.chunkOf(leaf))) continue;
      const column = new Column(leaf, conversionOf(leaf, this.footer));
      const dictionary = column.open(group.pagesOf(leaf), []);
      if (dictionary === undefined) continue;
      const entries = Array.from({ length: dictionary.length }, (_, at) => dictionary.at(at));
      known.set(it, { values: [...facts.values.filter((value) => value === null), ...entries] });
      if (this.rejects(known)) return [];
    }
    return this.keptPages(group, rows, known);
  }

  private factsOfChunks(chunkOf: GroupPages["chunkOf"]): Map<Tested, Facts | undefined> {
    const known = new Map<Tested, Facts | undefined>();
    for (const it of this.tested.values()) {
      known.set(it, factsIfReached(it, chunkStatistics(it.leaf, chunkOf(it.leaf))));
    }
    return known;
  }

  private keptPages(group: GroupPages, rows: Rows, known: Map<Tested, Facts | undefined>): Rows[] {
    const changes: { row: number; tested: Tested; statistics: Statistics }[] = [];
    for (const tested of known.keys()) {
      const index = group.columnIndexOf(tested.leaf);
      if (index === undefined) continue;
      const starts = group.startsOf(tested.leaf);
      if (index[1]?.length !== starts.length) continue;
      starts.forEach(({ row }, page) => {
        const length = (starts[page + 1]?.row ?? group.rows) - row;
        changes.push({ row, tested, statistics: pageStatistics(index, page, length) });
      });
    }
    if (changes.length === 0) return [rows];
    changes.sort((a, b) => a.row - b.row);

    const kept: { start: number; end: number }[] = [];
    for (const [index, { row, tested, statistics }] of changes.entries()) {
      known.set(tested, factsIfReached(tested, statistics));
      const start = Math.max(row, rows.start);
      const end = Math.min(changes[index + 1]?.row ?? Infinity, rows.end);
      if (start >= end || this.rejects(known)) continue;
      if (kept.at(-1)?.end === start) kept.at(-1)!.end = end;
      else kept.push({ start, end });
    }
    return kept;
  }

  private rejects(known: ReadonlyMap<Tested, Facts | undefined>): boolean {
    return rejectsAll(this.predicate, (path) => {
      const key = JSON.stringify(path);
      return this.fixed.get(key) ?? known.get(this.tested.get(key)!);
    });
  }
}

function fieldAt(fields: readonly Field[], [name, ...rest]: readonly string[]): Field | undefined {
  const field = fields.find((it) => it.name === name);
  if (rest.length === 0) return field;
  return field?.kind === "struct" ? fieldAt(field.fields, rest) : undefined;
}

function isInOptional({ definition, isOptional }: Field): boolean {
  return definition > Number(isOptional);
}

/** A null may be that of a struct around the leaf, and reading the leaf from it then throws. */
function factsIfReached({ leaf, factsOf }: Tested, statistics: Statistics): Facts | undefined {
  return isInOptional(leaf) && statistics.nulls !== 0 ? undefined : factsOf(statistics);
}

function pageStatistics(index: Struct, page: number, rows: number): Statistics {
  const { 1: nullPages, 2: mins, 3: maxes, 5: nullCounts } = index;
  const nulls = nullCounts?.[page];
  // A writer with statistics switched off may mark a page as null, and give -1 or 0 as its count.
  if (nullPages[page]) return nulls === rows ? { nulls, isAllNull: true } : {};
  return { min: mins?.[page], max: maxes?.[page], nulls };
}
