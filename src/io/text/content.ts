import { type ByteStream, readRange } from "../bytes/bytes.ts";
import { codecOf, decompress, HEAD_BYTES } from "../bytes/compression.ts";
import { BufferedStream } from "../bytes/decoding.ts";
import { refuseBinary, refuseMisnamed } from "../bytes/signatures.ts";
import { countBytes, type Split } from "../reader.ts";
import { keepsAscii, needsTranscoding, refuseUnnamedUtf16, transcode } from "./encodings.ts";

/** The text of a split as bytes in which line ends and quotes are ASCII. */
export interface Content {
  readonly stream: ByteStream;
  readonly encoding: string | undefined;
  /** False if the stream is decompressed or transcoded: its positions are then not the source's. */
  readonly isRaw: boolean;
  /** The last position in the stream at which a line of the split may start. */
  readonly lastStart: number;
  /** The bytes of the source that count as read, but that the decoder has not taken yet. */
  undecodedBytes(): number;
}

/**
 * The stream runs on past the split's end, since its last record may. If it is raw, it also runs on
 * past the listed size, so that a line which was being written then is read whole.
 */
export function openContent(split: Split, from = split.start): Content {
  const { source, options } = split;
  const { encoding } = options;
  const head = readRange(source, 0, HEAD_BYTES);
  const codec = codecOf(source, head);
  const isTranscoded = needsTranscoding(options);
  const isRaw = codec === undefined && !isTranscoded;

  let start = head;
  let undecodedBytes = (): number => 0;
  let stream = meteredStream(split, from, isRaw);
  if (codec === undefined) {
    refuseBinary(head, source.name);
    if (keepsAscii(encoding)) refuseMisnamed(head, source.name);
  } else {
    const compressed = new BufferedStream(stream);
    undecodedBytes = () => compressed.bufferedBytes;
    const decompressed = decompress(codec, compressed, source.name, split.spares);
    start = decompressed.peek(HEAD_BYTES).subarray(0, HEAD_BYTES);
    refuseBinary(start, source.name);
    stream = decompressed;
  }
  refuseUnnamedUtf16(start, source.name, options);
  const lastStart = isRaw ? Math.min(split.end, source.size - 1) : Infinity;
  return isTranscoded
    ? {
        stream: transcode(stream, encoding!),
        encoding: undefined,
        isRaw,
        lastStart,
        undecodedBytes,
      }
    : { stream, encoding, isRaw, lastStart, undecodedBytes };
}

function meteredStream(split: Split, from: number, readsAppended: boolean): ByteStream {
  const { source, start, end, context } = split;
  let position = from;
  let uncounted = Math.max(0, end - start);
  return {
    read(target) {
      let count = source.read(target, position);
      if (readsAppended && count < target.length) {
        count += source.readAppended?.(target.subarray(count), position + count) ?? 0;
      }
      position += count;
      const inSplit = Math.min(count, uncounted);
      uncounted -= inSplit;
      countBytes(context, inSplit);
      return count;
    },
  };
}
