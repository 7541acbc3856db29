// JSON in which numbers and bigints come back as what they were.
import { describe } from "../../records/describe.ts";
import { SparkException } from "../../records/errors.ts";
import { toJson } from "../../records/text.ts";
import { libraries } from "../libraries.ts";

/** All that a number which JSON does not carry faithfully can turn into. */
const SUSPECT = /null|\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g;

/** Like `JSON.parse`, but slower, and an integer past 2^53 is a bigint. */
export function parseExactJson(json: string): unknown {
  return libraries.losslessJson().parse(json, null, {
    parseNumber(text) {
      const value = Number(text);
      return Number.isSafeInteger(value) || /[.e]/i.test(text) ? value : BigInt(text);
    },
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export function toExactJson(record: unknown, call: string): string {
  const line = toJson(record);
  if (!SUSPECT.test(line)) return line;
  const unusual = unusualValues(record, []);
  if (unusual.length === 0) return line;

  const lost = unusual.find((value) => !Number.isFinite(value));
  if (lost !== undefined) {
    throw new SparkException(
      `${call}: JSON has no ${lost}, which ${describe(record)} holds. ` +
        "Map it to null or to a string first.",
    );
  }
  // With all its digits, a double past 2^53 would be read back as a bigint.
  const doubles = new Set(unusual.map(String));
  return line.replace(STRING_OR_NUMBER, (token) =>
    doubles.has(token) ? Number(token).toExponential() : token,
  );
}

/** Collects NaN, invalid Dates, and the numbers past 2^53, the infinities among them. */
function unusualValues(value: unknown, found: (number | Date)[]): (number | Date)[] {
  if (typeof value === "number") {
    if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) found.push(value);
  } else if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) found.push(value);
  } else if (typeof value === "object" && value !== null && !("toJSON" in value)) {
    const items = value instanceof Map || value instanceof Set ? value : Object.values(value);
    for (const item of items) unusualValues(item, found);
  }
  return found;
}
