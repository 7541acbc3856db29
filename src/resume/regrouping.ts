/**
 * One more input file gives a shuffle one more partition, or a sort other bounds. A kept map output
 * is then dealt out again, with none of the job's functions. The task noted the partition of each
 * pair in turn, so the pairs come back in their first order, and the result is that of a clean run.
 */
import { crc32 } from "node:zlib";
import { cached } from "../closure/analysis/values.ts";
import type { RecordClasses } from "../records/classes.ts";
import { BlockWriter, type Pair, PairReader } from "../records/codec/blocks.ts";
import type { Block } from "../records/codec/format.ts";
import { cursorOver } from "../records/cursor.ts";
import { ScratchFile } from "../storage/block-file.ts";
import type { BlockSource } from "../storage/blocks.ts";
import { blocksOf, chunksOf, type KeptBlocks, type KeptFile, stampOf } from "./stored.ts";

const CHUNK_PAIRS = 1 << 16;

export interface EarlierOutput {
  readonly blocks: KeptBlocks;
  readonly order: KeptFile;
  readonly numPartitions: number;
}

function arrayFor(numPartitions: number): typeof Uint8Array | typeof Uint32Array {
  return numPartitions <= 256 ? Uint8Array : Uint32Array;
}

export class OrderWriter {
  private readonly chunk: Uint8Array | Uint32Array;
  private file: ScratchFile | undefined;
  private count = 0;
  private checksum = 0;

  constructor(path: string, numPartitions: number) {
    this.chunk = new (arrayFor(numPartitions))(CHUNK_PAIRS);
    this.file = new ScratchFile(path);
  }

  add(partition: number): void {
    this.chunk[this.count++] = partition;
    if (this.count === CHUNK_PAIRS) this.flush();
  }

  /** Undefined if there was no pair, or the file could not be written. */
  finish(): KeptFile | undefined {
    this.flush();
    this.write((file) => file.finish());
    const { file, checksum } = this;
    return file?.size ? { path: file.path, checksum, stamp: stampOf(file.path) } : undefined;
  }

  remove(): void {
    this.file?.remove();
    this.file = undefined;
  }

  private flush(): void {
    const bytes = new Uint8Array(this.chunk.buffer, 0, this.count * this.chunk.BYTES_PER_ELEMENT);
    if (this.count > 0) this.checksum = crc32(bytes, this.checksum);
    this.count = 0;
    this.write((file) => file.append(bytes));
  }

  private write(operation: (file: ScratchFile) => void): void {
    try {
      if (this.file) operation(this.file);
    } catch {
      this.remove();
    }
  }
}

export function pairsInOrder(earlier: EarlierOutput, classes: RecordClasses): BlockSource {
  function* blocks(): Generator<Block> {
    const sources = blocksOf(earlier.blocks);
    const readers = new Map<number, PairReader>();
    const open = (partition: number): PairReader =>
      new PairReader(cursorOver(sources.get(partition)!), classes);
    const full: Block[] = [];
    const writer = new BlockWriter(classes, (block) => full.push(Buffer.from(block)));
    for (const chunk of chunksOf(earlier.order.path)) {
      for (const partition of new (arrayFor(earlier.numPartitions))(new Uint8Array(chunk).buffer)) {
        writer.addPair(...(cached(readers, partition, open).next() as Pair));
        if (full.length > 0) yield* full.splice(0);
      }
    }
    writer.flush();
    yield* full;
  }
  return { bytes: earlier.blocks.bytes, open: () => cursorOver(blocks()) };
}
