// The tasks of a save with `partitionBy`. A task sorts its records by partition into blocks, which
// spill to disk, so it needs no open file for each partition. At its end it knows how much each
// has: it writes the large ones itself, and sends the blocks of the small ones through a shuffle,
// where those of many tasks become one file.
import type { RecordClasses } from "../../records/classes.ts";
import { Decoder } from "../../records/codec/decoder.ts";
import { Encoder } from "../../records/codec/encoder.ts";
import { type Block, BLOCK_BYTES } from "../../records/codec/format.ts";
import { ShapeTable } from "../../records/codec/shapes.ts";
import { columnOrderer } from "../../records/column-order.ts";
import { type Cursor, iterate } from "../../records/cursor.ts";
import { type FileWriter, RunWriter } from "./file-writer.ts";
import { type Partition, PartitionFields } from "./partition-fields.ts";
import type { FieldUse, Place, WrittenPart, WrittenRun } from "./parts.ts";

/** A task writes a partition itself if it has this much of it, or a smaller majority of its records. */
const OWN_FILE_BYTES = 4 << 20;
const MAJORITY_BYTES = 512 << 10;
/** Shares of this size are gathered from only so many tasks, so that large partitions use many cores. */
const SPREAD_BYTES = 128 << 10;
const TASKS_IN_A_FILE = 32;
/** About what an empty encoder takes on the heap. */
const ENCODER_BYTES = 512;

/** What a task lends to a partitioned save. */
export interface Workspace {
  readonly classes: RecordClasses;
  readonly writeBufferBytes: number;
  createSpill(): {
    append(bucket: number, block: Block): void;
    read(bucket: number): { open(): Cursor<Block> };
  };
}

/** A record of the shuffle: a block of a partition's records, or word of what a task has written. */
export type Piece = [key: string, content: { place: Place; block: Block } | WrittenPart];

/** What one task has of one partition. */
interface Share {
  readonly bucket: number;
  readonly place: Place;
  bytes: number;
  isSpilled: boolean;
  blocks: Block[];
  encoder: Encoder | undefined;
  writer: RunWriter | undefined;
}

export class PartitionSorter {
  private readonly fields: PartitionFields<Share>;
  private readonly shares: Share[] = [];
  private readonly shapes: ShapeTable;
  private readonly order: (record: unknown) => unknown;
  private spill: ReturnType<Workspace["createSpill"]> | undefined;
  private heldBytes = 0;
  private isStreaming = false;

  constructor(
    private readonly files: FileWriter,
    task: number,
    private readonly workspace: Workspace,
  ) {
    this.shapes = new ShapeTable(workspace.classes);
    this.order = ordererOf(files);
    this.fields = new PartitionFields(files.spec.options, (partition: Partition) => {
      const share: Share = {
        bucket: this.shares.length,
        place: { task, ...partition },
        bytes: 0,
        isSpilled: false,
        blocks: [],
        encoder: undefined,
        writer: undefined,
      };
      this.shares.push(share);
      return share;
    });
  }

  add(record: unknown): void {
    const share = this.fields.take(record);
    const rest = this.order(this.fields.rest) as Record<string, unknown>;
    const portable = this.files.encoder.portable(rest);
    if (share.writer !== undefined) return share.writer.add(this.order(portable));
    const held = share.encoder?.capacity ?? -ENCODER_BYTES;
    const encoder = (share.encoder ??= new Encoder(this.shapes));
    encoder.add(portable);
    this.heldBytes += encoder.capacity - held;
    if (encoder.size >= BLOCK_BYTES) {
      this.endBlock(share);
      // The first large partition goes straight to its file. A writer takes too much memory for all to.
      if (share.bytes >= OWN_FILE_BYTES && !this.isStreaming) {
        this.isStreaming = true;
        share.writer = this.replay(share);
      }
    }
    if (this.heldBytes >= this.workspace.writeBufferBytes) this.spillAll();
  }

  /** For a save without a shuffle. */
  close(): WrittenPart {
    return { runs: [...this.writeShares(() => true).values()], fields: this.fields.uses };
  }

