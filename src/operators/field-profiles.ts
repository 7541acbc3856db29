/** The executors' side of `describe`: what a partition holds in each field. */
import { SparkException } from "../common/errors.ts";
import { isPlainObject } from "../records/hidden-state.ts";
import { compare } from "../records/order.ts";
import { classNameOf, registeredCodec, valueTypeOf } from "../records/value-types/lookup.ts";
import { WideDecimal } from "../records/wide-decimal.ts";
import type { OperatorContext } from "./context.ts";
import { addToSketch, emptySketch, mergeSketches, type Sketch } from "./sketch.ts";
import type { Summary } from "./summary.ts";

/** Each field costs a sketch of 4 KB in every task. */
export const MAX_FIELDS = 10_000;
const RELATIVE_SD = 0.02;
/** Longer arrays are lists, not tuples, as in a printed table. */
const LONGEST_TUPLE = 22;

export interface FieldProfile {
  /** The partition that first has the field, and its place among that partition's fields. */
  first: readonly [number, number];
  /** Whether it is a place in a tuple, and no object has a field of its name. */
  isItem: boolean;
  readonly types: TypeProfile[];
  /** Null once the field has held a value that cannot be compared, such as a function. */
  sketch: Sketch | null;
}

/** The values of one type. Null and undefined have none. */
export interface TypeProfile {
  readonly type: string;
  count: number;
  sum: number;
  /** Undefined for a type with no order. */
  min: unknown;
  max: unknown;
}

/** A field's name and profile, or null and the count of records. */
export type ProfileEntry = [string, FieldProfile] | [null, number];

export function profileFields({ partition }: OperatorContext): Summary<ProfileEntry[]> {
  const fields = new Map<string, FieldProfile>();
  let records = 0;
  const add = (name: string, value: unknown, isItem = false): void => {
    let field = fields.get(name);
    if (field === undefined) {
      if (fields.size === MAX_FIELDS) throw new SparkException(TOO_MANY_FIELDS);
      const sketch = emptySketch(RELATIVE_SD);
      field = { first: [partition, fields.size], isItem, types: [], sketch };
      fields.set(name, field);
    }
    field.isItem &&= isItem;
    if (value != null) addValue(field, value);
  };
  return {
    add(record) {
      records++;
      if (hasFields(record)) for (const name of Object.keys(record)) add(name, record[name]);
      else if (Array.isArray(record) && record.length <= LONGEST_TUPLE)
        record.forEach((item, index) => add(`_${index + 1}`, item, true));
      else add("value", record);
    },
    result: () => [[null, records], ...fields],
  };
}

export const TOO_MANY_FIELDS =
  `The records have more than ${MAX_FIELDS} different fields, which is too many to describe. ` +
  "If the names are data, use flatMap(Object.entries) first.";

function hasFields(record: unknown): record is Record<string, unknown> {
  if (typeof record !== "object" || record === null) return false;
  if (isPlainObject(record)) return true;
  const isInstance = Object.prototype.toString.call(record) === "[object Object]";
  return isInstance && !isOrdered(record) && !valueTypeOf(Object.getPrototypeOf(record));
}

function addValue(field: FieldProfile, value: NonNullable<unknown>): void {
  const profile = profileOf(field, typeNameOf(value));
  profile.count++;
  if (isNumeric(profile.type)) profile.sum += Number(value);
  if (isOrdered(value)) widen(profile, value, value);
  try {
    if (field.sketch) addToSketch(field.sketch, value);
  } catch (error) {
    if (!(error instanceof SparkException)) throw error;
    field.sketch = null;
  }
}

function typeNameOf(value: NonNullable<unknown>): string {
  if (typeof value !== "object") return typeof value;
  if (Array.isArray(value)) return "array";
  if (value instanceof Date) return "Date";
  return isPlainObject(value) ? "object" : classNameOf(value);
}

export function isNumeric(type: string): boolean {
  return type === "number" || type === "bigint" || type === WideDecimal.name;
}

/** NaN and an invalid Date are neither the least value nor the greatest. */
function isOrdered(value: NonNullable<unknown>): boolean {
  if (typeof value === "function" || typeof value === "symbol") return false;
  if (typeof value !== "object") return !Number.isNaN(value);
  if (value instanceof Date) return !Number.isNaN(value.getTime());
  const prototype = Object.getPrototypeOf(value) as object | null;
  const codec = registeredCodec(prototype) ?? valueTypeOf(prototype);
  return value instanceof WideDecimal || codec?.order !== undefined;
}

function profileOf({ types }: FieldProfile, type: string): TypeProfile {
  for (const profile of types) if (profile.type === type) return profile;
  types.push(emptyProfile(type));
  return types.at(-1)!;
}

export function emptyProfile(type: string): TypeProfile {
  return { type, count: 0, sum: 0, min: undefined, max: undefined };
}

function widen(profile: TypeProfile, min: unknown, max: unknown): void {
  if (profile.min === undefined || compare(min, profile.min) < 0) profile.min = min;
  if (profile.max === undefined || compare(max, profile.max) > 0) profile.max = max;
}

export function addTypeProfile(into: TypeProfile, other: TypeProfile): TypeProfile {
  into.count += other.count;
  into.sum += other.sum;
  if (other.min !== undefined) widen(into, other.min, other.max);
  return into;
}

export function mergeProfiles(a: ProfileEntry[1], b: ProfileEntry[1]): ProfileEntry[1] {
  if (typeof a === "number" || typeof b === "number") return Number(a) + Number(b);
  if (compare(b.first, a.first) < 0) a.first = b.first;
  a.isItem &&= b.isItem;
  for (const profile of b.types) addTypeProfile(profileOf(a, profile.type), profile);
  a.sketch = a.sketch && b.sketch && mergeSketches(a.sketch, b.sketch);
  return a;
}
