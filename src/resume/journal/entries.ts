/**
 * The files of a journal. A journal is a folder, named by its function's fingerprint. Each attempt
 * at a partition appends to a segment of its own, which is a series of entries:
 *
 *     magic, 4 bytes | checksum u32 | length u32 | position u48 | last read u48 | key, 16 bytes | text
 *
 * The magic gives the kind and the version. The checksum is the CRC-32 of all that follows it, and
 * the length is that of the text, in UTF-8. Numbers are little-endian.
 *
 * A result has the key of its record, the record's position in its partition, and the text of
 * values.ts. A read has the JSON of something that the function has looked at, such as a file.
 * "Last read" is the offset of the latest read before this entry, plus one, or 0.
 * Beside the segments is the folder of own-changes.ts.
 *
 * These results were paid for, so every later release must read this version: see test/released.
 */
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";

export const HEADER_BYTES = 40;
export const KEY_BYTES = 16;
const [CHECKSUM, LENGTH, POSITION, LAST_READ, KEY] = [4, 8, 12, 18, 24];

const MAGIC_START = "VJ1";
const MAGIC = { result: `${MAGIC_START}R`, read: `${MAGIC_START}F` };
const RESULT_MAGIC = Buffer.from(MAGIC.result).readUInt32LE();
const READ_MAGIC = Buffer.from(MAGIC.read).readUInt32LE();

const SEGMENT_NAME = /^[\w-]+\.(\d+)\.results$/;

export interface Entry {
  readonly kind: keyof typeof MAGIC;
  readonly position: number;
  readonly lastRead: number;
  /** One character for each byte. */
  readonly key: string;
  readonly text: string;
}

/** Names sort by age. */
export function newSegmentName(partition: number): string {
  return `${Date.now()}-${crypto.randomUUID().slice(0, 8)}.${partition}.results`;
}

/** Undefined for a file that is no segment. */
export function partitionOfSegment(name: string): number | undefined {
  const digits = SEGMENT_NAME.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function encodeEntry({ kind, position, lastRead, key, text }: Entry): Buffer {
  const length = Buffer.byteLength(text);
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + length);
  bytes.writeUInt32LE(kind === "result" ? RESULT_MAGIC : READ_MAGIC);
  bytes.writeUInt32LE(length, LENGTH);
  bytes.writeUIntLE(position, POSITION, 6);
  bytes.writeUIntLE(lastRead, LAST_READ, 6);
  for (let i = 0; i < KEY_BYTES; i++) bytes[KEY + i] = key.charCodeAt(i);
  bytes.write(text, HEADER_BYTES);
  bytes.writeUInt32LE(crc32(bytes.subarray(LENGTH)), CHECKSUM);
  return bytes;
}

/** The first 53 bits of a key, by which the index sorts. */
export function prefixOf(key: string): number {
  let prefix = key.charCodeAt(6) >> 3;
  for (let i = 0; i < 6; i++) prefix = prefix * 256 + key.charCodeAt(i);
  return prefix;
}

/** Reads the entries of one segment, through a window of this many bytes. */
export class SegmentReader {
  readonly size: number;
  private readonly fd: number;
  private readonly window: Buffer;
  private windowStart = 0;
  private windowEnd = 0;

  constructor(path: string, windowBytes: number) {
    this.fd = openSync(path, "r");
    this.size = fstatSync(this.fd).size;
    this.window = Buffer.allocUnsafe(Math.min(windowBytes, this.size));
  }

  /** Undefined if the entry is torn or damaged. */
  entryAt(offset: number): Entry | undefined {
    const length = this.intactLength(offset);
    if (length === undefined) return undefined;
    const { window } = this;
    const at = this.load(offset, HEADER_BYTES);
    return {
      kind: window.readUInt32LE(at) === RESULT_MAGIC ? "result" : "read",
      position: window.readUIntLE(at + POSITION, 6),
      lastRead: window.readUIntLE(at + LAST_READ, 6),
      key: window.toString("latin1", at + KEY, at + HEADER_BYTES),
      text: this.textAt(offset + HEADER_BYTES, length - HEADER_BYTES),
    };
  }

  /** Finds the intact results from `start` on, for at most `most` entries. Returns where to go on. */
  scan(
    start: number,
    most: number,
    found: (prefix: number, position: number, offset: number) => void,
  ): number {
    const { window } = this;
    let offset = start;
    for (let count = 0; count < most && offset < this.size; count++) {
      const length = this.intactLength(offset);
      if (length === undefined) {
        offset = this.nextMagic(offset + 1);
        continue;
      }
      const at = this.load(offset, HEADER_BYTES);
      if (window.readUInt32LE(at) === RESULT_MAGIC) {
        const prefix = (window[at + KEY + 6] >> 3) * 2 ** 48 + window.readUIntBE(at + KEY, 6);
        found(prefix, window.readUIntLE(at + POSITION, 6), offset);
      }
      offset += length;
    }
    return offset;
  }

  close(): void {
    closeSync(this.fd);
  }

  /** A damaged length may be huge, so the checksum is taken piece by piece. */
  private intactLength(offset: number): number | undefined {
    const { window } = this;
    if (offset + HEADER_BYTES > this.size) return undefined;
    const at = this.load(offset, HEADER_BYTES);
    const magic = window.readUInt32LE(at);
    const stored = window.readUInt32LE(at + CHECKSUM);
    const end = offset + HEADER_BYTES + window.readUInt32LE(at + LENGTH);
    if ((magic !== RESULT_MAGIC && magic !== READ_MAGIC) || end > this.size) return undefined;
    if (end - offset <= window.length) this.load(offset, end - offset);
    let checksum = 0;
    for (let from = offset + LENGTH; from < end; from += window.length) {
      const length = Math.min(end - from, window.length);
      const start = this.load(from, length);
      checksum = crc32(window.subarray(start, start + length), checksum);
    }
    return checksum === stored ? end - offset : undefined;
  }

  private nextMagic(start: number): number {
    const { window, size } = this;
    for (let from = start; from + HEADER_BYTES <= size;) {
      const at = this.load(from, HEADER_BYTES);
      const rest = window.subarray(at, this.windowEnd - this.windowStart);
      const index = rest.indexOf(MAGIC_START);
      if (index >= 0) return from + index;
      from += rest.length - MAGIC_START.length;
    }
    return size;
  }

  private textAt(offset: number, length: number): string {
    if (length > this.window.length) return this.read(Buffer.alloc(length), offset).toString();
    const at = this.load(offset, length);
    return this.window.toString("utf8", at, at + length);
  }

  /** Returns where the bytes are in the window. */
  private load(offset: number, length: number): number {
    const { window } = this;
    if (offset < this.windowStart || offset + length > this.windowEnd) {
      // Results are in the order of their arrival, so the next one may lie a little before this.
      const before = Math.min(offset, window.length >> 2, window.length - length);
      this.windowStart = offset - before;
      this.windowEnd = Math.min(this.windowStart + window.length, this.size);
      this.read(window.subarray(0, this.windowEnd - this.windowStart), this.windowStart);
    }
    return offset - this.windowStart;
  }

  private read(target: Buffer, offset: number): Buffer {
    for (let done = 0; done < target.length;) {
      const count = readSync(this.fd, target, done, target.length - done, offset + done);
      if (count === 0) return target.fill(0, done);
      done += count;
    }
    return target;
  }
}