  *pieces(): Generator<Piece> {
    const runs = this.writeShares(
      (bytes, total) => bytes >= OWN_FILE_BYTES || (bytes >= MAJORITY_BYTES && 2 * bytes > total),
    );
    yield ["", { runs: [], fields: this.fields.uses }];
    for (const share of this.shares) {
      const { place } = share;
      const group = share.bytes >= SPREAD_BYTES ? Math.floor(place.task / TASKS_IN_A_FILE) : 0;
      const key = `${place.folder}${place.mark} ${group}`;
      const run = runs.get(share);
      if (run) yield [key, { runs: [run] }];
      else for (const block of this.blocksOf(share)) yield [key, { place, block }];
    }
  }

  private writeShares(isOwn: (bytes: number, total: number) => boolean): Map<Share, WrittenRun> {
    const runs = new Map<Share, WrittenRun>();
    let total = 0;
    for (const share of this.shares) {
      if (share.writer) runs.set(share, share.writer.finish());
      this.endBlock(share);
      share.writer = share.encoder = undefined;
      total += share.bytes;
    }
    for (const share of this.shares) {
      if (!runs.has(share) && isOwn(share.bytes, total))
        runs.set(share, this.replay(share).finish());
    }
    return runs;
  }

  private replay(share: Share): RunWriter {
    const writer = new RunWriter(this.files, share.place);
    for (const block of this.blocksOf(share)) {
      writeBlock(block, writer, this.workspace.classes, this.order);
    }
    return writer;
  }

  /** Gives each block once, and lets go of it. */
  private *blocksOf(share: Share): Generator<Block> {
    if (share.isSpilled) yield* iterate(this.spill!.read(share.bucket).open());
    for (const block of share.blocks.splice(0)) {
      this.heldBytes -= block.length;
      yield block;
    }
  }

  private endBlock(share: Share): void {
    if (!share.encoder?.count) return;
    const block = Buffer.from(share.encoder.finish());
    share.blocks.push(block);
    share.bytes += block.length;
    this.heldBytes += block.length;
  }

  private spillAll(): void {
    this.spill ??= this.workspace.createSpill();
    for (const share of this.shares) {
      this.endBlock(share);
      share.encoder = undefined;
      share.isSpilled ||= share.blocks.length > 0;
      for (const block of share.blocks.splice(0)) this.spill.append(share.bucket, block);
    }
    this.heldBytes = 0;
  }
}

/** Takes the pieces of the shuffle, sorted by key, and within a key in the order of their tasks. */
export class PieceWriter {
  private readonly runs: WrittenRun[] = [];
  private readonly fields: FieldUse[] = [];
  private readonly order: (record: unknown) => unknown;
  private key: string | undefined;
  private writer: RunWriter | undefined;

  constructor(
    private readonly files: FileWriter,
    private readonly classes: RecordClasses,
  ) {
    this.order = ordererOf(files);
  }

  add([key, content]: Piece): void {
    // A file also ends where a task has written one, so that the partition stays in order.
    if (key !== this.key || "runs" in content) this.endRun();
    this.key = key;
    if ("runs" in content) {
      this.runs.push(...content.runs);
      for (const use of content.fields ?? []) {
        const isKnown = this.fields.some(
          ({ name, type }) => name === use.name && type === use.type,
        );
        if (!isKnown) this.fields.push(use);
      }
    } else {
      this.writer ??= new RunWriter(this.files, content.place);
      writeBlock(content.block, this.writer, this.classes, this.order);
    }
  }

  close(): WrittenPart {
    this.endRun();
    return { runs: this.runs, fields: this.fields };
  }

  private endRun(): void {
    if (this.writer) this.runs.push(this.writer.finish());
    this.writer = undefined;
  }
}

function writeBlock(
  block: Block,
  writer: RunWriter,
  classes: RecordClasses,
  order: (record: unknown) => unknown,
): void {
  const decoder = new Decoder(block, classes, true);
  while (decoder.position < decoder.end) writer.add(order(decoder.read()));
}

function ordererOf({ spec: { headers } }: FileWriter): (record: unknown) => unknown {
  return headers?.length ? columnOrderer(headers) : (record) => record;
}
