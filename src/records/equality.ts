import { type HasPrivateFields, PRIVATE_FIELDS } from "./classes.ts";

type Fields = Record<string, unknown>;

/** Whether two keys are equal by value. As in a Map, NaN equals NaN and 0 equals -0. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object") return a !== a && b !== b;
  if (a === null || b === null) return false;
  if (Array.isArray(a)) return Array.isArray(b) && equalItems(a, b);
  const prototype = prototypeOf(a);
  if (prototype !== prototypeOf(b) || !equalFields(a as Fields, b as Fields)) return false;
  return (
    prototype === Object.prototype || equal(contentsOf(a), contentsOf(b)) || equalMembers(a, b)
  );
}

function prototypeOf(value: object): unknown {
  return Object.getPrototypeOf(value) ?? Object.prototype;
}

function equalItems(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i] && !equal(a[i], b[i])) return false;
  return true;
}

function equalFields(a: Fields, b: Fields): boolean {
  if (ArrayBuffer.isView(a)) return true;
  const names = Object.keys(a);
  for (const name of names) {
    if (!equal(a[name], b[name]) || (a[name] === undefined && !(name in b))) return false;
  }
  return names.length === Object.keys(b).length;
}

/** Maps and Sets are equal in any order. */
function equalMembers(a: object, b: object): boolean {
  if (!isUnordered(a) || !isUnordered(b) || a.size !== b.size) return false;
  const unmatched = [...b];
  return [...a].every((member) => {
    const match = unmatched.findIndex((other) => equal(member, other));
    return match >= 0 && unmatched.splice(match, 1);
  });
}

export function isUnordered(value: object): value is Set<unknown> {
  return value instanceof Map || value instanceof Set;
}

/** What an object holds besides its fields. */
export function contentsOf(value: object): unknown {
  if (value instanceof Date) return value.getTime();
  if (isUnordered(value)) return [...value];
  if (value instanceof ArrayBuffer) return Buffer.from(value).toString("latin1");
  if (ArrayBuffer.isView(value)) {
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("latin1");
  }
  const isText = [RegExp, URL, URLSearchParams, Error].some((type) => value instanceof type);
  return isText ? String(value) : (value as HasPrivateFields)[PRIVATE_FIELDS]?.();
}
