// Takes the `partitionBy` fields out of records, and finds the folder that their values stand for.
import { describe } from "../../common/describe.ts";
import { SparkException } from "../../common/errors.ts";
import { errorQuoting } from "../../events/quoting.ts";
import { savedForm } from "../../records/text.ts";
import { emptyMark, folderName } from "../partitions/folder-names.ts";
import { partitionText, partitionTypeOf, type PartitionValue } from "../partitions/values.ts";
import { hasFields, rowMaker, type RowMaker } from "../row-objects.ts";
import type { OutputOptions } from "../writer.ts";
import type { FieldUse, Place } from "./parts.ts";

/** The limit of nearly every file system. */
const MOST_NAME_BYTES = 255;
/** The driver holds the names of all files, and a million folders make no usable dataset. */
const MOST_PARTITIONS = 100_000;
const MISSING = Symbol("missing");

export type Partition = Omit<Place, "task">;

/** The values that have been seen, with one level for each field. */
interface Node<Target> {
  readonly texts: readonly (string | null)[];
  byValue?: Map<unknown, Node<Target>>;
  /** Equal Dates are different objects. */
  byTime?: Map<unknown, Node<Target>>;
  target?: Target;
}

export class PartitionFields<Target> {
  /** The latest record without its partition fields. */
  rest: Record<string, unknown> = {};
  readonly uses: FieldUse[] = [];
  private readonly names: readonly string[];
  private readonly columns: readonly string[] | undefined;
  private readonly root: Node<Target> = { texts: [] };
  private readonly targets = new Map<string, Target>();
  private readonly values: unknown[];
  private readonly cells: unknown[] = [];
  /** The keys of the latest record, and for each the index of its partition field, or -1. */
  private keys: readonly string[] | undefined;
  private levels: readonly number[] = [];
  private makeRest: RowMaker = () => ({});

  constructor(
    options: OutputOptions & { readonly columns?: readonly string[] },
    private readonly newTarget: (partition: Partition) => Target,
  ) {
    this.names = options.partitionBy!;
    this.columns = options.columns;
    this.values = this.names.map(() => MISSING);
  }

  /** Returns the target of the record's partition, and sets `rest`. */
  take(record: unknown): Target {
    const isPlain = hasFields(record) && Object.getPrototypeOf(record) === Object.prototype;
    const fields = isPlain ? record : this.fieldsOf(record);
    if (!this.split(fields)) {
      const keys = Object.keys(fields);
      this.keys = keys;
      this.levels = keys.map((key) => this.names.indexOf(key));
      this.makeRest = rowMaker(keys.filter((key) => !this.names.includes(key)));
      this.values.fill(MISSING);
      this.split(fields);
    }
    this.rest = this.makeRest(this.cells);
    let node = this.root;
    for (const value of this.values) node = node.byValue?.get(value) ?? this.child(node, value);
    return (node.target ??= this.targetOf(node.texts));
  }

  /** Returns false if the record has other keys than the one before. */
  private split(record: Record<string, unknown>): boolean {
    const { keys, levels, cells, values } = this;
    if (keys === undefined) return false;
    let index = 0;
    let cell = 0;
    for (const key in record) {
      if (keys[index] !== key) return false;
      const level = levels[index++];
      if (level < 0) cells[cell++] = record[key];
      else values[level] = record[key];
    }
    return index === keys.length;
  }

  private fieldsOf(record: unknown): Record<string, unknown> {
    const { columns } = this;
    if (Array.isArray(record) && record.length === columns?.length)
      return rowMaker(columns)(record);
    const form = savedForm(record);
    if (hasFields(form)) return { ...form };
    throw errorQuoting(
      describe(record),
      `partitionBy needs objects, with ${describe(this.names)} among their properties, but got ` +
        `${describe(record)}. Map each record to one first, as in ([day, line]) => ({ day, line }).`,
    );
  }

  private child(parent: Node<Target>, given: unknown): Node<Target> {
    const value = savedForm(given);
    const isObject = typeof value === "object" && value !== null;
    const isPlainDate = isObject && Object.getPrototypeOf(value) === Date.prototype;
    const children = isObject ? (parent.byTime ??= new Map()) : (parent.byValue ??= new Map());
    const name = this.names[parent.texts.length];
    const key = isPlainDate
      ? (value as Date).getTime()
      : isObject
        ? this.textOf(name, value)
        : value;
    let child = children.get(key);
    if (child === undefined) {
      // A string that was cut from a chunk of input would keep all of that alive.
      const text = structuredClone(this.textOf(name, value));
      child = { texts: [...parent.texts, text] };
      children.set(typeof key === "string" ? text : key, child);
    }
    return child;
  }

  private textOf(name: string, value: unknown): string | null {
    if (value === MISSING) return null;
    const type = partitionTypeOf(value);
    if (type === undefined && value !== null && value !== undefined) {
      throw errorQuoting(
        describe(value),
        `partitionBy: the property ${describe(name)} holds ${describe(value)}, which no folder can ` +
          "stand for. Map it to a well-formed string, a number, a boolean, a valid Date or null first.",
      );
    }
    if (!this.uses.some((use) => use.name === name && use.type === type)) {
      this.uses.push({ name, type, example: describe(value) });
    }
    return partitionText(value as PartitionValue);
  }

  /** Values such as 1 and 1n have one text, and so one target. */
  private targetOf(texts: readonly (string | null)[]): Target {
    const folders = texts.map((text, level) => folderName(this.names[level], text));
    const long = folders.findIndex((folder) => Buffer.byteLength(folder) > MOST_NAME_BYTES);
    if (long >= 0) {
      throw errorQuoting(
        describe(texts[long]),
        `partitionBy: the property ${describe(this.names[long])} holds ${describe(texts[long])}, which ` +
          `is too long: a folder's name can have ${MOST_NAME_BYTES} bytes, and this one needs ` +
          `${Buffer.byteLength(folders[long])}. Partition by a part of the value, or by a hash of it.`,
      );
    }
    const partition = { folder: `${folders.join("/")}/`, mark: emptyMark(texts) };
    const key = partition.folder + partition.mark;
    if (!this.targets.has(key)) {
      if (this.targets.size === MOST_PARTITIONS) throw tooManyPartitions(this.names);
      this.targets.set(key, this.newTarget(partition));
    }
    return this.targets.get(key)!;
  }
}

function tooManyPartitions(names: readonly string[]): SparkException {
  return new SparkException(
    `partitionBy: ${describe(names)} would make more than ${MOST_PARTITIONS} folders. ` +
      "Partition by something coarser, such as a day in place of a time.",
  );
}
