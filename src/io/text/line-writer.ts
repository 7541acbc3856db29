import { isAscii } from "node:buffer";
import { isLatin1, writeLatin1 } from "../../records/latin1.ts";
import { type ByteSink, copyBytes } from "../bytes/bytes.ts";
import { extensionOf } from "../bytes/compression.ts";
import type { Encoder, EncoderOptions, RecordWriter } from "../writer.ts";

const BUFFER_BYTES = 2 ** 20;
/** A task may write thousands of small files. */
const FIRST_BUFFER_BYTES = 2 ** 17;
/** Lines are joined up to this length and encoded together, since each call to encode has a fixed cost. */
const BATCH_LENGTH = 16 * 1024;
const MOST_BYTES_PER_CODE_UNIT = 3;

/** Writes lines as UTF-8, each ended by `\n`. */
export class LineWriter {
  private readonly sink: ByteSink;
  private buffer: Buffer | undefined;
  private used = 0;
  private hasWritten = false;
  private batch = "";
  private readonly isMeasured: boolean;
  /** What `batch` has more in bytes than in code units, if it is measured. */
  private extraBytes = 0;

  constructor(sink: ByteSink, { compress, maxFileSize }: EncoderOptions) {
    this.isMeasured = maxFileSize !== undefined;
    this.sink = compress ? { write: (bytes) => sink.write(compress(bytes)) } : sink;
  }

  bufferedBytes(): number {
    return this.used + this.batch.length + this.extraBytes;
  }

  add(line: string): void {
    this.batch += line + "\n";
    if (this.isMeasured) this.extraBytes += Buffer.byteLength(line) - line.length;
    if (this.batch.length >= BATCH_LENGTH) this.encodeBatch();
  }

  addText(text: string): void {
    this.batch += text;
  }

  /** Writes all buffered text, even if it is empty, since an empty compressed file has a header. */
  flush(): void {
    // Written together, the batch and the buffer make one compressed member and not two.
    if (this.used > 0 && this.batch.length < BATCH_LENGTH) this.encodeBatch();
    this.flushBuffer();
    if (this.batch !== "" || !this.hasWritten) this.write(Buffer.from(this.batch));
    this.batch = "";
    this.extraBytes = 0;
  }

  private encodeBatch(): void {
    const mostBytes = this.batch.length * MOST_BYTES_PER_CODE_UNIT;
    if (mostBytes > BUFFER_BYTES) return this.flush();
    if (this.used + mostBytes > BUFFER_BYTES) this.flushBuffer();
    if (this.buffer === undefined || this.used + mostBytes > this.buffer.length) {
      const size = this.buffer ? BUFFER_BYTES : Math.max(FIRST_BUFFER_BYTES, mostBytes);
      const larger = Buffer.allocUnsafe(size);
      this.buffer?.copy(larger, 0, 0, this.used);
      this.buffer = larger;
    }
    this.used += writeUtf8(this.buffer, this.batch, this.used);
    this.batch = "";
    this.extraBytes = 0;
  }

  private flushBuffer(): void {
    if (this.buffer && this.used > 0) this.write(this.buffer.subarray(0, this.used));
    this.used = 0;
  }

  private write(bytes: Uint8Array): void {
    this.sink.write(bytes);
    this.hasWritten = true;
  }
}

/** Returns the number of bytes. Copying ASCII and checking it is three times as fast as encoding. */
function writeUtf8(buffer: Buffer, text: string, offset: number): number {
  if (isLatin1(text)) {
    writeLatin1(buffer, text, offset);
    if (isAscii(buffer.subarray(offset, offset + text.length))) return text.length;
  }
  return buffer.write(text, offset);
}

class LineRecordWriter implements RecordWriter<null> {
  constructor(
    private readonly lines: LineWriter,
    private readonly toLine: (record: unknown) => string,
  ) {}

  bufferedBytes(): number {
    return this.lines.bufferedBytes();
  }

  add(record: unknown): void {
    this.lines.add(this.toLine(record));
  }

  flush(): void {
    this.lines.flush();
  }

  finish(): null[] {
    this.flush();
    return [null];
  }
}

/** A format with one line for each record and no header, so that segments join byte for byte. */
export function lineEncoder(
  extension: string,
  toLine: (record: unknown) => string,
  options: EncoderOptions,
): Encoder<null> {
  return {
    extension: extension + extensionOf(options.compression),
    open(nextSegment) {
      const lines = new LineWriter(nextSegment(), options);
      return new LineRecordWriter(lines, options.partitionBy ? String : toLine);
    },
    portable: toLine,
    unify: () => null,
    isFinal: () => true,
    merge(segments, _shared, sink) {
      new LineWriter(sink, options).flush();
      for (const { source } of segments) copyBytes(source, sink);
    },
  };
}
