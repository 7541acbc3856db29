import { deserialize } from "node:v8";
import { Digest } from "./digest.ts";

/**
 * Hashes what V8's copy of a broadcast holds. The bytes themselves have V8's version in them, differ
 * with how it happened to store a number or a string, and may hold secrets for `spell` to leave out.
 */
export function digestOfPlainData(
  salt: string,
  bytes: Uint8Array,
  spell: (text: string, name: unknown) => string,
): string {
  const digest = new Digest(salt);
  const numbers = new Map<object, number>();
  function add(value: unknown, name?: unknown): void {
    if (typeof value === "string") digest.add(spell(value, name));
    else if (typeof value !== "object" || value === null) digest.add(value);
    else {
      if (!numbers.has(value)) numbers.set(value, numbers.size);
      digest.add([numbers.get(value)]);
    }
  }
  add(deserialize(bytes));
  for (const value of numbers.keys()) {
    if (value instanceof Date) digest.add(value);
    else if (Array.isArray(value) || value instanceof Set) {
      digest.add(value instanceof Set ? "Set" : "Array");
      for (const item of value) add(item);
    } else {
      digest.add(value instanceof Map ? "Map" : "Object");
      for (const [key, field] of value instanceof Map ? value : Object.entries(value)) {
        add(key);
        add(field, key);
      }
    }
    digest.add([]);
  }
  return digest.finish();
}
