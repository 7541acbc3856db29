// What the decoders of all compressed formats share.
import { SparkException } from "../../common/errors.ts";
import { type ByteStream, CHUNK_BYTES } from "./bytes.ts";

export interface Codec {
  /** Completes "<file> is …". */
  readonly kind: string;
  /** The usual endings of its files' names. */
  readonly names: RegExp;
  /** Whether a file that starts with `head` has this format. `isNamed` if its name says so. */
  recognises(head: Buffer, isNamed: boolean): boolean;
  /**
   * Yields pieces of bounded size, each valid until the next. It throws a plain error if the input
   * is cut short or corrupt.
   */
  decode(compressed: BufferedStream, name: string, spares: Spares): Iterable<Uint8Array>;
}

/** A task's pool of decoders. Making a decoder takes longer than decoding a small file. */
export class Spares {
  private readonly decoders = new Map<new () => unknown, unknown>();

  /** A decoder is used again only if it has read to the end of its file without a fault. */
  *lend<T>(kind: new () => T, decode: (decoder: T) => Iterable<Uint8Array>): Iterable<Uint8Array> {
    const decoder = (this.decoders.get(kind) as T | undefined) ?? new kind();
    this.decoders.delete(kind);
    yield* decode(decoder);
    this.decoders.set(kind, decoder);
  }
}

export function endsEarly(): Error {
  return new Error("unexpected end of file");
}

/** Whether `head` starts with `magic`, or is what is left of it in a file named for the format. */
export function hasMagic(head: Buffer, magic: string, isNamed: boolean): boolean {
  const start = head.toString("latin1", 0, magic.length);
  return start === magic || (isNamed && start !== "" && magic.startsWith(start));
}

export function damaged(name: string, codec: Codec, reason: string): SparkException {
  return new SparkException(
    `${name} is ${codec.kind} that is cut short or corrupt (${reason}). Copy or download it again.`,
  );
}

/** A stream whose next bytes can be looked at before they are taken. */
export class BufferedStream implements ByteStream {
  private pending: Buffer = Buffer.alloc(0);

  constructor(private readonly stream: ByteStream) {}

  get bufferedBytes(): number {
    return this.pending.length;
  }

  /** The buffered bytes: at least `count`, unless the stream ends before that. */
  peek(count = 1): Buffer {
    const kept = this.pending.length;
    if (kept >= count) return this.pending;
    const bytes = Buffer.allocUnsafe(Math.max(count, CHUNK_BYTES));
    this.pending.copy(bytes);
    return (this.pending = bytes.subarray(0, kept + this.stream.read(bytes.subarray(kept))));
  }

  take(count: number): Buffer {
    const bytes = this.peek(count);
    if (bytes.length < count) throw endsEarly();
    this.pending = bytes.subarray(count);
    return bytes.subarray(0, count);
  }

  /** Drops the zeros with which tapes and block devices pad a file. Returns whether more follows. */
  skipPadding(): boolean {
    for (let bytes = this.peek(); bytes.length > 0; bytes = this.peek()) {
      const zeros = bytes.findIndex((byte) => byte !== 0);
      this.take(zeros < 0 ? bytes.length : zeros);
      if (zeros >= 0) return true;
    }
    return false;
  }

  read(target: Uint8Array): number {
    const count = this.pending.copy(target);
    this.pending = this.pending.subarray(count);
    return count < target.length ? count + this.stream.read(target.subarray(count)) : count;
  }
}
