// The formats, by the names that plans carry to executors.
import { compressionOfName, compressorFor } from "../bytes/compression.ts";
import { checkOptions } from "../option-rules.ts";
import { checkCombination } from "../saving/options.ts";
import type { Pushdown } from "../pushdown.ts";
import type { InputOptions } from "../reader.ts";
import type { Encoder, EncoderOptions, OutputOptions } from "../writer.ts";
import { binaryRecords } from "./binary-records/format.ts";
import { csv } from "./csv/format.ts";
import type { Format, SaveFormat } from "./format.ts";
import { jsonLines } from "./json-lines/format.ts";
import { parquet } from "./parquet/format.ts";
import { text } from "./text/format.ts";
import { binary, wholeText } from "./whole-files/format.ts";

const FORMATS = { text, wholeText, binary, binaryRecords, csv, jsonLines, parquet };

type Formats = typeof FORMATS;
export type InputFormat = keyof Formats;
export type OutputFormat = {
  [Name in InputFormat]: Formats[Name] extends { writeRules: object } ? Name : never;
}[InputFormat];

export interface InputSpec {
  readonly format: InputFormat;
  readonly options: InputOptions;
  readonly pushdown?: Pushdown;
}

export function formatOf(name: InputFormat): Format {
  return FORMATS[name];
}

export function saveFormatOf(name: OutputFormat): SaveFormat {
  return FORMATS[name];
}

export function checkReadOptions(call: string, name: InputFormat, options: object): void {
  checkOptions(call, options, formatOf(name).readRules);
  formatOf(name).checkReadOptions?.(call, options);
}

/** Checks a save's options, and returns a copy with the defaults that its path implies. */
export function prepareWrite(
  call: string,
  name: OutputFormat,
  path: string,
  given: OutputOptions,
): OutputOptions {
  const format: SaveFormat = FORMATS[name];
  checkOptions(call, given, format.writeRules);
  checkCombination(call, given);
  const compression = given.compression ?? (given.singleFile ? compressionOfName(path) : undefined);
  const options = { ...given, compression };
  return structuredClone(format.prepareWrite?.(options, path) ?? options);
}

export async function encoderFor(name: OutputFormat, options: EncoderOptions): Promise<Encoder> {
  const format: SaveFormat = FORMATS[name];
  return format.loadEncoder({ ...options, compress: await compressorFor(options.compression) });
}
