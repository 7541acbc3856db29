/** The small files of a resume folder, and the checks on the large ones. */
import { randomBytes } from "node:crypto";
import { constants, copyFileSync, linkSync, mkdirSync, readFileSync } from "node:fs";
import { closeSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { cached } from "../closure/analysis/values.ts";
import { SparkException } from "../common/errors.ts";
import { orElse } from "../io/fs/errors.ts";
import type { Block } from "../records/codec/format.ts";
import { type BlockIndex, FILE_HEADER, readBlock, readFooter } from "../storage/file-format.ts";

const CHECKSUM_BYTES = 4;

/** A value in V8's format, after its checksum. So a file that was cut short needs no other guard. */
export function writeValue(path: string, value: unknown, { flush = false } = {}): void {
  const bytes = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), serialize(value)]);
  bytes.writeUInt32LE(crc32(bytes.subarray(CHECKSUM_BYTES)));
  writeFileSync(path, bytes, { mode: 0o600, flush });
}

/** Undefined if the file is missing or damaged. */
export function readValue<T>(path: string): T | undefined {
  return orElse(undefined, () => {
    const bytes = readFileSync(path);
    const content = bytes.subarray(CHECKSUM_BYTES);
    return bytes.readUInt32LE() === crc32(content) ? deserialize(content) : undefined;
  });
}

/** A file in `data/` that is not made of blocks. */
export interface KeptFile {
  readonly path: string;
  readonly checksum: number;
  readonly stamp: string | undefined;
}

/** While it stays the same, a kept file is not read to check it. A hard link alters `ctimeMs`. */
export function stampOf(path: string, time: "ctimeMs" | "mtimeMs" = "ctimeMs"): string | undefined {
  return orElse(undefined, () => {
    const stats = statSync(path);
    return `${stats.size} ${stats[time]}`;
  });
}

export function hasChecksum({ path, checksum }: KeptFile): boolean {
  return orElse(false, () => {
    let found = 0;
    for (const chunk of chunksOf(path)) found = crc32(chunk, found);
    return found === checksum;
  });
}

let buffer: Buffer | undefined;

/** Each chunk is valid only until the next. */
export function* chunksOf(path: string): Generator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    buffer ??= Buffer.allocUnsafe(1 << 20);
    for (let count; (count = readSync(descriptor, buffer)) > 0;) yield buffer.subarray(0, count);
  } finally {
    closeSync(descriptor);
  }
}

/** A file in `data/` in the format of storage/file-format.ts. There is none for no blocks. */
export interface KeptBlocks extends BlockIndex {
  readonly path: string;
  readonly stamp: string | undefined;
}

/** The blocks of each partition, which are read only when they are asked for. */
export function blocksOf({ path, blocks }: KeptBlocks): Map<number, Iterable<Block>> {
  const extents = new Map<number, [offset: number, length: number][]>();
  for (let i = 0, offset = FILE_HEADER.length; i < blocks.length; offset += blocks[i + 1], i += 2)
    cached(extents, blocks[i], () => []).push([offset, blocks[i + 1]]);
  function* read(own: [number, number][]): Generator<Block> {
    for (const extent of own) {
      const block = orElse(undefined, () => withFile(path, (file) => readBlock(file, ...extent)));
      if (block === undefined) {
        throw new SparkException(`${path} was damaged or removed while in use. Run the job again.`);
      }
      yield block;
    }
  }
  return new Map([...extents].map(([partition, own]) => [partition, read(own)]));
}

/** Reads the whole file. */
export function areIntact(kept: KeptBlocks): boolean {
  if (kept.bytes === 0) return true;
  return orElse(false, () => {
    for (const blocks of blocksOf(kept).values()) for (const block of blocks) void block;
    return readFooter(kept.path)?.digest === kept.digest;
  });
}

function withFile<T>(path: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, "r");
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function newFileName(): string {
  return randomBytes(12).toString("hex");
}

/** Gives a file a second name. It is copied only across disks, or on one without hard links. */
export function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
  }
}
