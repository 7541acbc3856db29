import type { Cursor, Flow } from "../../records/cursor.ts";
import { mapCursors } from "../../records/flow.ts";

/**
 * Measures time without that which the task's other steps take. They share the thread, so while
 * one of them computes, no call can send its request or read its response.
 */
export class Stopwatch {
  private excluded = 0;
  private pausedAt: number | undefined;

  now(): number {
    return (this.pausedAt ?? performance.now()) - this.excluded;
  }

  /** Leaves out the time that earlier steps take to give a record. */
  reading(input: Flow): Flow {
    return mapCursors(input, (cursor) => ({
      locate: (unread, isAsRead) => cursor.locate?.(unread, isAsRead),
      next: () => {
        this.pause();
        try {
          return cursor.next();
        } finally {
          this.resume();
        }
      },
    }));
  }

  /** Leaves out the time that later steps take for a result, until they ask for more or wait. */
  async *giving(output: AsyncIterable<Cursor>): AsyncGenerator<Cursor> {
    for await (const cursor of output) {
      this.pause();
      process.nextTick(() => this.resume());
      yield cursor;
      this.resume();
    }
  }

  private pause(): void {
    this.pausedAt ??= performance.now();
  }

  private resume(): void {
    if (this.pausedAt !== undefined) this.excluded += performance.now() - this.pausedAt;
    this.pausedAt = undefined;
  }
}
