/** How operators read and write stored blocks, wherever those are kept. */
import type { Block } from "../records/codec/format.ts";
import type { Cursor } from "../records/cursor.ts";

/** Blocks of known size that can be read more than once. */
export interface BlockSource {
  readonly bytes: number;
  open(): Cursor<Block>;
}

export interface BlockOutput<Result> {
  append(partition: number, block: Block): void;
  finish(): Result;
}

/** A temporary file of blocks, sorted into buckets. It is removed when the task ends, if not before. */
export interface Spill {
  append(bucket: number, block: Block): void;
  read(bucket: number): BlockSource;
  remove(): void;
}
