import { SparkException } from "../../records/errors.ts";
import { libraries } from "../libraries.ts";
import { type ByteSink, type ByteStream, piecesOf, streamOf } from "./bytes.ts";

/** Deflate expands at most a thousandfold, so one step never yields more than 8 MB. */
const INFLATE_STEP_BYTES = 8 * 1024;

export function isGzip(head: Uint8Array): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** Inflates every member of a gzip stream. */
export function gunzip(compressed: ByteStream, name: string): ByteStream {
  return streamOf(inflate(compressed, name));
}

function* inflate(compressed: ByteStream, name: string): Generator<Buffer> {
  const inflater = new (libraries.zlib().Gunzip)({});
  const inflated: Buffer[] = [];
  let failure: Error | undefined;
  inflater.on("data", (piece) => inflated.push(piece));
  inflater.on("error", (error) => (failure ??= error as Error));

  function takeInflated(): Buffer[] {
    if (failure === undefined) return inflated.splice(0);
    throw new SparkException(
      `${name} is a gzip file that is cut short or corrupt (${failure.message}). ` +
        "Copy or download it again.",
    );
  }

  for (const piece of piecesOf(compressed, INFLATE_STEP_BYTES)) {
    inflater.write(piece);
    yield* takeInflated();
  }
  inflater.end();
  inflater.close();
  yield* takeInflated();
}

/** Makes each write a gzip member of its own, so that such outputs can be joined byte for byte. */
export function gzipInto(sink: ByteSink): ByteSink {
  const { gzipSync } = process.getBuiltinModule("node:zlib");
  return { write: (bytes) => sink.write(gzipSync(bytes)) };
}
