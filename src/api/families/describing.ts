/** Actions for a first look at the records. */
import { printRecords } from "../../console/results/print.ts";
import * as profiles from "../../operators/field-profiles.ts";
import { estimateDistinct } from "../../operators/sketch.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { steps } from "../../plan/steps.ts";
import { columnOrderer } from "../../records/column-order.ts";
import { compare } from "../../records/order.ts";
import type { Action } from "../engine/action.ts";
import { reducing } from "./aggregation.ts";
import { take } from "./fetching.ts";
import { mergeSummaries } from "./reducing.ts";

/** What `describe()` finds in one field. */
export interface FieldSummary<Name extends string = string, Value = unknown> {
  field: Name;
  /** Such as `string`, `number`, `Date`, `array` or `object`, the most frequent first. */
  types: string[];
  /** How many records have a value in it. */
  count: number;
  /** How many have null or undefined in it, or lack it. */
  nulls: number;
  /** An estimate, to within about 2%. Null if its values cannot be compared. */
  distinct: number | null;
  /** The least value of the most frequent type that has an order. */
  min: Value | null;
  /** The greatest value of that type. */
  max: Value | null;
  /** The mean of its numbers, if it has any. */
  mean: number | null;
}

/** A summary for each field of an object. Other records have fields such as `key` and `value`. */
export type Description<T> = unknown extends T
  ? FieldSummary
  : T extends readonly unknown[] | Date
    ? FieldSummary
    : T extends object
      ? {
          [Name in keyof T & (string | number)]: FieldSummary<`${Name}`, NonNullable<T[Name]>>;
        }[keyof T & (string | number)]
      : FieldSummary<string, NonNullable<T>>;

export async function show(action: Action, lineage: Lineage, count: number): Promise<void> {
  const { call } = action;
  const records = await take(action, lineage, call.count("The number of records", count) + 1);
  const shown = records.slice(0, count).map(columnOrderer(call.engine.columnOrders));
  const { stdout } = process;
  const options = { stream: stdout, isSingleValue: false, escapeFormulas: false };
  await printRecords([shown], "table", options);
  if (records.length === 0) stdout.write("no rows\n");
  else if (records.length > count)
    stdout.write(`only showing top ${count} ${count === 1 ? "row" : "rows"}\n`);
}

export async function describe(action: Action, lineage: Lineage): Promise<FieldSummary[]> {
  const { call } = action;
  const merges = reducing(profiles.mergeProfiles);
  const merged = mergeSummaries(call, lineage, steps.summary("profileFields"), merges);
  // One entry is the count of records, and one more shows that there are too many.
  const limit = { records: profiles.MAX_FIELDS + 2, countsRest: false };
  const entries = await action.prepare(merged).results<profiles.ProfileEntry>({ limit });
  const fields = entries.filter((entry) => entry[0] !== null);
  if (fields.length > profiles.MAX_FIELDS) call.fail(profiles.TOO_MANY_FIELDS);
  const records = entries.find((entry) => entry[0] === null)?.[1] ?? 0;
  fields.sort(([, a], [, b]) => compare(a.first, b.first));
  const arePairs = fields.length === 2 && fields.every(([, { isItem }]) => isItem);
  return fields.map(([name, profile], index) =>
    summarize(arePairs ? ["key", "value"][index] : name, profile, records),
  );
}

function summarize(field: string, profile: profiles.FieldProfile, records: number): FieldSummary {
  const types = profile.types.toSorted((a, b) => b.count - a.count || compare(a.type, b.type));
  const count = types.reduce((sum, type) => sum + type.count, 0);
  // Numbers and bigints are one kind, as a column of long integers has both.
  const numbers = types
    .filter(({ type }) => profiles.isNumeric(type))
    .reduce(profiles.addTypeProfile, profiles.emptyProfile("number"));
  const [ordered] = [numbers, ...types.filter(({ type }) => !profiles.isNumeric(type))]
    .filter(({ min }) => min !== undefined)
    .sort((a, b) => b.count - a.count);
  return {
    field,
    types: types.map(({ type }) => type),
    count,
    nulls: records - count,
    distinct: profile.sketch && Math.min(count, estimateDistinct(profile.sketch)),
    min: ordered?.min ?? null,
    max: ordered?.max ?? null,
    mean: numbers.count > 0 ? numbers.sum / numbers.count : null,
  };
}
