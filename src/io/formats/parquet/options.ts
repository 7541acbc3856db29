import type { AnyField, ReadOptions, WriteOptions } from "../../options.ts";

/** How `sc.parquet` reads. */
export interface ParquetReadOptions<T = Record<string, unknown>> extends Omit<
  ReadOptions<Record<string, unknown>, T>,
  "encoding"
> {
  /** The top-level columns to read. The others are never loaded. Default: all. */
  readonly columns?: readonly string[];
}

export type ParquetInputOptions = Omit<ParquetReadOptions, "parse" | "partitionFilter">;

/** A Parquet column's type: a name, `[element]` for a list, or an object of fields for a struct. */
export type ParquetType =
  | "string"
  | "boolean"
  | "int32"
  | "int64"
  | "float"
  | "double"
  | "date"
  | "timestamp"
  | "binary"
  | "json"
  | `decimal(${number},${number})`
  | readonly [ParquetType]
  | ParquetSchema;

/** The type of each column of a Parquet file, or of each field of a struct. */
export interface ParquetSchema {
  readonly [column: string]: ParquetType;
}

type ColumnOf<T> = T extends unknown ? `${Exclude<keyof T, symbol>}` : never;
type ValueOf<T, Name> = T extends unknown ? (Name extends keyof T ? T[Name] : never) : never;

/** Whether `T` does not tell which columns are saved. */
type IsOpen<T> = [T] extends [never]
  ? true
  : unknown extends T
    ? true
    : T extends { toJSON(): unknown }
      ? true
      : [keyof T] extends [never]
        ? true
        : never;

/** `Schema`, except that it rejects each column that records of type `T` lack. */
export type SchemaFor<T, Schema> = string extends keyof Schema
  ? Schema
  : true extends IsOpen<T>
    ? Schema
    : Schema extends string
      ? Schema
      : Schema extends readonly [infer Element]
        ? readonly [
            SchemaFor<T extends readonly (infer Item)[] ? NonNullable<Item> : never, Element>,
          ]
        : {
            readonly [Name in keyof Schema]: `${Name & (string | number)}` extends ColumnOf<T>
              ? SchemaFor<NonNullable<ValueOf<T, Name>>, Schema[Name]>
              : { readonly "the records have no such column": Name };
          };

/** How `saveAsParquet` writes. */
export interface ParquetWriteOptions<
  Schema = ParquetSchema,
  Field extends string = AnyField,
> extends Omit<WriteOptions<Field>, "compression"> {
  /**
   * Every column and its type; all may hold null. A record that does not fit is an error.
   * Default: the types that the input gave columns of these names, or else inferred from all the
   * records.
   *
   * @example { id: "int64", price: "decimal(10,2)", tags: ["string"], at: { x: "double" } }
   */
  readonly schema?: Schema;
  /** How the pages inside the file are compressed. Default: `"snappy"`. */
  readonly compression?: "snappy" | "gzip" | "zstd";
}
