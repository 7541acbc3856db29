/**
 * Finds where a record stands by reading its split again, with none of the user's functions. So the
 * readers' fast paths keep no places, and need not build the fields that only a message shows.
 */
import { type Cursor, END, type Origin } from "../records/cursor.ts";
import { quietContext, type ReadContext, type RecordReader, type Split } from "./reader.ts";

/** A huge compressed file must not hold up the error for minutes. */
const MOST_MS = 5000;

/** Opens a split anew with all of its fields: its reader, and the records that come of that. */
export type Reopen = (context: ReadContext) => readonly [RecordReader, Cursor];

/** `count` is the record's number in the split, from 1. */
export function originIn(split: Split, count: number, reopen: Reopen, isAsRead: boolean): Origin {
  return () => {
    const releases: (() => void)[] = [];
    const deadline = performance.now() + MOST_MS;
    const { files, maxRecordBytes, isRecordLimitSet } = split.context;
    try {
      const [reader, records] = reopen({
        ...quietContext(maxRecordBytes),
        files,
        isRecordLimitSet,
        progress() {
          if (performance.now() > deadline) throw new Error("The search takes too long");
        },
        onClose: (release) => releases.push(release),
      });
      let record: unknown;
      for (let i = 0; i < count; i++) record = records.next();
      if (record === END) return { place: split.source.name };
      const isIncomplete = isAsRead && split.pushdown?.fields !== undefined;
      return { place: reader.place(), ...(isIncomplete && { record }) };
    } catch {
      // The task's own error matters more than why its record cannot be found.
      const isCounted = split.start === 0 && split.pushdown?.predicate === undefined;
      return { place: split.source.name + (isCounted ? `, record ${count}` : "") };
    } finally {
      for (const release of releases) release();
    }
  };
}
