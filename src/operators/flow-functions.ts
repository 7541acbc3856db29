/** Operators that turn one stream of records into another, synchronous or not. */
import { accuse } from "../records/culprit.ts";
import { type Cursor, cursorOver, END, type Flow } from "../records/cursor.ts";
import { cursorsOf, followedBy, mapCursors } from "../records/flow.ts";
import type { FlowContext } from "./context.ts";

export { pipe } from "./pipe.ts";

export function batch({ input }: FlowContext, size: number): Flow {
  let records: unknown[] = [];
  const fullBatches = mapCursors(input, (cursor) => ({
    next() {
      while (records.length < size) {
        const record = cursor.next();
        if (record === END) return END;
        records.push(record);
      }
      const full = records;
      records = [];
      return full;
    },
  }));
  return followedBy(fullBatches, () => cursorOver(records.length > 0 ? [records] : []));
}

export async function* foreach(
  { input, task }: FlowContext,
  f: (record: never) => unknown,
): AsyncGenerator<Cursor> {
  for await (const cursor of cursorsOf(input)) {
    for (let record; (record = cursor.next()) !== END;) {
      try {
        const result = f(record as never);
        // Any thenable: some query builders run only once they are awaited.
        if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") continue;
        await result;
      } catch (error) {
        throw accuse(error, { record, origin: cursor.locate?.(0, true) });
      }
      task.signal.throwIfAborted();
    }
  }
  yield cursorOver([]);
}
