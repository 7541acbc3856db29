/** What a cursor returns after its last record. Any other value, `undefined` too, is a record. */
export const END: unique symbol = Symbol("end");
export type End = typeof END;

/**
 * A synchronous pull of records, one at a time. Unlike an iterator it allocates nothing for a
 * step, and V8 inlines it into the generated loops. Once ended, it keeps returning `END`.
 */
export interface Cursor<T = unknown> {
  next(): T | End;
}

/**
 * The records of one partition. They stay a plain cursor until something has to be awaited; from
 * there on they come as a series of cursors, each read to its end before the next is asked for.
 */
export type Flow<T = unknown> = Cursor<T> | AsyncIterable<Cursor<T>>;

export function isCursor<T>(flow: Flow<T>): flow is Cursor<T> {
  return !(Symbol.asyncIterator in flow);
}

class ArrayCursor<T> implements Cursor<T> {
  private index = 0;

  constructor(private readonly items: readonly T[]) {}

  next(): T | End {
    return this.index < this.items.length ? this.items[this.index++] : END;
  }
}

class IteratorCursor<T> implements Cursor<T> {
  constructor(private iterator: Iterator<T> | undefined) {}

  next(): T | End {
    const step = this.iterator?.next();
    if (step !== undefined && !step.done) return step.value;
    this.iterator = undefined;
    return END;
  }
}

/** The view that user code gets of a cursor. It can be walked once, like Spark's iterators. */
class CursorIterator<T> implements IterableIterator<T> {
  constructor(readonly cursor: Cursor<T>) {}

  next(): IteratorResult<T> {
    const value = this.cursor.next();
    return value === END ? { done: true, value: undefined } : { done: false, value };
  }

  [Symbol.iterator](): this {
    return this;
  }
}

// Iterator helpers (`records.map(…).toArray()`) then work on the Node versions that have them.
Object.setPrototypeOf(
  CursorIterator.prototype,
  Object.getPrototypeOf(Object.getPrototypeOf([][Symbol.iterator]())) as object,
);

export function cursorOver<T>(items: Iterable<T>): Cursor<T> {
  if (Array.isArray(items)) return new ArrayCursor<T>(items);
  if (items instanceof CursorIterator) return items.cursor as Cursor<T>;
  return new IteratorCursor(items[Symbol.iterator]());
}

export function iterate<T>(cursor: Cursor<T>): IterableIterator<T> {
  return new CursorIterator(cursor);
}
