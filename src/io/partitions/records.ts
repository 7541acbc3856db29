// Adds the fields of a file's folders to its records.
import { dateOf, nanosecondsOf } from "../../records/precise-date.ts";
import { type Batch, type BatchCursor, hasBatches, type Layout, recordMaker } from "../batch.ts";
import type { Vector } from "../batch.ts";
import type { UsedFields } from "../pushdown.ts";
import type { RecordOrigin, RecordReader } from "../reader.ts";
import { type FolderField, valueOfField } from "./fields.ts";
import type { PartitionValue } from "./values.ts";

/** As in Spark, a folder's value replaces a column of the same name. What is no object stays as it is. */
export class WithFolderFields implements RecordReader, BatchCursor {
  private readonly names: readonly string[];
  private readonly values: readonly PartitionValue[];
  /** A vector for each field, with its value in the first `filled` rows. */
  private vectors: Vector[] = [];
  private filled = 0;
  private readonly layouts = new Map<Layout, Layout>();

  constructor(
    private readonly reader: RecordReader,
    fields: readonly FolderField[],
    used: UsedFields | undefined,
  ) {
    const needed = fields.filter(({ name }) => used?.has(name) ?? true);
    this.names = needed.map(({ name }) => name);
    this.values = needed.map(valueOfField);
  }

  next(): unknown {
    return this.addTo(this.reader.next());
  }

  nextBatch(): Batch | undefined {
    const batch = hasBatches(this.reader) ? this.reader.nextBatch() : undefined;
    if (batch === undefined || this.names.length === 0) return batch;
    const { layout, vectors, end } = batch;
    if (layout.kind !== "object" || this.values.some(needsCopies)) return this.asRecords(batch);
    if (this.filled < end) {
      this.filled = Math.max(end, 2 * this.filled);
      this.vectors = this.values.map((value) => vectorOf(value, this.filled));
    }
    if (!this.layouts.has(layout)) {
      const added = this.names.map((name, index): [string, Layout] => [
        name,
        { kind: kindOf(this.values[index]), values: vectors.length + index },
      ]);
      this.layouts.set(layout, { ...layout, fields: [...new Map([...layout.fields, ...added])] });
    }
    return { ...batch, layout: this.layouts.get(layout)!, vectors: [...vectors, ...this.vectors] };
  }

  origin(): RecordOrigin {
    return this.reader.origin();
  }

  place(): string {
    return this.reader.place();
  }

  private asRecords(batch: Batch): Batch {
    const make = recordMaker(batch.layout);
    const { start, end, vectors, text } = batch;
    const records = Array.from({ length: end - start }, (_, index) =>
      this.addTo(make(vectors, text, start + index)),
    );
    return { ...batch, layout: RECORDS, start: 0, end: records.length, vectors: [records] };
  }

  private addTo(record: unknown): unknown {
    if (typeof record !== "object" || record === null || Array.isArray(record)) return record;
    const { names, values } = this;
    for (let index = 0; index < names.length; index++) {
      let value = values[index];
      // A job may change one record's Date.
      if (value instanceof Date) value = dateOf(value.getTime(), nanosecondsOf(value));
      if (names[index] !== "__proto__") (record as Record<string, unknown>)[names[index]] = value;
      else Object.defineProperty(record, "__proto__", { ...ORDINARY, value });
    }
    return record;
  }
}

const RECORDS: Layout = { kind: "any", values: 0 };
const ORDINARY = { writable: true, enumerable: true, configurable: true };

/** A batch has no layout for a `PreciseDate`, and its rows may not share one. */
function needsCopies(value: PartitionValue): boolean {
  return value instanceof Date && nanosecondsOf(value) > 0;
}

function kindOf(value: PartitionValue): "date" | "string" | "number" | "boolean" | "any" {
  if (value instanceof Date) return "date";
  return (["string", "number", "boolean"] as const).find((it) => it === typeof value) ?? "any";
}

function vectorOf(value: PartitionValue, length: number): Vector {
  const kind = kindOf(value);
  if (kind === "string" || kind === "any") return new Array<unknown>(length).fill(value);
  return new Float64Array(length).fill(Number(value));
}
