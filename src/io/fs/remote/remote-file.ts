// Reads an object in blocks, which are fetched side by side ahead of the reader.
import type { FileStatus, RawFile } from "../file-system.ts";
import { changedError } from "../listed-source.ts";
import { type Address, CHANGED } from "./requests.ts";
import { copyInto, returnBuffer, takeBuffer } from "./shared-buffers.ts";
import { start, type Transfer } from "./transfers.ts";

const MEGABYTE = 2 ** 20;
export const SMALLEST_BLOCK = 64 * 1024;
const LARGEST_BLOCK = 2 * MEGABYTE;
/** How far fetching runs ahead. It starts short and grows with use, so that `first()` costs little. */
const FIRST_WINDOW = 4 * MEGABYTE;
const LARGEST_WINDOW = 16 * MEGABYTE;
export const MOST_REQUESTS = 32;
/** Of the blocks that have been read from, since a reader may look back. */
const KEPT_BYTES = 8 * MEGABYTE;

export interface Extent {
  readonly start: number;
  readonly end: number;
}

interface Block extends Extent {
  readonly bytes: Buffer;
  readonly transfer: Transfer<void>;
}

export class RemoteFile implements RawFile {
  /** What errors call it. */
  name = "";
  /** Called when a read has made room for more requests. */
  onProgress: (() => void) | undefined;
  /** Requested and not yet read from, in the order of their requests. */
  private ahead: Block[] = [];
  /** Read from, the latest first. */
  private used: Block[] = [];
  private window = FIRST_WINDOW;
  /** The reader has named its extents, so it reads them side by side, and nothing is guessed. */
  private isDirected = false;
  /** How many reads that nothing had planned followed one another, and where the last one ended. */
  private misses = { count: 0, end: -1 };

  constructor(
    private readonly address: () => Address,
    private readonly status: FileStatus,
    /** What is yet to be requested, in order. */
    private planned: Extent[] = [],
  ) {}

  get hasRequestedAll(): boolean {
    return this.planned.length === 0;
  }

  get bytesAhead(): number {
    return totalOf(this.ahead);
  }

  stat(): FileStatus {
    return this.status;
  }

  read(target: Uint8Array, position: number): number {
    const end = Math.min(position + target.length, this.status.size);
    for (let at = position; at < end;) {
      const block = this.blockAt(at, end);
      const piece = block.bytes.subarray(at - block.start, end - block.start);
      copyInto(target, at - position, piece);
      at += piece.length;
    }
    return Math.max(0, end - position);
  }

  readAhead(extents: readonly Extent[]): void {
    this.ahead.splice(0).forEach(drop);
    this.isDirected = true;
    this.window = LARGEST_WINDOW;
    const held = this.used;
    const wanted = extents.flatMap((it) => held.reduce(without, [it])).filter(isFilled);
    this.planned = interleaved(wanted, blockSize(KEPT_BYTES / 2 / wanted.length));
    this.requestPlanned();
  }

  requestPlanned(): void {
    let room = this.window - this.bytesAhead;
    while (this.planned.length > 0 && room > 0 && this.ahead.length < MOST_REQUESTS) {
      room -= this.requestNext().bytes.length;
    }
  }

  close(): void {
    this.planned = [];
    [...this.ahead.splice(0), ...this.used.splice(0)].forEach(drop);
    this.onProgress?.();
  }

  /** The block with this position, once it has arrived. The reader wants all up to `end`. */
  private blockAt(position: number, end: number): Block {
    const covers = (it: Extent): boolean => it.start <= position && position < it.end;
    let block = this.used.find(covers);
    if (block === undefined) {
      block = this.ahead.find(covers) ?? this.requestMissed(position, end);
      this.startUsing(block);
    } else if (block !== this.used[0]) {
      this.used.unshift(...this.used.splice(this.used.indexOf(block), 1));
    }
    const { failure } = block.transfer;
    if (failure === undefined) return block;
    drop(this.used.shift()!);
    if (failure.code === CHANGED) throw changedError(this.name);
    return block.transfer.result(`read ${this.name}`) as never;
  }

  private startUsing(block: Block): void {
    // Blocks that a reader in order has passed over must not fill the window.
    const isPassed = (it: Block): boolean => !this.isDirected && it.end <= block.start;
    this.used.unshift(block, ...this.ahead.filter(isPassed));
    this.ahead = this.ahead.filter((it) => it !== block && !isPassed(it));
    for (let excess = totalOf(this.used) - KEPT_BYTES; excess > 0;) {
      const oldest = this.used.pop()!;
      excess -= oldest.bytes.length;
      drop(oldest);
    }
    this.window = Math.min(LARGEST_WINDOW, this.window + block.bytes.length);
    this.requestPlanned();
    this.onProgress?.();
  }

  private requestMissed(position: number, wantedEnd: number): Block {
    const { size } = this.status;
    const count = position === this.misses.end ? this.misses.count + 1 : 1;
    const goesOn = count > 1 && !this.isDirected && this.hasRequestedAll;
    if (goesOn) this.window = 4 * SMALLEST_BLOCK;
    const end = goesOn ? size : Math.min(size, Math.max(wantedEnd, position + SMALLEST_BLOCK));
    const missed = { start: position, end };
    this.misses = { count, end };
    this.planned = [missed, ...without(this.planned, missed)];
    return this.requestNext();
  }

  private requestNext(): Block {
    const { start: position, end: plannedEnd } = this.planned[0];
    const end = Math.min(plannedEnd, position + blockSize(this.window / 4));
    if (end === plannedEnd) this.planned.shift();
    else this.planned[0] = { start: end, end: plannedEnd };
    const bytes = takeBuffer(end - position);
    const transfer = start("fetchRange", this.address(), this.status, position, bytes);
    const block = { start: position, end, bytes, transfer };
    this.ahead.push(block);
    return block;
  }
}

function drop({ transfer, bytes }: Block): void {
  transfer.cancel(() => returnBuffer(bytes));
}

/** A power of two, as buffers are. */
function blockSize(most: number): number {
  return Math.max(SMALLEST_BLOCK, Math.min(LARGEST_BLOCK, 2 ** Math.floor(Math.log2(most))));
}

function totalOf(extents: readonly Extent[]): number {
  return extents.reduce((sum, { start, end }) => sum + end - start, 0);
}

export function isFilled({ start, end }: Extent): boolean {
  return start < end;
}

function without(extents: readonly Extent[], hole: Extent): Extent[] {
  return extents
    .flatMap(({ start, end }) => [
      { start, end: Math.min(end, hole.start) },
      { start: Math.max(start, hole.end), end },
    ])
    .filter(isFilled);
}

/** Cuts extents into blocks, in the order of a reader that gets through all of them at one pace. */
function interleaved(extents: readonly Extent[], size: number): Extent[] {
  return extents
    .flatMap(({ start, end }) =>
      Array.from({ length: Math.ceil((end - start) / size) }, (_, index) => ({
        start: start + index * size,
        end: Math.min(end, start + (index + 1) * size),
        progress: (index * size) / (end - start),
      })),
    )
    .sort((a, b) => a.progress - b.progress);
}
