/** What generated loops call, by these names. */
import { describe } from "../../common/describe.ts";
import { errorQuoting } from "../../events/quoting.ts";
import { accuse } from "../../records/culprit.ts";

export { notPromise } from "../../operators/context.ts";
export { cursorOver, END } from "../../records/cursor.ts";

export const POWERS_OF_TEN = Float64Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));

export function notPair(record: unknown): never {
  const error = errorQuoting(
    describe(record),
    `This operator needs [key, value] pairs, but found ${describe(record)}. Make pairs first, with map or keyBy.`,
  );
  throw accuse(error, { record });
}

export function checkIterable(result: unknown): void {
  if (typeof (result as Iterable<unknown> | undefined)?.[Symbol.iterator] === "function") return;
  throw errorQuoting(
    describe(result),
    `The function must return an array or another iterable, but returned ${describe(result)}. ` +
      "Return [] for no records. For async work, use mapAsync first.",
  );
}

/** Where `sought` first lies between `start` and `end`, or else `end`. It looks no further. */
export function findIn(text: string, sought: string, start: number, end: number): number {
  if (end === text.length) {
    const index = text.indexOf(sought, start);
    return index < 0 ? end : index;
  }
  const index = text.slice(start, end).indexOf(sought);
  return index < 0 ? end : start + index;
}

export function isSpaceAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code === 32 || text[index].trim() === "";
}
