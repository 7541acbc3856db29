// Reads an object in blocks, which are fetched side by side ahead of the reader.
import type { ByteRange } from "../../bytes/bytes.ts";
import type { FileStatus, RawFile } from "../file-system.ts";
import { changedError } from "../listed-source.ts";
import { type Address, CHANGED } from "./requests.ts";
import { copyInto, returnBuffer, takeBuffer } from "./shared-buffers.ts";
import { start, type Transfer } from "./transfers.ts";

const MEGABYTE = 2 ** 20;
export const SMALLEST_BLOCK = 64 * 1024;
/**
 * Blocks end at its multiples. It is the usual size of an object's parts, and a store may have to
 * unpack a whole part for each request that touches it.
 */
const LARGEST_BLOCK = 8 * MEGABYTE;
/** How far requests run ahead. It starts short and grows with use, so that `first()` costs little. */
const FIRST_WINDOW = 4 * MEGABYTE;
const LARGEST_WINDOW = 14 * MEGABYTE;
const GROWTH = 4;
/** Enough for the sample from which a CSV file's dialect is told. */
export const LARGEST_HEAD = 2 * MEGABYTE;
export const MOST_REQUESTS = 32;
const LARGEST_GUESS = 32 * MEGABYTE;
const LARGEST_BACKWARD_BLOCK = 4 * MEGABYTE;
/** Of the blocks that have been read from, since a reader may look back. */
const KEPT_BYTES = LARGEST_BLOCK + LARGEST_BACKWARD_BLOCK + MEGABYTE;
const MOST_KEPT = KEPT_BYTES / SMALLEST_BLOCK;

/** The first bytes of an object, which each of its splits looks at. */
export interface Head {
  bytes: Buffer;
}

interface Block extends ByteRange {
  readonly bytes: Buffer;
  readonly transfer: Transfer<void>;
  /** How many bytes are there. A small block has none, and is read once it is whole. */
  readonly arrived: Int32Array | undefined;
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
  /** What was fetched for the last read that nothing had planned. */
  private missed: ByteRange = { start: -1, end: -1 };

  constructor(
    private readonly address: () => Address,
    private readonly status: FileStatus,
    /** What is yet to be requested, in order. */
    private planned: ByteRange[] = [],
    private readonly head?: Head,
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
    const { head } = this;
    if (head !== undefined && position <= head.bytes.length && end <= LARGEST_HEAD) {
      const known = head.bytes.length;
      if (end > known) {
        head.bytes = Buffer.concat([head.bytes, this.copy(Buffer.alloc(end - known), known, end)]);
      }
      target.set(head.bytes.subarray(position, end));
    } else this.copy(target, position, end);
    return Math.max(0, end - position);
  }

  readAhead(now: readonly ByteRange[], later: readonly ByteRange[]): void {
    const named = [...now, ...later];
    const isNamed = (block: Block): boolean => named.some((it) => overlap(it, block));
    this.ahead.filter((block) => !isNamed(block)).forEach(drop);
    this.ahead = this.ahead.filter(isNamed);
    this.isDirected = true;
    this.window = LARGEST_WINDOW;
    const held = [...this.ahead, ...this.used];
    const missing = (extent: ByteRange): ByteRange[] =>
      held.filter((it) => overlap(it, extent)).reduce(without, [extent]);
    const wanted = now.flatMap(missing).filter(isFilled);
    const share = 2 ** Math.floor(Math.log2(KEPT_BYTES / 3 / wanted.length));
    this.planned = [
      ...interleaved(wanted, Math.max(SMALLEST_BLOCK, share)),
      ...later.flatMap(missing).filter(isFilled),
    ];
    this.requestPlanned();
  }

  /** `unread` is what is left of the block that is being read. */
  requestPlanned(unread = 0): void {
    let room = this.window - this.bytesAhead - unread;
    while (this.planned.length > 0 && room > 0 && this.ahead.length < MOST_REQUESTS) {
      room -= this.requestNext().bytes.length;
    }
  }

  close(): void {
    this.planned = [];
    [...this.ahead.splice(0), ...this.used.splice(0)].forEach(drop);
    this.onProgress?.();
  }

  private copy<Target extends Uint8Array>(target: Target, position: number, end: number): Target {
    for (let at = position; at < end;) {
      const block = this.blockAt(at, end);
      const piece = block.bytes.subarray(at - block.start, end - block.start);
      this.window = Math.min(LARGEST_WINDOW, this.window + GROWTH * piece.length);
      this.requestPlanned(block.end - at - piece.length);
      this.onProgress?.();
      this.waitFor(block, at + piece.length - block.start);
      copyInto(target, at - position, piece);
      at += piece.length;
    }
    return target;
  }

