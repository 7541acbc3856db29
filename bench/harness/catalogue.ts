import type { InputName } from "../data/inputs.ts";
import { scaled, SIZES } from "../workloads/sizes.ts";

export interface Workload {
  /** With `folder`, names its file in bench/workloads. */
  readonly name: string;
  readonly folder: string;
  readonly inputs: readonly InputName[];
  /** For a workload that no peer runs: its answer, worked out from the size of its input. */
  readonly expected?: (scale: number) => string;
}

type Entry = [name: string, inputs: InputName[], expected?: Workload["expected"]];

function inFolder(folder: string, entries: Entry[]): Workload[] {
  return entries.map(([name, inputs, expected]) => ({ name, folder, inputs, expected }));
}

export const MAIN = inFolder("main", [
  ["tiny", ["tiny.txt"]],
  ["wordcount", ["words.txt"]],
  ["sort", ["sort.txt"]],
  ["join", ["orders.csv", "customers.csv"]],
  ["group", ["events.csv"]],
  ["pagerank", ["edges.txt"]],
]);

export const LARGE = MAIN.filter(({ name }) => name !== "tiny");

export const UNKIND = inFolder("unkind", [
  ["long-keys", ["urls.txt"]],
  ["non-ascii", ["world.txt"]],
  ["tuple-keys", ["orders.csv"]],
  ["object-keys", ["events.csv"]],
  ["floats", ["readings.csv"]],
  ["unique-keys", ["orders.csv"]],
  ["hot-key", ["orders.csv", "customers.csv"]],
  ["mixed-shapes", ["orders.csv"]],
  ["sort-by", ["orders.csv"]],
  ["many-partitions", ["tiny.txt"]],
  ["tiny-jobs", []],
]);

export const FORMATS = inFolder("formats", [
  ["csv", ["sales.csv"]],
  ["json-lines", ["sales.jsonl"]],
]);

/** These have one size. All but the last share one job file, bench/workloads/everyday.ts. */
export const EVERYDAY = [
  ...inFolder(
    "everyday",
    ["stations", "wide-csv", "nested-json", "logs", "parquet", "convert"].map((name) => [
      name,
      ["everyday"],
    ]),
  ),
  ...inFolder("formats", [["parquet-scan", ["everyday"]]]),
];

function fromLines(answer: (lines: number) => string): Workload["expected"] {
  return (scale) => answer(scaled(SIZES.largeLines, scale));
}

export const MEMORY = inFolder("memory", [
  ["sort-one-partition", ["large.txt"], fromLines((n) => `lines:${n},bytes:${n * 99},sorted:true`)],
  ["join-hot-key", ["large.txt"], fromLines((n) => `bytes:${n * 100}`)],
  ["growing-aggregate", ["large.txt"], fromLines((n) => `keys:${Math.min(n, 1000)},lines:${n}`)],
  [
    "distinct-keys",
    ["large.txt"],
    fromLines((n) => `keys:${Math.floor(((n - 1) * 2) / 3) + 1},lines:${n}`),
  ],
]);

export const JOURNAL = inFolder("journal", [
  ["write", [], (scale) => `results:${scaled(SIZES.journalled, scale)}`],
  ["write-and-read", [], () => "same:true"],
]);

/** The sum of 0, 1, … up to but not including `count`. */
function sumBelow(count: number): number {
  return (count * (count - 1)) / 2;
}

export const LIMITS = inFolder("limits", [
  [
    "deep-lineage",
    [],
    (scale) => `sum:${sumBelow(1000) + 1000 * scaled(SIZES.lineageSteps, scale)}`,
  ],
  ["wide-union", [], (scale) => `sum:${sumBelow(scaled(SIZES.unionParts, scale))}`],
  ["small-files", ["small-files"], (scale) => `sum:${sumBelow(scaled(SIZES.smallFiles, scale))}`],
  ["wide-shuffle", [], (scale) => `sum:${sumBelow(100 * scaled(SIZES.shufflePartitions, scale))}`],
  ["parallelize", [], (scale) => `sum:${sumBelow(scaled(SIZES.parallelized, scale))}`],
]);

export const S3 = [
  ...MAIN.filter(({ name }) => name === "wordcount"),
  ...inFolder("s3", [
    [
      "small-objects",
      ["small-objects"],
      (scale) => `sum:${sumBelow(scaled(SIZES.smallObjects, scale))}`,
    ],
  ]),
];
