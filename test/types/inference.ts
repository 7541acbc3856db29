// Never run. It must compile, and each @ts-expect-error marks a line that must not.
import type { FieldSummary, ParquetSchema, ParquetWriteOptions } from "vonk";
import { HashPartitioner, perExecutor, type RDD, SparkContext, StorageLevel } from "vonk";
import type { Broadcast, LongAccumulator, RangePartitioner, TaskContext } from "vonk";
import { z } from "zod";

type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  actual: Actual,
  ...proof: Same<Actual, Expected> extends true ? [] : [never]
) => void;

const sc = new SparkContext();
const words = sc.textFile("book.txt").flatMap((line) => line.split(" "));
const ones = words.map((word) => [word, 1]);
const lengths = sc.parallelize([["a", true]]);

is<RDD<string>>()(words);
is<RDD<number>>()(sc.parallelize([1, 2]));
is<RDD<number>>()(words.map(() => 1));
is<RDD<[string, string]>>()(
  ones.aggregateByKey(
    "",
    (text, x) => text + x,
    (a, b) => a + b,
  ),
);
is<RDD<[string, number]>>()(ones);
is<RDD<[string, boolean]>>()(lengths);
is<RDD<[string, number]>>()(ones.reduceByKey((a, b) => a + b, new HashPartitioner(2)));
is<RDD<[string, number]>>()(
  ones
    .foldByKey(0, (a, b) => a + b)
    .sortByKey()
    .persist(StorageLevel.DISK_ONLY),
);
is<RDD<[string, number[]]>>()(ones.groupByKey());
is<RDD<[string, number]>>()(words.flatMap((word) => [[word, 1]]));
is<RDD<[[string, number], string]>>()(words.keyBy((word) => [word, word.length]));
is<RDD<[string, [number, number]]>>()(
  words.map((word) => [word, [1, 2]]).reduceByKey((a, b) => [a[0] + b[0], a[1] + b[1]]),
);
is<RDD<[string, [number, number]]>>()(
  ones.aggregateByKey(
    [0, 0],
    ([sum, n], x) => [sum + x, n + 1],
    (a, b) => [a[0] + b[0], a[1] + b[1]],
  ),
);
is<RDD<[string, [number, number]]>>()(
  ones.combineByKey(
    (x) => [x, 1],
    ([sum, n], x) => [sum + x, n + 1],
    (a, b) => [a[0] + b[0], a[1] + b[1]],
  ),
);
is<RDD<[string, number[]]>>()(
  ones.aggregateByKey(
    [] as number[],
    (all, x) => [...all, x],
    (a, b) => a.concat(b),
  ),
);
is<RDD<[string, number[]]>>()(
  ones.aggregateByKey(
    [],
    (all, x) => [...all, x],
    (a, b) => a.concat(b),
  ),
);
is<RDD<[string, string[]]>>()(
  ones.aggregateByKey(
    [],
    (all: string[], x) => [...all, `${x}`],
    (a, b) => [...a, ...b],
  ),
);
is<RDD<[string, string[]]>>()(
  ones.aggregateByKey<string, number, string[]>(
    [],
    (all, x) => [...all, `${x}`],
    (a) => a,
  ),
);
is<Promise<string[]>>()(
  words.aggregate(
    [],
    (all, word) => [...all, word],
    (a, b) => a.concat(b),
  ),
);
is<RDD<[string, Set<number>]>>()(
  ones.aggregateByKey(
    new Set<number>(),
    (all, x) => all.add(x),
    (a, b) => new Set([...a, ...b]),
  ),
);

is<RDD<[string, [number, boolean]]>>()(ones.join(lengths));
is<RDD<[string, [number, boolean | null]]>>()(ones.leftOuterJoin(lengths));
is<RDD<[string, [number | null, boolean | null]]>>()(ones.fullOuterJoin(lengths, 4));
is<RDD<[string, [number[], boolean[]]]>>()(ones.cogroup(lengths));
is<RDD<[string, [number[], boolean[], number[]]]>>()(ones.cogroup(lengths, ones, 4));
is<RDD<[string, number]>>()(ones.subtractByKey(lengths));
is<RDD<[string, number]>>()(words.zipPartitions(ones, (a, b) => [[[...a][0], [...b][0][1]]]));
is<RDD<string>>()(sc.emptyRDD().union(words));
is<RDD<string>>()(sc.union([words, words]));
is<RDD<string>>()(sc.parallelize(["a", null]).filter((word) => word !== null));
is<RDD<[string, number]>>()(words.mapAsync(async (word) => [word, 1]));
is<RDD<string>>()(
  words.mapAsync(async (word) => word, { rateLimit: "50/s", timeout: "30s", onError: "skip" }),
);
// @ts-expect-error A rate needs its unit.
words.mapAsync(async (word) => word, { rateLimit: "50" });
const model = perExecutor(async () => (word: string) => word.length);
is<RDD<number>>()(words.map((word) => model.value(word)));
is<RDD<number>>()(
  words.mapPartitions(async function* (all) {
    for (const word of all) yield word.length;
  }),
);
is<RDD<unknown>>()(words.map((word): unknown => JSON.parse(word)));

