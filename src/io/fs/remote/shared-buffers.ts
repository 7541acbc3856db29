// Shared memory is freed only when both threads have collected it, so buffers are used again.

const SMALLEST_BYTES = 16 * 1024;
const MOST_SPARE_BYTES = 96 * 2 ** 20;

const spares = new Map<number, SharedArrayBuffer[]>();
let spareBytes = 0;

export function takeBuffer(length: number): Buffer {
  const size = Math.max(SMALLEST_BYTES, 2 ** Math.ceil(Math.log2(length)));
  const spare = spares.get(size)?.pop();
  if (spare !== undefined) spareBytes -= size;
  return Buffer.from(spare ?? new SharedArrayBuffer(size), 0, length);
}

export function returnBuffer({ buffer }: Buffer): void {
  const size = buffer.byteLength;
  if (spareBytes + size > MOST_SPARE_BYTES) return;
  spareBytes += size;
  if (!spares.has(size)) spares.set(size, []);
  spares.get(size)!.push(buffer as SharedArrayBuffer);
}

/** To or from shared memory, `set` copies byte by byte unless both sides are aligned. `fill` does not. */
export function copyInto(target: Uint8Array, at: number, bytes: Uint8Array): void {
  if (bytes.length > 0) Buffer.prototype.fill.call(target, bytes, at, at + bytes.length);
}
