import { toText } from "../../../records/text.ts";
import { oneOf, textMatching } from "../../option-rules.ts";
import { TEXT_RULES, WRITE_RULES } from "../../options.ts";
import type { InputOptions, RecordReader, Split } from "../../reader.ts";
import { needsTranscoding } from "../../text/encodings.ts";
import type { Format, SaveFormat } from "../format.ts";
import { TextReader } from "./reader.ts";
import { SeparatedLines } from "./separated-lines.ts";

type Options = InputOptions & { readonly lineSep?: string };

export const text: Format<Options> & SaveFormat = {
  readRules: {
    ...TEXT_RULES,
    invalidBytes: oneOf("fail", "replace"),
    lineSep: textMatching(/^\P{Surrogate}+$/u, 'text of one or more characters, such as "\\n\\n"'),
  },
  isSplittable: (options, isCompressed) => !needsTranscoding(options) && !isCompressed(),
  loadReader: async () => openLines,
  writeRules: WRITE_RULES,
  savedNames: /^[^.]*(\.txt)?$/,
  async loadEncoder(options) {
    const { lineEncoder } = await import("../../text/line-writer.ts");
    return lineEncoder("", options.partitionBy ? lineOfFields : toText, options);
  },
};

/** As in Spark, the one string that is left beside the partition fields is the line. */
function lineOfFields(record: unknown): string {
  const values = Object.values(record as object);
  return values.length === 1 && typeof values[0] === "string" ? values[0] : toText(record);
}

export function openLines(split: Split<Options>): RecordReader {
  const { lineSep } = split.options;
  return lineSep === undefined ? new TextReader(split) : new SeparatedLines(split, lineSep);
}