is<Promise<Map<string, number>>>()(ones.countByKey());
is<Promise<number[]>>()(ones.lookup("a"));
is<Promise<[string, number]>>()(ones.reduce((a, b) => [a[0], a[1] + b[1]]));
is<Promise<number>>()(
  words.aggregate(
    0,
    (n, word) => n + word.length,
    (a, b) => a + b,
  ),
);
is<Promise<[number[], number[]]>>()(ones.values().histogram(4));
is<Promise<number[]>>()(sc.runJob(words, async (all) => [...all].length));

is<RDD<string>>()(words.distinctBy((word) => word.length, 4));
is<Promise<Map<[string, number], number>>>()(words.countBy((word) => [word[0], word.length]));
is<Promise<[number, number]>>()(ones.values().quantiles([0.5, 0.99]));
is<Promise<number[]>>()(ones.values().quantiles(Array.of(0.5)));
is<Promise<void>>()(words.show());
is<Promise<FieldSummary<string, string>[]>>()(words.describe());
is<Promise<FieldSummary[]>>()(ones.describe());
is<Promise<FieldSummary[]>>()(words.map((word): unknown => word).describe());
for (const it of await words.map((word) => ({ word, at: word ? new Date() : null })).describe()) {
  if (it.field === "at") is<Date | null>()(it.max);
  else is<"word">()(it.field);
}
// @ts-expect-error The records are no numbers.
words.quantiles([0.5]);

// Only mapAsync and the operators on partitions await their function.
is<RDD<any>>()(words.map((word) => JSON.parse(word)));
is<RDD<number>>()(words.map<number>(Number));
is<RDD<string>>()(words.filter((word) => JSON.parse(word)).sortBy((word): unknown => word));
export function unchanged<T, U>(records: RDD<T>, f: (record: T) => U): RDD<[U, T]> {
  return records
    .map((it) => it)
    .filter(f)
    .sortBy(f)
    .distinctBy(f)
    .keyBy(f);
}
// @ts-expect-error The function is async.
words.map(async (word) => word.length);
// @ts-expect-error The promise is of any.
words.map(async (word) => JSON.parse(word));
// @ts-expect-error The function gives a promise.
words.map((word) => (word ? fetch(word) : null));
// @ts-expect-error A promise is always true.
words.filter(async (word) => word === "a");
// @ts-expect-error The function is async.
ones.mapValues(async (one) => one);
// @ts-expect-error The function is async.
words.keyBy(async (word) => word);
// @ts-expect-error The function is async.
words.groupBy(async (word) => word);
// @ts-expect-error The function is async.
words.sortBy(async (word) => word);

const Order = z.object({ id: z.number() });
is<RDD<{ id: number }>>()(sc.jsonLines("orders", { parse: Order.parse }));
is<RDD<[string, string]>>()(sc.textFile("logs", { withPath: true }));
const sales = sc.csv("sales", {
  schema: { n: "int64", day: "date", tags: ["string"], id: "string" },
});
is<RDD<number | null>>()(sales.map((sale) => sale.n));
is<RDD<Date | null>>()(sales.map((sale) => sale.day));
is<RDD<(string | null)[] | null>>()(sales.map((sale) => sale.tags));
is<RDD<string>>()(sales.map((sale) => sale.id));
is<RDD<string>>()(sales.map((sale) => sale.other));
is<RDD<number>>()(sc.csv("sales", { schema: { n: "double" }, parse: (sale) => sale.n ?? 0 }));
is<RDD<boolean | null>>()(
  sc
    .csv("sales", { schema: { ok: "boolean" }, header: false, withPath: true })
    .map(([, row]) => row.ok),
);
// @ts-expect-error: no such column type
sc.csv("sales", { schema: { n: "integer" } });
is<RDD<string[]>>()(sc.csv("rows", { header: false }));
is<RDD<string>>()(sc.csv<{ name: string }>("rows").map((row) => row.name));

