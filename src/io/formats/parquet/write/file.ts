import { type ByteSink, type ByteSource, copyBytes, readRange } from "../../../bytes/bytes.ts";
import { type ChunkMetadata, type Codec, type PositionedSink, writeChunk } from "./chunk.ts";
import { leavesOf } from "./levels.ts";
import type { Field } from "./nested.ts";
import { type ColumnSchema, elementOf, type FileSchema } from "./schema.ts";
import { deserialize, serialize, type Struct, union } from "./thrift.ts";

const MAGIC = Buffer.from("PAR1");
/** The footer's size, and the magic bytes. */
const TAIL_BYTES = 8;
/** Smaller writes are gathered, as a table of many columns has thousands of them. */
const WRITE_BYTES = 64 * 1024;

export interface RowGroup {
  readonly rows: number;
  readonly chunks: readonly ChunkMetadata[];
}

/** Writes one Parquet file: the columns of each row group in turn, and then the footer. */
export class ParquetFile implements PositionedSink {
  position = 0;
  private readonly groups: RowGroup[] = [];
  private chunks: ChunkMetadata[] = [];
  private gathered: Uint8Array[] = [];
  private flushed = 0;
  private footerBytes: number | undefined;
  private measuredGroups = 0;

  constructor(
    readonly schema: FileSchema,
    private readonly sink: ByteSink,
    private readonly codec: Codec,
  ) {
    this.write(MAGIC);
  }

  write(bytes: Uint8Array): void {
    const isLarge = bytes.length >= WRITE_BYTES;
    if (isLarge || this.position - this.flushed >= WRITE_BYTES) this.flush();
    this.position += bytes.length;
    if (isLarge) {
      this.sink.write(bytes);
      this.flushed = this.position;
    } else this.gathered.push(Buffer.from(bytes));
  }

  encodeColumn({ type, leaves }: ColumnSchema, field: Field | undefined, rows: number): void {
    let index = 0;
    for (const leaf of leavesOf(field, type, rows)) {
      this.chunks.push(writeChunk(leaf, leaves[index++], this.codec, this));
    }
  }

  /** Takes a column's chunks from another file, without decoding them. */
  copyColumn(source: ByteSource, chunks: readonly ChunkMetadata[]): void {
    for (const chunk of chunks) {
      const start = chunk.field_11 ?? chunk.field_9;
      const shift = BigInt(this.position) - start;
      copyBytes(source, this, Number(start), Number(start + chunk.field_7));
      const moved = { ...chunk, field_9: chunk.field_9 + shift };
      this.chunks.push(chunk.field_11 ? { ...moved, field_11: chunk.field_11 + shift } : moved);
    }
  }

  endRowGroup(rows: number): void {
    this.groups.push({ rows, chunks: this.chunks });
    this.chunks = [];
  }

  /** The size that the footer would have now, and the bytes that wait for the sink. */
  get trailingBytes(): number {
    this.footerBytes ??= this.footer([]).length + TAIL_BYTES;
    for (; this.measuredGroups < this.groups.length; this.measuredGroups++) {
      this.footerBytes += serialize(rowGroupStruct(this.groups[this.measuredGroups])).length;
    }
    return this.footerBytes + this.position - this.flushed;
  }

  finish(): void {
    const footer = this.footer(this.groups);
    this.write(footer);
    this.write(new Uint8Array(Uint32Array.of(footer.length).buffer));
    this.write(MAGIC);
    this.flush();
  }

  private footer(groups: readonly RowGroup[]): Uint8Array {
    const columns = [...this.schema.columns.values()];
    const root = elementOf("root", undefined, { children: columns.length });
    const leaves = columns.flatMap((column) => column.leaves);
    // Parquet's FileMetaData.
    return serialize({
      field_1: 1,
      field_2: [root, ...columns.flatMap((column) => column.elements)],
      field_3: BigInt(groups.reduce((sum, { rows }) => sum + rows, 0)),
      field_4: groups.map(rowGroupStruct),
      field_5: this.schema.keyValues.map(([key, value]) => ({ field_1: key, field_2: value })),
      field_6: "vonk",
      // Without this, that each column is ordered as its type is, readers ignore the statistics.
      field_7: leaves.length > 0 ? leaves.map(() => union(1)) : undefined,
    });
  }

  private flush(): void {
    if (this.gathered.length > 0) this.sink.write(Buffer.concat(this.gathered));
    this.gathered = [];
    this.flushed = this.position;
  }
}

function rowGroupStruct({ rows, chunks }: RowGroup): Struct {
  return {
    field_1: chunks.map((chunk) => ({ field_2: 0n, field_3: chunk })),
    field_2: chunks.reduce((sum, chunk) => sum + chunk.field_6, 0n),
    field_3: BigInt(rows),
    field_5: chunks[0]?.field_11 ?? chunks[0]?.field_9,
    field_6: chunks.reduce((sum, chunk) => sum + chunk.field_7, 0n),
  };
}

/** For a file that `ParquetFile` has written. */
export function readRowGroups(source: ByteSource): RowGroup[] {
  const end = source.size - TAIL_BYTES;
  const size = readRange(source, end, source.size).readUInt32LE();
  const groups = deserialize(readRange(source, end - size, end)).field_4 as Struct[];
  return groups.map((group) => ({
    rows: Number(group.field_3),
    chunks: (group.field_1 as Struct[]).map((chunk) => chunk.field_3 as ChunkMetadata),
  }));
}
