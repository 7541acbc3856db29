/**
 * What a cursor returns after its last record. Any other value, `undefined` too, is a record.
 * It is registered, because under mocha with tsx an `import()` loads a second copy of this module.
 */
export const END: unique symbol = Symbol.for("vonk.end");
export type End = typeof END;

/**
 * A synchronous pull of records, one at a time. Unlike an iterator it allocates nothing for a
 * step, and V8 inlines it into the generated loops. Once ended, it keeps returning `END`.
 */
export interface Cursor<T = unknown> {
  next(): T | End;
  /** How many records it gives in all, if it knows before the first. */
  readonly size?: number;
  /**
   * The origin of the latest record, or of the one before the `unread` latest, if it comes from a
   * file. `isAsRead` says that no step has changed it since.
   */
  locate?(unread: number, isAsRead: boolean): Origin | undefined;
}

/** Searches for a record's file and line, and gives the whole record if it was read without some fields. */
export type Origin = () => { readonly place: string; readonly record?: unknown };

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

/** Lets `for…of` walk a cursor, once. */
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

export function cursorOver<T>(items: Iterable<T>): Cursor<T> {
  if (Array.isArray(items)) return new ArrayCursor<T>(items);
  if (items instanceof CursorIterator) return items.cursor as Cursor<T>;
  return new IteratorCursor(items[Symbol.iterator]());
}

export function iterate<T>(cursor: Cursor<T>): IterableIterator<T> {
  return new CursorIterator(cursor);
}

class Concatenation<Part, T> implements Cursor<T> {
  private current: Cursor<T> = cursorOver([]);

  constructor(
    private readonly parts: Cursor<Part>,
    private readonly open: (part: Part) => Cursor<T>,
  ) {}

  next(): T | End {
    for (;;) {
      const record = this.current.next();
      if (record !== END) return record;
      // Dropped first, so that one part's memory is free before the next is opened.
      this.current = cursorOver([]);
      const part = this.parts.next();
      if (part === END) return END;
      this.current = this.open(part);
    }
  }

  locate(unread: number, isAsRead: boolean): Origin | undefined {
    return this.current.locate?.(unread, isAsRead);
  }
}

/** The records of each part in turn. A part is opened only once the one before it has ended. */
export function concatenate<Part, T>(
  parts: Iterable<Part>,
  open: (part: Part) => Cursor<T>,
): Cursor<T> {
  return new Concatenation(cursorOver(parts), open);
}
