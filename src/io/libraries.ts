import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** `bits(null)` moves to the next whole byte. */
type Bits = (count: number | null) => number;

export interface Bzip2 {
  readonly crcTable: readonly number[];
  /** After a block, for each byte value, how many bytes up to that value it has. */
  readonly byteCount: Int32Array;
  readonly Bzip2Error: ErrorConstructor;
  header(bits: Bits): number;
  /** Decodes one block. Returns the stream's checksum so far, or null at the stream's end. */
  decompress(
    bits: Bits,
    write: (byte: number) => void,
    work: Int32Array,
    blockBytes: number,
    checksum: number,
  ): number | null;
}

declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: unknown };
};

/** zstddec's own wrapper starts asynchronously and ignores errors, so only its libzstd is used. */
const libzstd = once(() => {
  const script = readFileSync(require.resolve("zstddec/stream"), "latin1");
  return new WebAssembly.Module(Buffer.from(/AGFzbQ[\w+/=]+/.exec(script)![0], "base64"));
});

/** From a bundle, and from this file when a test imports it. */
export const DIST = new URL(import.meta.url.endsWith(".ts") ? "../../dist/" : ".", import.meta.url);

function once<T>(load: () => T): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= load());
}

/** Libraries that synchronous code needs only for some inputs. Each loads on its first use. */
export const libraries = {
  alp: (): typeof import("hyparquet/src/alp.js") => require("hyparquet/src/alp.js"),
  bzip2: (): Bzip2 => require("unbzip2-stream/lib/bzip2.js"),
  glob: (): typeof import("tinyglobby") => require("tinyglobby"),
  iconv: (): typeof import("iconv-lite") => require("iconv-lite"),
  levenshtein: (): typeof import("fastest-levenshtein") => require("fastest-levenshtein"),
  snappy: (): typeof import("hysnappy") => require("hysnappy"),
  zlib: (): typeof import("minizlib") => require("minizlib"),
  /** One of vonk's own modules, which scripts/wasm.js compiles. */
  wasmCode: (name: string): Uint8Array => readFileSync(new URL(`${name}.wasm`, DIST)),
  instantiate: (code: Uint8Array): unknown =>
    new WebAssembly.Instance(new WebAssembly.Module(code), {}).exports,
  /** The exports of a new instance. */
  zstdDecoder: (): unknown =>
    new WebAssembly.Instance(libzstd(), { env: { emscripten_notify_memory_growth() {} } }).exports,
};
