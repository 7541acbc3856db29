import { type ByteSource, type ByteStream, readRange, streamFrom } from "../bytes/bytes.ts";
import { gunzip, isGzip } from "../bytes/gzip.ts";
import { refuseBinary, SIGNATURE_BYTES } from "../bytes/signatures.ts";
import { countBytes, type Split } from "../reader.ts";
import { keepsAscii, transcode } from "./encodings.ts";

/** The text of a split as bytes in which line ends and quotes are ASCII. */
export interface Content {
  readonly stream: ByteStream;
  readonly encoding: string | undefined;
  /** False if the stream is inflated or transcoded: its positions are then not the source's. */
  readonly isRaw: boolean;
}

/** The stream runs on past the split's end, since its last record may. */
export function openContent(split: Split): Content {
  const { source } = split;
  const { encoding } = split.options;
  const head = readRange(source, 0, SIGNATURE_BYTES);
  const isCompressed = isGzip(head);
  refuseBinary(isCompressed ? inflatedHead(source) : head, source.name);

  const raw = meteredStream(split);
  const stream = isCompressed ? gunzip(raw, source.name) : raw;
  if (encoding === undefined || keepsAscii(encoding)) {
    return { stream, encoding, isRaw: !isCompressed };
  }
  return { stream: transcode(stream, encoding), encoding: undefined, isRaw: false };
}

function inflatedHead(source: ByteSource): Buffer {
  const head = Buffer.allocUnsafe(SIGNATURE_BYTES);
  return head.subarray(0, gunzip(streamFrom(source, 0), source.name).read(head));
}

function meteredStream({ source, start, end, context }: Split): ByteStream {
  const stream = streamFrom(source, start);
  let uncounted = Math.max(0, end - start);
  return {
    read(target) {
      const count = stream.read(target);
      const inSplit = Math.min(count, uncounted);
      uncounted -= inSplit;
      countBytes(context, inSplit);
      return count;
    },
  };
}
