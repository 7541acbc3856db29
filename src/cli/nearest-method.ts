/** What to write for a method that does not exist. */
import { createRequire } from "node:module";
import { SparkContext } from "../api/context.ts";
import { lastMissingMember } from "../api/misuse.ts";
import { RDD } from "../api/rdd.ts";

/** What an RDD has for the methods of arrays, DataFrames and other libraries. */
const COUNTERPARTS = new Map([
  ["sort", "sortBy"],
  ["toSorted", "sortBy"],
  ["orderBy", "sortBy"],
  ["slice", "take"],
  ["head", "take"],
  ["limit", "take"],
  ["concat", "union"],
  ["find", "filter and first"],
  ["some", "filter and isEmpty"],
  ["where", "filter"],
  ["select", "map"],
  ["flat", "flatMap"],
  ["unique", "distinct"],
  ["dropDuplicates", "distinctBy"],
  ["toArray", "collect"],
  ["print", "show"],
  ["printSchema", "describe"],
  ["avg", "mean"],
  ["median", "quantiles"],
]);

const COMMON_VALUES = [String, Array, Number, Date, Map, Set].map(({ prototype }) => prototype);

/** `receiver` is the text before the method's name, as V8 writes it. */
export function adviceOnMethod(receiver: string, name: string): string | undefined {
  if (name === lastMissingMember()) {
    const method = COUNTERPARTS.get(name) ?? nearest(name, [RDD.prototype], 3);
    const advice = method ? `Did you mean ${method}?` : "In vonk shell, Tab lists its methods.";
    return `An RDD has no ${name}. ${advice}`;
  }
  const method =
    receiver === "sc"
      ? nearest(name, [SparkContext.prototype], 3)
      : nearest(name, COMMON_VALUES, 1);
  return method === undefined || method === name ? undefined : `Did you mean ${method}?`;
}

function nearest(name: string, prototypes: readonly object[], most: number): string | undefined {
  const { distance } = createRequire(import.meta.url)(
    "fastest-levenshtein",
  ) as typeof import("fastest-levenshtein");
  const plain = (text: string): string => text.toLowerCase().replaceAll("_", "");
  const letters = (text: string): string => [...text].sort().join();
  const typed = plain(name);
  // Two letters that have changed places are one slip.
  const editsTo = (known: string): number =>
    Math.min(distance(typed, known), letters(typed) === letters(known) ? 1 : Infinity);
  const [best] = prototypes
    .flatMap((prototype) => Object.getOwnPropertyNames(prototype))
    .map((method) => ({ method, edits: editsTo(plain(method)) }))
    .sort((a, b) => a.edits - b.edits);
  return best.edits <= Math.min(most, Math.floor(typed.length / 3)) ? best.method : undefined;
}
