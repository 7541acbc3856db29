import { TEXT_RULES, WRITE_RULES } from "../../options.ts";
import { keepsAscii } from "../../text/encodings.ts";
import type { Format, SaveFormat } from "../format.ts";

export const jsonLines: Format & SaveFormat = {
  readRules: TEXT_RULES,
  isSplittable: ({ encoding }, isCompressed) => keepsAscii(encoding) && !isCompressed(),
  takesFolderField: () => true,
  pushdown: "fields",
  async loadReader() {
    const { JsonLinesReader } = await import("./reader.ts");
    return (split) => new JsonLinesReader(split);
  },
  writeRules: WRITE_RULES,
  savedNames: /\.(jsonl?|ndjson)$/,
  async loadEncoder(options) {
    const { lineEncoder } = await import("../../text/line-writer.ts");
    return lineEncoder(".jsonl", (await import("./exact-json.ts")).toExactJson, options);
  },
};
