import { equal } from "./equality.ts";
import { hashOf } from "./hash.ts";

/** Kept beside the maps and built on first use, so a copy in a task rebuilds its own. */
const objectKeysByHash = new WeakMap<object, Map<number, unknown[]>>();

/** A Map that finds arrays, objects and Dates by value, as a shuffle does. */
export class ValueMap<K, V> extends Map<K, V> {
  override get(key: K): V | undefined {
    return super.get(storedKey(this, key));
  }

  override has(key: K): boolean {
    return super.has(storedKey(this, key));
  }

  override set(key: K, value: V): this {
    const stored = storedKey(this, key);
    if (isObject(stored) && !super.has(stored)) keysLike(this, stored).push(stored);
    return super.set(stored, value);
  }

  override delete(key: K): boolean {
    const stored = storedKey(this, key);
    if (isObject(stored) && super.has(stored)) {
      const keys = keysLike(this, stored);
      keys.splice(keys.indexOf(stored), 1);
    }
    return super.delete(stored);
  }

  override clear(): void {
    objectKeysByHash.delete(this);
    super.clear();
  }

  /** An ordinary Map where that finds the same keys, so it equals one in any test library. */
  simplified(): Map<K, V> {
    for (const key of this.keys()) if (isObject(key)) return this;
    return new Map(this);
  }
}

function isObject(key: unknown): boolean {
  return typeof key === "object" && key !== null;
}

function storedKey<K>(map: Map<K, unknown>, key: K): K {
  if (!isObject(key)) return key;
  const candidates = indexOf(map).get(hashOf(key));
  return (candidates?.find((other) => equal(key, other)) as K | undefined) ?? key;
}

function keysLike(map: Map<unknown, unknown>, key: unknown): unknown[] {
  const index = indexOf(map);
  const hash = hashOf(key);
  if (!index.has(hash)) index.set(hash, []);
  return index.get(hash)!;
}

function indexOf(map: Map<unknown, unknown>): Map<number, unknown[]> {
  if (!objectKeysByHash.has(map)) {
    objectKeysByHash.set(map, new Map());
    for (const key of map.keys()) if (isObject(key)) keysLike(map, key).push(key);
  }
  return objectKeysByHash.get(map)!;
}