export function frequencies<T>(records: RDD<T>): RDD<[T, number]> {
  return records.map((record): [T, number] => [record, 1]).reduceByKey((a, b) => a + b);
}

export function largest<K, V>(pairs: RDD<[K, V]>, pick: (a: V, b: V) => V): RDD<[K, V]> {
  return pairs.reduceByKey(pick).mapValues((value) => value);
}

// @ts-expect-error The records are no pairs.
words.reduceByKey((a, b) => a + b);
// @ts-expect-error Triples are no pairs either.
words.map((word) => [word, 1, 2]).groupByKey();
// @ts-expect-error The function changes the value's type.
ones.reduceByKey((a, b) => `${a}${b}`);
// @ts-expect-error The keys have different types.
ones.join(sc.range(0, 9).keyBy((x) => x));
// @ts-expect-error The records are no numbers.
words.sum();
// @ts-expect-error An action has to be awaited.
words.collect().map(String);
// @ts-expect-error The function gives no iterable.
words.flatMap((word) => word.length);
// @ts-expect-error Callbacks get no index.
words.map((word, index) => [word, index]);

// A Parquet schema names only columns that the records have.
const orders = words.map((word) => ({ word, 2024: 1, at: { x: 1 }, lines: [{ n: 1 }] }));
orders.saveAsParquet("out");
orders.saveAsParquet("out", { compression: "zstd" });
orders.saveAsParquet("out", {
  schema: { word: "string", 2024: "decimal(9,2)", at: { x: "float" }, lines: [{ n: "int32" }] },
});
orders.saveAsParquet("out", { schema: { at: "json", lines: ["json"] } });
orders.saveAsParquet("out", { schema: {} as ParquetSchema });
orders.saveAsParquet("out", {} as ParquetWriteOptions);
const visits = sc.parallelize([{ day: "2026-03-01", page: "/" }]);
visits.saveAsParquet("out", { partitionBy: ["day"], schema: { page: "string" } });
visits.saveAsCsv("out", { partitionBy: ["day", "page"], overwrite: "partitions" });
sc.csv("in").saveAsJsonLines("out", { partitionBy: ["any"], maxFileSize: "128m" });
// @ts-expect-error The records have no such property.
visits.saveAsJsonLines("out", { partitionBy: ["dya"] });
// @ts-expect-error The records have no such property.
visits.saveAsParquet("out", { partitionBy: ["dya"] });
// @ts-expect-error The column is misspelt.
orders.saveAsParquet("out", { schema: { word: "string", wrod: "string" } });
// @ts-expect-error The struct has no such field.
orders.saveAsParquet("out", { schema: { at: { y: "double" } } });
// @ts-expect-error The list's elements have no such field.
orders.saveAsParquet("out", { schema: { lines: [{ m: "int32" }] } });
// @ts-expect-error There is no such type.
orders.saveAsParquet("out", { schema: { word: "text" } });
declare const either: RDD<{ a: number } | { b?: string | null }>;
either.saveAsParquet("out", { schema: { a: "int32", b: "string" } });
declare const untyped: [RDD<any>, RDD<unknown>, RDD<never>, RDD<Record<string, unknown>>];
untyped[0].saveAsParquet("out", { schema: { a: { b: "int32" } } });
untyped[1].saveAsParquet("out", { schema: { a: { b: "int32" } } });
untyped[2].saveAsParquet("out", { schema: { a: { b: "int32" } } });
untyped[3].saveAsParquet("out", { schema: { a: { b: "int32" } } });
declare const converted: RDD<{ toJSON(): { a: number } }>;
converted.saveAsParquet("out", { schema: { a: "int32" } });
export function saveAny<Row extends { id: number }>(rows: RDD<Row>): Promise<void> {
  return rows.saveAsParquet("out", { schema: { id: "int32" } as ParquetSchema });
}

// The editor offers no internals.
type Offered =
  | keyof (RDD<1> & SparkContext & TaskContext & Broadcast<1> & RangePartitioner)
  | keyof LongAccumulator;
type Internal =
  | "act"
  | "engine"
  | "keep"
  | "step"
  | "lineage"
  | "wrap"
  | "persistent"
  | "transform"
  | "complete"
  | "bounds"
  | "sampling"
  | `#${string}`;
declare const internals: Extract<Offered, Internal>[];
is<never[]>()(internals);
declare const counting: Extract<Offered, "count">[];
is<"count"[]>()(counting);
