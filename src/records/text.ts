import { SparkException } from "./errors.ts";

/** A record as a line of text: `word,3` for a pair, JSON for an object, never `[object Object]`. */
export function toText(record: unknown): string {
  if (typeof record === "string") return record;
  if (!Array.isArray(record)) return fieldText(record);
  let text = "";
  for (let i = 0; i < record.length; i++) text += (i > 0 ? "," : "") + fieldText(record[i]);
  return text;
}

/** One element of a record as text: a primitive as JavaScript prints it, anything else as JSON. */
export function fieldText(value: unknown): string {
  return typeof value === "object" && value !== null ? toJson(value) : String(value);
}

/**
 * Like `JSON.stringify`, but a bigint keeps every digit, a Set or typed array is an array, a Map
 * is an array of `[key, value]` pairs, and a value that JSON lacks is `null` at the top level.
 */
export function toJson(value: unknown): string {
  // JSON.stringify is several times faster than the walk below.
  return (isPlainJson(value, 0) ? JSON.stringify(value) : write(value, [])) ?? "null";
}

/** Deeper than this, a value may be circular, which only `write` notices. */
const QUICK_CHECK_DEPTH = 16;

function isPlainJson(value: unknown, depth: number): boolean {
  if (typeof value !== "object") return typeof value !== "bigint";
  if (value === null || value instanceof Date) return true;
  if (depth > QUICK_CHECK_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => isPlainJson(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype || "toJSON" in value) return false;
  for (const key in value) {
    if (!isPlainJson((value as Record<string, unknown>)[key], depth + 1)) return false;
  }
  return true;
}

function write(value: unknown, ancestors: object[]): string | undefined {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (ancestors.includes(value)) {
    throw new SparkException(
      "A record that contains itself has no text or JSON form. Map it to the fields you need first.",
    );
  }
  ancestors.push(value);
  const text = writeObject(value, ancestors);
  ancestors.pop();
  return text;
}

function writeObject(value: object, ancestors: object[]): string | undefined {
  if (value instanceof RegExp) return JSON.stringify(String(value));
  if (value instanceof ArrayBuffer) return writeObject(new Uint8Array(value), ancestors);
  const isTypedArray = ArrayBuffer.isView(value) && Symbol.iterator in value;
  if (Array.isArray(value) || value instanceof Map || value instanceof Set || isTypedArray) {
    const items = Array.from(
      value as Iterable<unknown>,
      (item) => write(item, ancestors) ?? "null",
    );
    return `[${items.join(",")}]`;
  }
  let fields = value;
  if ("toJSON" in value && typeof value.toJSON === "function") {
    const replacement: unknown = value.toJSON();
    if (replacement !== value) return write(replacement, ancestors);
  } else if (value instanceof Error) {
    fields = { ...value, name: value.name, message: value.message };
  }
  const members = Object.entries(fields).flatMap(([key, field]) => {
    const text = write(field, ancestors);
    return text === undefined ? [] : [`${JSON.stringify(key)}:${text}`];
  });
  return `{${members.join(",")}}`;
}
