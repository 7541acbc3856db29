/** One input, such as a file, that can be read at any position. */
export interface ByteSource {
  readonly name: string;
  readonly size: number;
  /** Equal for two sources only if they hold the same bytes. */
  readonly version?: string;
  /** Fills `target`, or as much of it as there are bytes from `position` on. Returns the count. */
  read(target: Uint8Array, position: number): number;
  /** Like `read`, for what has been appended past `size`. */
  readAppended?(target: Uint8Array, position: number): number;
  /** Only a remote source has it. `now` will be read side by side, and then `later` in order. */
  readAhead?(now: readonly ByteRange[], later: readonly ByteRange[]): void;
}

export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** Bytes in order, from a source or from a decoder on top of one. */
export interface ByteStream {
  /** Fills `target`. Returns the count, which falls short only at the end. */
  read(target: Uint8Array): number;
}

/** Takes the bytes of one output. It is done with them when `write` returns. */
export interface ByteSink {
  write(bytes: Uint8Array): void;
}

/** Small enough for a chunk and its text to stay in the processor's cache. */
export const CHUNK_BYTES = 64 * 1024;

export function readRange(source: ByteSource, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(end, source.size) - start));
  source.read(bytes, start);
  return bytes;
}

/** A stream of the pieces that a decoder makes, whatever their sizes. */
export function streamOf(pieces: Iterator<Uint8Array>): ByteStream {
  let piece: Uint8Array = new Uint8Array(0);
  return {
    read(target) {
      let filled = 0;
      while (filled < target.length) {
        if (piece.length === 0) {
          const step = pieces.next();
          if (step.done) break;
          piece = step.value;
        }
        const count = Math.min(piece.length, target.length - filled);
        target.set(piece.subarray(0, count), filled);
        piece = piece.subarray(count);
        filled += count;
      }
      return filled;
    },
  };
}

/** The rest of a stream, in buffers that the caller may keep. */
export function* piecesOf(stream: ByteStream, size: number): Generator<Buffer> {
  for (let count = size; count === size;) {
    const piece = Buffer.allocUnsafe(size);
    count = stream.read(piece);
    if (count > 0) yield piece.subarray(0, count);
  }
}

export function copyBytes(source: ByteSource, sink: ByteSink, start = 0, end = source.size): void {
  const buffer = Buffer.allocUnsafe(Math.min(end - start, 16 * CHUNK_BYTES));
  for (let position = start; position < end; position += buffer.length) {
    const piece = buffer.subarray(0, Math.min(buffer.length, end - position));
    source.read(piece, position);
    sink.write(piece);
  }
}
