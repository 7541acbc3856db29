import { SparkException } from "../records/errors.ts";
import { toText } from "../records/text.ts";
import { lineEncoder } from "./text/line-writer.ts";
import type { Encoder, OutputFormat, OutputOptions } from "./writer.ts";

export async function encoderFor(format: OutputFormat, options: OutputOptions): Promise<Encoder> {
  switch (format) {
    case "text":
      return lineEncoder("", toText, options);
    default:
      throw new SparkException(`Unknown output format: ${format}`);
  }
}
