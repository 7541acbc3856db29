import type { RecordWriter } from "../writer.ts";

/** A file may be this many times `maxFileSize`. */
export const MOST_SIZE = 1.1;
/** A file is full at this share of the limit. Each flush aims a little past it. */
const FULL = 0.93;
const AIM = 0.97;
/** No flush takes a file past this share, even if its bytes do not compress at all. */
const WORST = 1.05;

/**
 * Tells when a file has reached `maxFileSize`. The size of records is known only once they are
 * compressed, so it has the writer flush in ever smaller steps as the file fills.
 */
export class SizeLimit {
  /** Bytes in the file for each buffered byte, at the last flush. */
  private ratio = 1;

  constructor(private readonly limit: number) {}

  /** Call it after each record. */
  isReached(writer: RecordWriter, file: { readonly bytes: number }): boolean {
    const { limit } = this;
    const buffered = writer.bufferedBytes();
    const before = file.bytes + (writer.trailingBytes?.() ?? 0);
    const isDue =
      before + buffered * this.ratio >= AIM * limit || before + buffered >= WORST * limit;
    if (!isDue) return before >= FULL * limit;
    writer.flush();
    const size = file.bytes + (writer.trailingBytes?.() ?? 0);
    if (buffered > 0) this.ratio = (size - before) / buffered;
    return size >= FULL * limit;
  }
}
