/** The iterator that a user's partition function gets. Misuse throws, where it would look empty. */
import { callerSite, type Site, walkKindAt } from "../closure/revive/walk-sites.ts";
import type { Culprit } from "../records/culprit.ts";
import { type Cursor, cursorOver, END, iterate } from "../records/cursor.ts";
import { SparkException } from "../common/errors.ts";
import { guardMissingMembers, isIndex } from "../operators/missing-members.ts";
import { processHooks } from "../closure/process/hooks.ts";

const ITERATOR_PROTOTYPE: object = Object.getPrototypeOf(
  Object.getPrototypeOf([][Symbol.iterator]()),
);
const HELPERS = ["map", "filter", "flatMap", "drop", "toArray", "reduce", "forEach"];
/** Noting where a walk begins takes microseconds, and a function may begin one for each record. */
const NOTED_WALKS = 16;
const FIX = "Gather them first, if they fit in memory: const all = [...records].";

export class PartitionIterator<T> implements IterableIterator<T> {
  #cursor: Cursor<T>;
  #hasEnded = false;
  #latest: unknown = END;
  #walks = 0;
  /** Where the latest walk began, of those that began before the end. */
  #lastWalk: Site | undefined;
  /** The records that were left when a package asked for a `length`. */
  #gathered: T[] | undefined;

  constructor(cursor: Cursor<T>) {
    this.#cursor = cursor;
  }

  /** The records that are left in an iterator which the function has returned. */
  static rest<T>(records: PartitionIterator<T>): Cursor<T> {
    records.#beginWalk(undefined);
    return records.#cursor;
  }

  /** The record that the function has taken last, unless it has taken none or all. */
  static suspect(records: PartitionIterator<unknown>): Culprit | undefined {
    const record = records.#latest;
    if (record === END) return undefined;
    return { record, origin: records.#cursor.locate?.(0, true), isLastRead: true };
  }

  next(): IteratorResult<T> {
    // An error from the cursor is not the fault of the record before.
    this.#latest = END;
    const value = (this.#latest = this.#cursor.next());
    if (value !== END) return { done: false, value };
    this.#hasEnded = true;
    return { done: true, value: undefined };
  }

  [Symbol.iterator](): this {
    this.#beginWalk(this.#walks++ < NOTED_WALKS || this.#hasEnded ? callerSite() : undefined);
    return this;
  }

  #beginWalk(site: Site | undefined): void {
    if (!this.#hasEnded) {
      this.#lastWalk = site;
    } else if (isSecondWalk(this.#lastWalk, site)) {
      if (this.#gathered === undefined) throw walkedTwice();
      this.#cursor = cursorOver(this.#gathered);
      this.#hasEnded = false;
    }
  }

  /**
   * Some packages take whatever has no `length` for an empty array, and others ask for it before
   * they iterate. Both get the right answer once this holds the records as an array does.
   */
  #readAsArray(name: string): unknown {
    const isElement = name === "length" || isIndex(name);
    if (this.#gathered || !(isElement || name === "size" || name === "toJSON")) return undefined;
    if (callerSite()?.owner === "user") {
      const what = name === "toJSON" ? "JSON text" : isIndex(name) ? `[${name}]` : name;
      throw new SparkException(
        `A partition's records are an iterator, not an array, so they have no ${what}. ${FIX}`,
      );
    }
    if (!isElement) return undefined;
    if (isSecondWalk(this.#lastWalk, undefined)) throw walkedTwice();
    this.#gathered = [...iterate(this.#cursor)];
    this.#cursor = cursorOver(this.#gathered);
    // lodash tells a list from an object with a `length` by its `splice`.
    const { length, splice } = this.#gathered;
    Object.defineProperties(this, { length: { value: length }, splice: { value: splice } });
    return Reflect.get(Object.assign(this, this.#gathered), name);
  }

  static {
    const { prototype } = this;
    guardMissingMembers<PartitionIterator<unknown>>(
      prototype,
      (records, name) => records.#readAsArray(name),
      ITERATOR_PROTOTYPE,
    );
    // The iterator helpers of Node 22 and later begin a walk without calling `Symbol.iterator`.
    for (const name of HELPERS.filter((it) => it in ITERATOR_PROTOTYPE)) {
      function value(this: PartitionIterator<unknown>, ...args: unknown[]): unknown {
        return Reflect.get(ITERATOR_PROTOTYPE, name).apply(this[Symbol.iterator](), args);
      }
      Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
    }
  }
}

/**
 * A walk after the end is a mistake only if the one before it could not have left any record.
 * After a loop with a `break`, as in a function that takes chunks, it is how the end is found.
 */
function isSecondWalk(first: Site | undefined, second: Site | undefined): boolean {
  if (first === undefined || (second && walkKindAt(processHooks(), second) === "drain"))
    return false;
  const kind = walkKindAt(processHooks(), first);
  const isSameLoop = first.line === second?.line && first.column === second.column;
  return kind === "yielding" ? !isSameLoop : kind !== "partial";
}

function walkedTwice(): SparkException {
  return new SparkException(
    `A partition's records are an iterator, which can be walked only once. ${FIX}`,
  );
}
