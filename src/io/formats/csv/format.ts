import { SparkException } from "../../../common/errors.ts";
import { FLAG, NAMES, oneOf, SCHEMA, textMatching, wholeNumberFrom } from "../../option-rules.ts";
import { TEXT_RULES, WRITE_RULES } from "../../options.ts";
import { keepsAsciiApart } from "../../text/encodings.ts";
import type { Format, SaveFormat } from "../format.ts";
import { typeFromSchema } from "../column-types.ts";
import { typedBySchema } from "./folder-fields.ts";
import { existingColumns } from "./existing.ts";
import { csvTypes, inspectCsv } from "./inspection.ts";
import type { CsvInputOptions, CsvWriteOptions } from "./options.ts";

const MARK = /^[!-/:-@[-`{-~]$/;

export const csv: Format<CsvInputOptions> & SaveFormat<CsvWriteOptions> = {
  readRules: {
    ...TEXT_RULES,
    delimiter: textMatching(/^[^\r\n]+$/, 'text without a line break, such as ";", "\\t" or "::"'),
    quote: {
      expected: `false, or one ASCII punctuation mark such as "'"`,
      accepts: (value) => value === false || (typeof value === "string" && MARK.test(value)),
    },
    escape: textMatching(MARK, 'one ASCII punctuation mark, such as "\\\\"'),
    comment: textMatching(/^[^\r\n]+$/, 'text without a line break, such as "#"'),
    padRows: FLAG,
    keepEmptyRows: FLAG,
    schema: SCHEMA,
    decimalMark: oneOf(".", ","),
    dateOrder: oneOf("dmy", "mdy"),
    skipLines: wholeNumberFrom(0),
    header: {
      expected: `true, false or ${NAMES.expected}`,
      accepts: (value) => FLAG.accepts(value) || NAMES.accepts(value),
    },
  },
  checkReadOptions,
  isSplittable: ({ encoding }, isCompressed) => keepsAsciiApart(encoding) && !isCompressed(),
  inspect: inspectCsv,
  columnTypes: csvTypes,
  takesFolderField: (_, { header, schema }) => header !== false || schema !== undefined,
  typeFolderField: typedBySchema,
  pushdown: "fields",
  loadReader: async () => (await import("./reader.ts")).openCsv,
  writeRules: {
    ...WRITE_RULES,
    delimiter: textMatching(
      /^[^"\r\n]+$/,
      'text without a quote or a line break, such as ";" or "\\t"',
    ),
    bom: FLAG,
    header: FLAG,
    columns: NAMES,
    escapeFormulas: FLAG,
  },
  prepareWrite: (options, path) => ({
    ...options,
    delimiter: options.delimiter ?? (/\.tsv(\.gz|\.zstd?)?$/i.test(path) ? "\t" : ","),
  }),
  savedNames: /\.[ct]sv$/,
  existingColumns,
  loadEncoder: async (options) => new (await import("./writer.ts")).CsvEncoder(options),
};

function checkReadOptions(call: string, options: CsvInputOptions): void {
  const { delimiter = "", quote = '"', escape, comment = "", schema, header } = options;
  const refuse = (problem: string): never => {
    throw new SparkException(`${call}: ${problem}`);
  };
  if (quote !== false && (delimiter + comment).includes(quote)) {
    refuse(
      `delimiter and comment cannot hold the quote, ${quote}. Pass { quote: false } if one does.`,
    );
  }
  if (escape !== undefined && delimiter.includes(escape)) {
    refuse(`the delimiter cannot hold the escape, ${escape}.`);
  }
  if (schema === undefined) {
    const idle = (["decimalMark", "dateOrder"] as const).find((name) => options[name]);
    if (idle) refuse(`${idle} needs schema, without which all cells stay strings.`);
    return;
  }
  typeFromSchema(schema, call);
  const names = Object.keys(schema);
  if (header === false && names.length > 1 && names.some((name) => /^\d+$/.test(name))) {
    refuse("a schema has no order if it names columns by numbers. List the names in header.");
  }
}
