// The values of partition fields, and their text in a folder's name.
import { dateOf, nanosecondsOf } from "../../records/precise-date.ts";
import { decimalOf, WideDecimal } from "../../records/wide-decimal.ts";

/** The value of a field that a `name=value` folder stands for. */
export type PartitionValue = string | number | bigint | boolean | Date | WideDecimal | null;

/**
 * "decimal" is for numbers mixed with bigints or wide decimals, as a reader gives them: each comes
 * back as a number if that holds all its digits.
 */
export const PARTITION_TYPES = [
  "string",
  "number",
  "bigint",
  "decimal",
  "boolean",
  "date",
] as const;
export type PartitionType = (typeof PARTITION_TYPES)[number];

const NUMERIC: readonly PartitionType[] = ["number", "bigint", "decimal"];
const TIME = /^([+-]\d{6}|\d{4})(-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?Z?)?$/;

/** Undefined for null, and for a value that no folder can stand for, such as an array. */
export function partitionTypeOf(value: unknown): PartitionType | undefined {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : "date";
  if (value instanceof WideDecimal) return "decimal";
  // A file name cannot hold half of a surrogate pair.
  if (typeof value === "string") return /\p{Surrogate}/u.test(value) ? undefined : "string";
  return (["number", "bigint", "boolean"] as const).find((type) => type === typeof value);
}

/** The type that gives back the values of both, if there is one. */
export function commonType(a: PartitionType, b: PartitionType): PartitionType | undefined {
  return a === b ? a : NUMERIC.includes(a) && NUMERIC.includes(b) ? "decimal" : undefined;
}

/** A Date is in UTC, as Spark spells a date or, unless it is midnight, a timestamp. */
export function partitionText(value: PartitionValue | undefined): string | null {
  if (!(value instanceof Date)) return value === null || value === undefined ? null : String(value);
  const [day, time] = value.toISOString().slice(0, -1).split("T");
  const exact = (time + String(nanosecondsOf(value)).padStart(6, "0")).replace(/\.?0*$/, "");
  return exact === "00:00:00" ? day : `${day} ${exact}`;
}

/** Undefined if the text is no value of the type. */
export function partitionValue(text: string, type: PartitionType): PartitionValue | undefined {
  switch (type) {
    case "string":
      return text;
    case "number":
      return String(Number(text)) === text ? Number(text) : undefined;
    case "bigint":
      return /^(0|-?[1-9]\d*)$/.test(text) ? BigInt(text) : undefined;
    case "decimal":
      return decimalFrom(text);
    case "boolean":
      return text === "true" || text === "false" ? text === "true" : undefined;
    case "date":
      return dateFrom(text);
  }
}

function decimalFrom(text: string): PartitionValue | undefined {
  const [, whole, fraction] = /^(-?(?:0|[1-9]\d*))(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined) return partitionValue(text, "number");
  if (fraction !== undefined) return decimalOf(BigInt(whole + fraction), fraction.length);
  return Number.isSafeInteger(Number(whole)) ? Number(whole) : BigInt(whole);
}

function dateFrom(text: string): Date | undefined {
  const [, year, day, time = "00:00:00", fraction = ""] = TIME.exec(text) ?? [];
  const digits = fraction.padEnd(9, "0");
  const iso = `${year}${day}T${time}.${digits.slice(0, 3)}Z`;
  // `Date` takes 30 February for a day in March.
  if (new Date(iso).toJSON() !== iso) return undefined;
  return dateOf(Date.parse(iso), Number(digits.slice(3)));
}
