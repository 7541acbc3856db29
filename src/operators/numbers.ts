import { describe } from "../common/describe.ts";
import { errorQuoting } from "../events/quoting.ts";
import { accuse } from "../records/culprit.ts";
import { WideDecimal } from "../records/wide-decimal.ts";

/** A record of an action that works on numbers. */
export function asNumber(record: unknown): number {
  if (typeof record === "number") return record;
  if (record instanceof WideDecimal) return record.valueOf();
  const error = errorQuoting(
    describe(record),
    `This action needs an RDD of numbers, but found ${describe(record)}. Convert them first, as with map(Number).`,
  );
  throw accuse(error, { record });
}