  private waitFor({ transfer, arrived }: Block, count: number): void {
    if (arrived && transfer.waitUntil(() => Atomics.load(arrived, 0) >= count)) return;
    const { failure } = transfer;
    if (failure === undefined) return;
    drop(this.used.shift()!);
    if (failure.code === CHANGED) throw changedError(this.name);
    transfer.result(`read ${this.name}`);
  }

  /** The block with this position. The reader wants all up to `end`. */
  private blockAt(position: number, end: number): Block {
    const covers = (it: ByteRange): boolean => it.start <= position && position < it.end;
    const index = this.used.findIndex(covers);
    if (index < 0) this.startUsing(this.ahead.find(covers) ?? this.requestMissed(position, end));
    else if (index > 0) this.used.unshift(...this.used.splice(index, 1));
    return this.used[0];
  }

  private startUsing(block: Block): void {
    // Blocks that a reader in order has passed over must not fill the window.
    const isPassed = (it: Block): boolean => !this.isDirected && it.end <= block.start;
    this.used.unshift(block, ...this.ahead.filter(isPassed));
    this.ahead = this.ahead.filter((it) => it !== block && !isPassed(it));
    for (
      let excess = totalOf(this.used) - KEPT_BYTES;
      excess > 0 || this.used.length > MOST_KEPT;
    ) {
      const oldest = this.used.pop()!;
      excess -= oldest.bytes.length;
      drop(oldest);
    }
  }

  /** Each such read that adjoins the last one fetches more, in the same direction. */
  private requestMissed(position: number, wantedEnd: number): Block {
    const { size } = this.status;
    const last = this.missed;
    if (wantedEnd === last.start && wantedEnd - position <= LARGEST_BACKWARD_BLOCK) {
      // Dropped now, or it would push out the block to which the reader will return.
      const index = this.used.findIndex(({ start }) => start === last.start);
      if (index >= 0) drop(this.used.splice(index, 1)[0]);
      const length = Math.min(GROWTH * (last.end - last.start), LARGEST_BACKWARD_BLOCK);
      this.missed = { start: Math.max(0, Math.min(position, wantedEnd - length)), end: wantedEnd };
      return this.request(this.missed.start, wantedEnd);
    }
    const goesOn = position === last.end && !this.isDirected;
    const guess = goesOn ? Math.min(GROWTH * (last.end - last.start), LARGEST_GUESS) : 0;
    const end = Math.min(size, Math.max(wantedEnd, position + Math.max(guess, SMALLEST_BLOCK)));
    this.missed = { start: position, end };
    this.planned = [this.missed, ...without(this.planned, this.missed)];
    return this.requestNext();
  }

  private requestNext(): Block {
    const { start: position, end: plannedEnd } = this.planned[0];
    const boundary = position - (position % LARGEST_BLOCK) + LARGEST_BLOCK;
    const end = Math.min(plannedEnd, boundary);
    if (end === plannedEnd) this.planned.shift();
    else this.planned[0] = { start: end, end: plannedEnd };
    return this.request(position, end);
  }

  private request(position: number, end: number): Block {
    const bytes = takeBuffer(end - position);
    const isLarge = bytes.length > 4 * SMALLEST_BLOCK;
    const arrived = isLarge ? new Int32Array(new SharedArrayBuffer(4)) : undefined;
    const transfer = start("fetchRange", this.address(), this.status, position, bytes, arrived);
    const block = { start: position, end, bytes, transfer, arrived };
    this.ahead.push(block);
    return block;
  }
}

function drop({ transfer, bytes }: Block): void {
  transfer.cancel(() => returnBuffer(bytes));
}

function totalOf(extents: readonly ByteRange[]): number {
  return extents.reduce((sum, { start, end }) => sum + end - start, 0);
}

export function isFilled({ start, end }: ByteRange): boolean {
  return start < end;
}

function overlap(a: ByteRange, b: ByteRange): boolean {
  return a.start < b.end && b.start < a.end;
}

function without(extents: readonly ByteRange[], hole: ByteRange): ByteRange[] {
  return extents
    .flatMap(({ start, end }) => [
      { start, end: Math.min(end, hole.start) },
      { start: Math.max(start, hole.end), end },
    ])
    .filter(isFilled);
}

/** Cuts extents into blocks, in the order of a reader that gets through all of them at one pace. */
function interleaved(extents: readonly ByteRange[], size: number): ByteRange[] {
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
