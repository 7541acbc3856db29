// The types of columns: those that `schema` options name, and all others that Parquet files have.
import { describe } from "../../common/describe.ts";
import { SparkException } from "../../common/errors.ts";
import { hasFields } from "../row-objects.ts";

const NAMED_KINDS = [
  "string",
  "boolean",
  "int32",
  "int64",
  "float",
  "double",
  "date",
  "timestamp",
  "binary",
  "json",
] as const;

export type TimeUnit = "MILLIS" | "MICROS" | "NANOS";

export interface StructType {
  readonly kind: "struct";
  readonly fields: ReadonlyMap<string, ColumnType>;
  /** For an array in a job, such as a pair, whose fields are its indexes. No file has one. */
  readonly isTuple?: boolean;
}

export interface DecimalType {
  readonly kind: "decimal";
  readonly precision: number;
  readonly scale: number;
}

/** Its kind says how it is stored. */
export interface IntegerType {
  readonly kind: "int32" | "int64";
  /** Set if it has fewer than 32. */
  readonly bits?: number;
  readonly isUnsigned?: boolean;
  /** Whether all its values were bigints, and are to be read back as such. */
  readonly isBigint?: boolean;
}

export interface TimeType {
  readonly kind: "time" | "timestamp";
  readonly unit: TimeUnit;
  /** False for what a clock shows in no particular zone. */
  readonly isUtc: boolean;
}

export interface BinaryType {
  readonly kind: "binary";
  /** Set if every value has this length. */
  readonly length?: number;
  readonly annotation?: {
    readonly type: "BSON" | "GEOMETRY" | "GEOGRAPHY";
    readonly crs?: string;
    readonly algorithm?: number;
  };
  /** What GeoParquet's entry in the footer says about the column. */
  readonly geo?: { readonly version: unknown; readonly column: object };
}

export interface MapType {
  readonly kind: "map";
  readonly key: ColumnType;
  readonly value: ColumnType;
  /** Whether a job sees an object in place of a Map. */
  readonly isObject?: boolean;
}

/** "null" can hold nothing else. */
type PlainKind = "boolean" | "double" | "date" | "json" | "null";

export type ColumnType =
  | { readonly kind: PlainKind | "float16" | "uuid" | "interval" | "variant" }
  /** Its values decide. Without any, it is saved as `likely`, or else as a string. */
  | { readonly kind: "unknown"; readonly likely?: "double" | "boolean" }
  /** In existing files, it is blank if it holds only nulls. Its type may then be a guess. */
  | { readonly kind: "string"; readonly isEnum?: boolean; readonly isBlank?: boolean }
  /** From text, a job sees 0.1 as written, and not the float that is nearest to it. */
  | { readonly kind: "float"; readonly isFromText?: boolean }
  | { readonly kind: "list"; readonly element: ColumnType }
  | BinaryType
  | DecimalType
  | IntegerType
  | MapType
  | StructType
  | TimeType;

export function typeFromSchema(
  schema: unknown,
  call = "saveAsParquet",
  path: readonly string[] = [],
): ColumnType {
  const named = NAMED_KINDS.find((kind) => kind === schema);
  if (named === "timestamp") return { kind: named, unit: "MILLIS", isUtc: true };
  if (named !== undefined) return { kind: named };
  if (Array.isArray(schema) && schema.length === 1) {
    return { kind: "list", element: typeFromSchema(schema[0], call, path) };
  }
  if (hasFields(schema) && Object.keys(schema).length > 0) {
    const fields = Object.entries(schema).map(
      ([name, field]) => [name, typeFromSchema(field, call, [...path, name])] as const,
    );
    return { kind: "struct", fields: new Map(fields) };
  }
  const digits = typeof schema === "string" ? /^decimal\((\d+), ?(\d+)\)$/.exec(schema) : null;
  const [, precision, scale] = digits?.map(Number) ?? [];
  if (precision >= 1 && precision <= 38 && scale <= precision) {
    return { kind: "decimal", precision, scale };
  }
  throw new SparkException(
    `${call}: ${["schema", ...path].join(".")} is ${describe(schema)}, which is no column type. ` +
      `The types are ${NAMED_KINDS.join(", ")}, decimal(precision,scale) up to 38 digits, ` +
      "[type] for a list and { name: type } for a struct.",
  );
}

export function integerBits({ kind, bits }: IntegerType): number {
  return bits ?? (kind === "int32" ? 32 : 64);
}

/** Spark and DuckDB match the columns of files whatever their case. */
export function fieldOf({ fields }: StructType, name: string): ColumnType | undefined {
  if (fields.has(name)) return fields.get(name);
  const lower = name.toLowerCase();
  for (const [other, type] of fields) if (other.toLowerCase() === lower) return type;
  return undefined;
}

export function isBlank(type: ColumnType): boolean {
  return type.kind === "string" && type.isBlank === true;
}

export function isInteger(type: ColumnType | undefined): type is IntegerType {
  return type?.kind === "int32" || type?.kind === "int64";
}
