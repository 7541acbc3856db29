import { isDeepStrictEqual } from "node:util";
import { SparkException } from "../../../../common/errors.ts";
import { type ByteSource, readRange } from "../../../bytes/bytes.ts";
import { unreadable, Unsupported } from "./errors.ts";
import { type Field, fieldsOf, type Leaf, leavesOf } from "./schema.ts";
import { checkedSize, type Struct, ThriftReader } from "./thrift.ts";

/** Most footers fit in the first read, and so does all of a small file. */
const TAIL_BYTES = 128 * 1024;

export interface Footer {
  readonly fields: readonly Field[];
  readonly leaves: readonly Leaf[];
  readonly keyValues: ReadonlyMap<string, string>;
  readonly createdBy: string;
  readonly groups: readonly RowGroup[];
  /** For each leaf: whether the file says that its bounds are in the order of its type. */
  readonly isOrdered: readonly boolean[];
  /** For each leaf: false if the statistics of every row group say that it has no nulls. */
  readonly mayHaveNulls: readonly boolean[];
  /** For each leaf: false if they say that it has nothing else. */
  readonly mayHaveValues: readonly boolean[];
  /** The end of the file, from the footer's start or before. */
  readonly tail: Buffer;
}

export interface RowGroup {
  readonly rows: number;
  /** Where it lies in the file. */
  readonly start: number;
  readonly bytes: number;
  /** Where its metadata lies in `tail`. A wide file's would fill the heap if all were kept parsed. */
  readonly metadataAt: number;
}

export interface Extent {
  readonly start: number;
  readonly end: number;
}

/** One leaf's values in one row group. */
export interface Chunk extends Extent {
  readonly codec: number;
  /** With nulls and empty lists. */
  readonly entries: number;
  readonly decodedBytes: number;
  readonly encodings: readonly number[];
  readonly encodingCounts?: readonly Struct[];
  readonly statistics?: Struct;
  readonly offsetIndex?: Extent;
  readonly columnIndex?: Extent;
}

/** An executor often gets several splits of one file in a row. */
let latest: { version: string | undefined; footer: Footer } | undefined;

export function readFooter(source: ByteSource): Footer {
  const { version } = source;
  try {
    const tail = readTail(source);
    const isSame = version !== undefined && latest?.version === version;
    if (!isSame || !latest!.footer.tail.equals(tail))
      latest = { version, footer: parseFooter(tail) };
    return latest!.footer;
  } catch (error) {
    throw unreadable(source, error);
  }
}

function readTail(source: ByteSource): Buffer {
  const { size } = source;
  const tail = readRange(source, Math.max(0, size - TAIL_BYTES), size);
  const magic = tail.toString("latin1", tail.length - 4);
  if (magic === "PAR1" && size >= 12) {
    const length = tail.readUInt32LE(tail.length - 8) + 8;
    checkedSize(length, size - 4, "the footer's length");
    if (length <= tail.length) return tail;
    // A damaged length could ask for most of the file. A footer starts with its version and schema.
    if (length > 64 * TAIL_BYTES) checkStart(readRange(source, size - length, size - length + 3));
    return readRange(source, size - length, size);
  }
  if (readRange(source, 0, 4).toString() === "PAR1") throw new Error("it has no footer");
  throw new SparkException(
    `${source.name} is not a Parquet file, or is compressed or encrypted as a whole. ` +
      'If it only lies among the input, use a glob such as "*.parquet".',
  );
}

function checkStart(bytes: Buffer): void {
  if (bytes[0] !== 0x15 || bytes[2] !== 0x19) throw new Error("the footer's length is wrong");
}

function parseFooter(tail: Buffer): Footer {
  const thrift = new ThriftReader(tail, tail.length - 8 - tail.readUInt32LE(tail.length - 8));
  const mayHaveNulls: boolean[] = [];
  const mayHaveValues: boolean[] = [];
  const file = thrift.struct(4, (): RowGroup => {
    const metadataAt = thrift.at;
    const { 1: columns, 3: rows } = thrift.struct();
    let start = Infinity;
    let bytes = 0;
    for (const [index, { 3: chunk }] of (columns as Struct[]).entries()) {
      const nulls = chunk?.[12]?.[3];
      mayHaveNulls[index] ||= nulls !== 0;
      mayHaveValues[index] ||= nulls === undefined || nulls !== chunk[5];
      start = Math.min(start, chunk ? startOf(chunk) : Infinity);
      bytes += checkedSize(chunk?.[7] ?? 0, Infinity, "a column's length");
    }
    return { rows: checkedSize(rows, Infinity, "a number of rows"), start, bytes, metadataAt };
  });
  const fields = fieldsOf(file[2]);
  const leaves = fields.flatMap(leavesOf);
  const groups = (file[4] as RowGroup[]).filter(({ rows }) => rows > 0);
  // Some writers leave the total at 0.
  if (file[3] !== 0 && file[3] !== groups.reduce((sum, { rows }) => sum + rows, 0)) {
    throw new Error("its row groups do not add up to its number of rows");
  }
  const pairs = (file[5] ?? []) as Struct[];
  return {
    fields,
    leaves,
    keyValues: new Map(pairs.map((pair) => [String(pair[1]), String(pair[2] ?? "")])),
    createdBy: String(file[6] ?? ""),
    groups,
    isOrdered: leaves.map(({ column }) => file[7]?.[column]?.[1] !== undefined),
    mayHaveNulls,
    mayHaveValues,
    tail,
  };
}

/** Whether a field is among the paths that vonk has listed under a key of the footer. */
export function listsPath({ keyValues }: Footer, key: string, { path }: Field): boolean {
  const paths = JSON.parse(keyValues.get(key) ?? "[]") as string[][];
  return paths.some((other) => isDeepStrictEqual(other, path));
}

/** Writers without a dictionary may give its position as 0. */
function startOf({ 9: data, 11: dictionary }: Struct): number {
  return dictionary > 0 && (dictionary < data || data === 0) ? dictionary : data;
}

/** Gives a row group's chunk of each leaf, checked against a file of `size` bytes. */
export function chunksOf(footer: Footer, group: RowGroup, size: number): (leaf: Leaf) => Chunk {
  const columns = new ThriftReader(footer.tail, group.metadataAt).struct()[1] as Struct[];
  if (columns.length !== footer.leaves.length) throw new Error("a row group lacks columns");
  const extent = (start: number, length: number): Extent => ({
    start: checkedSize(start, size, "a position in the footer"),
    end: start + checkedSize(length, size - start, "a length in the footer"),
  });
  return ({ column, repetition, path }) => {
    const { 1: otherFile, 3: chunk, 8: encryption, ...indexes } = columns[column];
    if (otherFile?.length > 0 || encryption !== undefined) {
      const reason = encryption === undefined ? "lies in another file" : "is encrypted";
      throw new Unsupported(`the column ${path.join(".")} ${reason}.`);
    }
    const entries = checkedSize(
      chunk[5],
      repetition > 0 ? Infinity : group.rows,
      "a column's size",
    );
    if (entries < group.rows) throw new Error(`the column ${path.join(".")} lacks values`);
    return {
      ...extent(startOf(chunk), chunk[7]),
      codec: chunk[4],
      entries,
      decodedBytes: chunk[6],
      encodings: chunk[2] ?? [],
      encodingCounts: chunk[13],
      statistics: chunk[12],
      offsetIndex: indexes[5] > 0 ? extent(indexes[4], indexes[5]) : undefined,
      columnIndex: indexes[7] > 0 ? extent(indexes[6], indexes[7]) : undefined,
    };
  };
}
