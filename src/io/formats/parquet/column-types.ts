// The types of a Parquet file's columns, which a save keeps.
import type { ByteSource } from "../../bytes/bytes.ts";
import type { BinaryType, ColumnType, StructType } from "../column-types.ts";
import type { FileColumns } from "../format.ts";
import { BIGINT_COLUMNS_KEY, OBJECT_COLUMNS_KEY } from "./footer-keys.ts";
import type { ParquetInputOptions } from "./options.ts";
import { type Footer, readFooter } from "./read/footer.ts";
import type { Field, Leaf } from "./read/schema.ts";

const PLAIN_KINDS = {
  BOOLEAN: "boolean",
  INT32: "int32",
  INT64: "int64",
  FLOAT: "float",
  DOUBLE: "double",
  BYTE_ARRAY: "binary",
  STRING: "string",
  JSON: "json",
  UUID: "uuid",
  DATE: "date",
  INTERVAL: "interval",
  FLOAT16: "float16",
  NULL: "null",
} as const;

export function parquetTypes(source: ByteSource, { columns }: ParquetInputOptions): StructType {
  return typesIn(readFooter(source), columns, leafType);
}

export function existingColumns(source: ByteSource): FileColumns | undefined {
  if (source.size === 0) return undefined;
  const footer = readFooter(source);
  const areEmpty = footer.groups.length === 0;
  let hasBlanks = false;
  const types = typesIn(footer, undefined, (leaf) => {
    const type = leafType(leaf);
    if (type.kind !== "string" || areEmpty || footer.mayHaveValues[leaf.column]) return type;
    hasBlanks = true;
    return { ...type, isBlank: true };
  });
  return { types, areEmpty, hasBlanks };
}

function typesIn(
  { fields, keyValues }: Footer,
  columns: ParquetInputOptions["columns"],
  typeOfLeaf: (leaf: Leaf) => ColumnType,
): StructType {
  const isForeign = !keyValues.has(BIGINT_COLUMNS_KEY);
  const objects = keyValues.get(OBJECT_COLUMNS_KEY) ?? "";
  const geo = geoColumns(keyValues.get("geo"));

  function typeOf(field: Field | undefined): ColumnType {
    switch (field?.kind) {
      case undefined:
        return { kind: "unknown" };
      case "leaf": {
        const type = typeOfLeaf(field);
        const entry = field.path.length === 1 ? geo.get(field.name) : undefined;
        return type.kind === "binary" && entry ? { ...type, geo: entry } : type;
      }
      case "variant":
        return { kind: "variant" };
      case "struct":
        return structOf(field.fields);
      case "list":
        return { kind: "list", element: typeOf(field.fields[0]) };
      case "map": {
        const [key, value] = [typeOf(field.fields[0]), typeOf(field.fields[1])];
        const isObject = isForeign
          ? key.kind === "string"
          : objects.includes(JSON.stringify(field.path));
        return { kind: "map", key, value, isObject };
      }
    }
  }
  const structOf = (members: readonly Field[]): StructType => ({
    kind: "struct",
    fields: new Map(members.map((field) => [field.name, typeOf(field)])),
  });
  return structOf(columns?.flatMap((name) => fields.filter((it) => it.name === name)) ?? fields);
}

function leafType({ physical, length, annotation }: Leaf): ColumnType {
  switch (annotation?.type) {
    case undefined:
    case "LIST":
    case "MAP":
    case "VARIANT":
      // Spark's older form of its timestamps, which are instants in microseconds.
      if (physical === "INT96") return { kind: "timestamp", unit: "MICROS", isUtc: true };
      if (physical === "FIXED_LEN_BYTE_ARRAY") return { kind: "binary", length };
      return { kind: PLAIN_KINDS[physical] };
    case "ENUM":
      return { kind: "string", isEnum: true };
    case "DECIMAL": {
      const { precision, scale } = annotation;
      const isValid = precision >= Math.max(1, scale) && precision <= 1000;
      return isValid ? { kind: "decimal", precision, scale } : { kind: "unknown" };
    }
    case "INTEGER": {
      const { bitWidth, isSigned } = annotation;
      const bits = bitWidth < 32 ? bitWidth : undefined;
      return { kind: bitWidth === 64 ? "int64" : "int32", bits, isUnsigned: !isSigned };
    }
    case "TIME":
    case "TIMESTAMP": {
      const { type, unit, isAdjustedToUTC: isUtc } = annotation;
      return { kind: type === "TIME" ? "time" : "timestamp", unit, isUtc };
    }
    case "BSON":
      return { kind: "binary", annotation: { type: "BSON" } };
    case "GEOMETRY":
    case "GEOGRAPHY":
      return { kind: "binary", annotation };
    default:
      return { kind: PLAIN_KINDS[annotation!.type] };
  }
}

/** Without the bounds and the list of shapes, which the saved values need not obey. */
function geoColumns(entry = "{}"): Map<string, BinaryType["geo"]> {
  try {
    const { version, columns = {} } = JSON.parse(entry);
    const unknown = { geometry_types: [], bbox: undefined, covering: undefined };
    return new Map(
      Object.entries<object>(columns).map(([name, column]) => [
        name,
        { version, column: { ...column, ...unknown } },
      ]),
    );
  } catch {
    return new Map();
  }
}
