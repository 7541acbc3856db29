// Which compressed format an input has, and which an output gets.
import { gzipSync } from "node:zlib";
import { SparkException } from "../../common/errors.ts";
import { type ByteSource, type ByteStream, readRange, streamOf } from "./bytes.ts";
import { BZIP2 } from "./bzip2.ts";
import { BufferedStream, type Codec, damaged, Spares } from "./decoding.ts";
import { GZIP, ZLIB } from "./deflate.ts";
import { SNAPPY } from "./snappy.ts";
import { ZSTD } from "./zstd.ts";

const CODECS: readonly Codec[] = [GZIP, ZSTD, BZIP2, ZLIB, SNAPPY];

/** How much of the start of a file it takes to tell its format. */
export const HEAD_BYTES = 512;

/** Goes by the first bytes, since a pipe has no name and a browser unpacks a file but keeps its name. */
export function codecOf(
  source: ByteSource,
  head = readRange(source, 0, HEAD_BYTES),
): Codec | undefined {
  return CODECS.find((codec) => codec.recognises(head, codec.names.test(source.name)));
}

export function codecOfName(name: string): Codec | undefined {
  return CODECS.find((codec) => codec.names.test(name));
}

export function decompress(
  codec: Codec,
  compressed: ByteStream,
  name: string,
  spares = new Spares(),
): BufferedStream {
  function* pieces(): Generator<Uint8Array> {
    try {
      yield* codec.decode(
        compressed instanceof BufferedStream ? compressed : new BufferedStream(compressed),
        name,
        spares,
      );
    } catch (error) {
      // A library that cannot be loaded says nothing about the file.
      const isMissing = (error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND";
      if (isMissing || error instanceof SparkException) throw error;
      throw damaged(name, codec, (error as Error).message);
    }
  }
  return new BufferedStream(streamOf(pieces()));
}

/** Makes a whole gzip member or zstd frame, so that outputs can be joined byte for byte. */
export type Compress = (bytes: Uint8Array) => Uint8Array;

export async function compressorFor(compression?: string): Promise<Compress | undefined> {
  if (compression === "zstd") return (await import("./zstd-compress.ts")).zstdCompressor();
  return compression === "gzip" ? (bytes) => gzipSync(bytes) : undefined;
}

export function extensionOf(compression?: string): string {
  return compression === "gzip" ? ".gz" : compression === "zstd" ? ".zst" : "";
}

export function compressionOfName(name: string): "gzip" | "zstd" | undefined {
  return GZIP.names.test(name) ? "gzip" : ZSTD.names.test(name) ? "zstd" : undefined;
}
