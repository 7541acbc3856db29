import { NAMES, oneOf, SCHEMA } from "../../option-rules.ts";
import { FILE_RULES, WRITE_RULES } from "../../options.ts";
import type { Format, SaveFormat } from "../format.ts";
import type { ParquetInputOptions, ParquetWriteOptions } from "./options.ts";
import { typeFromSchema } from "../column-types.ts";
import { existingColumns, parquetTypes } from "./column-types.ts";

export const parquet: Format<ParquetInputOptions> & SaveFormat<ParquetWriteOptions> = {
  readRules: { ...FILE_RULES, columns: NAMES },
  isSplittable: () => true,
  takesFolderField: (name, { columns }) => columns?.includes(name) ?? true,
  startsAtEnd: true,
  pushdown: "predicates",
  loadReader: async () => (await import("./read/reader.ts")).openParquet,
  columnTypes: parquetTypes,
  writeRules: { ...WRITE_RULES, compression: oneOf("snappy", "gzip", "zstd"), schema: SCHEMA },
  prepareWrite(options) {
    if (options.schema !== undefined) typeFromSchema(options.schema);
    return options;
  },
  savedNames: /\.(parquet|parq|pq)$/,
  existingColumns,
  loadEncoder: async (options) => new (await import("./write/writer.ts")).ParquetEncoder(options),
};
