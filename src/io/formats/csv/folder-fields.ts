// How CSV's `schema` types the fields that come from partition folders.
import { describe } from "../../../common/describe.ts";
import { SparkException } from "../../../common/errors.ts";
import { parentOf } from "../../fs/paths.ts";
import type { FolderField } from "../../partitions/fields.ts";
import { partitionText, partitionTypeOf, type PartitionValue } from "../../partitions/values.ts";
import { typeFromSchema } from "../column-types.ts";
import { cellReader, NUMERIC_KINDS } from "./cell-types.ts";
import { BadCell } from "./numbers.ts";
import type { CsvInputOptions } from "./options.ts";

export function typedBySchema(
  field: FolderField,
  { schema, dateOrder }: CsvInputOptions,
  path: string,
): FolderField {
  const { name, text } = field;
  if (schema === undefined || !Object.hasOwn(schema, name)) return field;
  const column = typeFromSchema(schema[name]);
  if (column.kind === "string") return { name, text, type: "string" };
  if (!text) return { ...field, text: null };
  const value = cellReader(column, { mark: ".", hasSemicolons: false, dateOrder })(text);
  const type = partitionTypeOf(value);
  if (type === undefined) {
    const reason = value instanceof BadCell ? value.reason : "cannot be a partition's value";
    throw new SparkException(
      `${parentOf(path)}: ${describe(text)} in the ${column.kind} column ${describe(name)} ` +
        `${reason}. Change its type in the schema, or use a glob that leaves the folder out.`,
    );
  }
  const isMixed = NUMERIC_KINDS.includes(column.kind) && type !== "number";
  return { name, text: partitionText(value as PartitionValue), type: isMixed ? "decimal" : type };
}
