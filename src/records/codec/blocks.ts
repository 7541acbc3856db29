/** Encodes records as a series of blocks, and decodes them. */
import type { RecordClasses } from "../classes.ts";
import { type Cursor, END, iterate } from "../cursor.ts";
import { Decoder } from "./decoder.ts";
import { Encoder } from "./encoder.ts";
import { type Block, BLOCK_BYTES, HEADER_BYTES } from "./format.ts";
import { ShapeTable } from "./shapes.ts";

export type Pair = [key: unknown, value: unknown];

export class BlockWriter {
  private readonly encoder: Encoder;

  constructor(
    classes: RecordClasses,
    /** The bytes of a block are valid only during the call. */
    private readonly sink: (block: Block) => void,
  ) {
    this.encoder = new Encoder(new ShapeTable(classes));
  }

  add(record: unknown): void {
    this.encoder.add(record);
    if (this.encoder.size >= BLOCK_BYTES) this.flush();
  }

  addPair(key: unknown, value: unknown): void {
    this.encoder.addPair(key, value);
    if (this.encoder.size >= BLOCK_BYTES) this.flush();
  }

  flush(): void {
    if (this.encoder.count > 0) this.sink(this.encoder.finish());
  }
}

/** Blocks whose task wants to hear how far their reader is within one. */
export interface PausingBlocks extends Cursor<Block> {
  /** Is given the share of the latest block that is left. Returns the bytes until the next call. */
  pause?(unreadShare: number): number;
}

/** The records of blocks that were written with `add`. */
export class RecordReader implements Cursor {
  protected decoder: Decoder | undefined;
  private pauseAt = 0;

  constructor(
    private readonly blocks: PausingBlocks,
    private readonly classes: RecordClasses,
  ) {}

  next(): unknown {
    return this.hasNext() ? this.decoder!.read() : END;
  }

  /** Whether the next record lies in the block that is in memory already, before its next pause. */
  get hasMoreInBlock(): boolean {
    return this.decoder !== undefined && this.decoder.position < this.pauseAt;
  }

  /** Whether the arrays of the last record are known to have only items. */
  get isBare(): boolean {
    return this.decoder?.isBare === true;
  }

  protected hasNext(): boolean {
    return this.hasMoreInBlock || this.advance();
  }

  private advance(): boolean {
    if (this.decoder === undefined || this.decoder.position >= this.decoder.end) {
      const block = this.blocks.next();
      this.decoder = block === END ? undefined : new Decoder(block, this.classes, true);
    }
    if (this.decoder === undefined) return false;
    const { position, end } = this.decoder;
    const unreadShare = (end - position) / (end - HEADER_BYTES);
    this.pauseAt = Math.min(end, position + (this.blocks.pause?.(unreadShare) ?? end));
    return true;
  }
}

/** The `[key, value]` records of blocks that were written with `addPair`. */
export class PairReader extends RecordReader {
  override next(): unknown {
    return this.hasNext() ? [this.decoder!.read(), this.decoder!.readValue()] : END;
  }
}

export function pairsIn(blocks: Cursor<Block>, classes: RecordClasses): Iterable<Pair> {
  return iterate(new PairReader(blocks, classes) as Cursor<Pair>);
}

export function encodeRecords(records: Iterable<unknown>, classes: RecordClasses): Block[] {
  const blocks: Block[] = [];
  const writer = new BlockWriter(classes, (block) => blocks.push(Buffer.from(block)));
  for (const record of records) writer.add(record);
  writer.flush();
  return blocks;
}

/** Appends the records of `blocks` to `records`, and returns that. */
export function decodeRecords<T>(
  blocks: readonly Block[],
  classes: RecordClasses,
  records: T[] = [],
): T[] {
  for (const block of blocks) {
    const decoder = new Decoder(block, classes, true);
    while (decoder.position < decoder.end) records.push(decoder.read() as T);
  }
  return records;
}

/** A deep copy, made as if the value had been sent. Each call of the result gives a new one. */
export function copier<T>(value: T, classes: RecordClasses): () => T {
  if (typeof value !== "object" || value === null) return () => value;
  const decoder = new Decoder(encodeRecords([value], classes)[0], classes);
  const start = decoder.position;
  return () => {
    decoder.position = start;
    return decoder.read() as T;
  };
}
