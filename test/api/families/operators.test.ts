// What the cases from real Spark do not happen to call.
import { expect } from "chai";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HashPartitioner, RangePartitioner } from "vonk";
import { tempFolder } from "../../support/command.ts";
import { failure, newContext, record } from "../../support/context.ts";

const upTo = (n) => [...Array(n).keys()];
const ascending = (numbers) => numbers.toSorted((a, b) => a - b);

describe("an RDD", () => {
  let sc;
  before(() => (sc = newContext()));
  after(() => sc.stop());

  it("starts no job in a transformation", () => {
    const jobs = record(sc, "onJobStart");
    const pairs = sc.range(0, 9).keyBy((x) => x);
    pairs.sortByKey().zipWithIndex().keys().sampleByKeyExact(false, new Map()).toDebugString();
    expect(jobs).to.deep.equal([]);
  });

  it("keeps the first record of each key, in the order of the input", async () => {
    const rows = upTo(500).map((i) => ({ i, key: [(i * i) % 211, "x"] }));
    const firsts = rows.filter((row) => rows.find(({ key }) => key[0] === row.key[0]) === row);
    for (const count of [undefined, 1, 3, 9]) {
      const unique = sc.parallelize(rows, 7).distinctBy((row) => row.key, count);
      expect(unique.getNumPartitions()).to.equal(count ?? 7);
      expect(await unique.collect()).to.deep.equal(firsts);
    }
    expect(await sc.emptyRDD().distinctBy(String).collect()).to.deep.equal([]);
  });

  it("counts by a key, which it looks up by value", async () => {
    const counts = await sc.range(0, 10).countBy((x) => [x % 3 === 0]);
    expect([counts.get([true]), counts.get([false]), counts.size]).to.deep.equal([4, 6, 2]);
  });

  it("samples the same records for the same seed, and about the fraction", async () => {
    const numbers = sc.range(0, 20_000, 1, 4);
    const [a, b, c] = await Promise.all(
      [1, 1, 2].map((seed) => numbers.sample(false, 0.1, seed).collect()),
    );
    expect(a).to.deep.equal(b).and.not.deep.equal(c);
    expect(a.length).to.be.closeTo(2000, 200);
    expect(await numbers.sample(true, 2.5, 1).count()).to.be.closeTo(50_000, 1000);
  });

  it("splits at random into parts that hold each record once", async () => {
    const parts = await Promise.all(
      sc
        .range(0, 3000)
        .randomSplit([2, 1], 7)
        .map((it) => it.collect()),
    );
    expect(ascending(parts.flat())).to.deep.equal(upTo(3000));
    expect(parts[0].length).to.be.closeTo(2000, 150);
  });

  it("samples each key by its own fraction, roughly or exactly", async () => {
    const pairs = sc.range(0, 3000, 1, 3).keyBy((x) => (x % 3 ? "often" : "seldom"));
    const fractions = { often: 0.1, seldom: 0.5 };
    const rough = await pairs.sampleByKey(false, fractions, 1).countByKey();
    expect(rough.get("often")).to.be.closeTo(200, 60);
    const exact = pairs.sampleByKeyExact(false, fractions, 1);
    expect(Object.fromEntries(await exact.countByKey())).to.deep.equal({ often: 200, seldom: 500 });
    expect(await exact.distinct().count()).to.equal(700);
  });

  it("takes a sample of the exact size", async () => {
    const numbers = sc.range(0, 50, 1, 4);
    expect(new Set(await numbers.takeSample(false, 20, 1)).size).to.equal(20);
    expect(ascending(await numbers.takeSample(false, 99, 1))).to.deep.equal(upTo(50));
    expect(await numbers.takeSample(true, 99, 1)).to.have.length(99);
    expect(await sc.emptyRDD().takeSample(true, 3)).to.deep.equal([]);
  });

  it("estimates distinct counts, in all and by key", async () => {
    const pairs = sc.range(0, 60_000, 1, 3).map((x) => [x % 2, x % 2 ? x : x % 100]);
    expect(await pairs.countApproxDistinct(0.01)).to.be.closeTo(30_050, 900);
    const byKey = await pairs.countApproxDistinctByKey(0.01).collectAsMap();
    expect(byKey.get(0)).to.be.closeTo(50, 2);
    expect(byKey.get(1)).to.be.closeTo(30_000, 900);
  });

  it("numbers records anew when a captured variable has changed what is kept", async () => {
    let least = 0;
    const numbered = sc
      .range(0, 6, 1, 3)
      .filter((x) => x >= least)
      .zipWithIndex();
    await numbered.count();
    least = 3;
    expect(await numbered.collect()).to.deep.equal([
      [3, 0],
      [4, 1],
      [5, 2],
    ]);
  });

  it("looks a key up in a sorted RDD, and partitions by range", async () => {
    const pairs = sc.range(0, 100, 1, 4).map((x) => [99 - x, x]);
    expect(await pairs.sortByKey().lookup(90)).to.deep.equal([9]);
    expect(pairs.sortByKey().partitioner).to.be.instanceOf(RangePartitioner);
    const parts = await pairs.partitionBy(new RangePartitioner(2, pairs)).keys().glom().collect();
    expect(parts.map(ascending)).to.deep.equal([upTo(50), upTo(100).slice(50)]);
  });

  it("subtracts from a partitioned RDD without moving its keys", async () => {
    const pairs = sc
      .range(0, 6)
      .keyBy((x) => x)
      .partitionBy(new HashPartitioner(2));
    const rest = await pairs
      .subtract(
        sc.parallelize([
          [2, 2],
          [3, 0],
        ]),
      )
      .keys()
      .glom()
      .collect();
    expect(rest).to.deep.equal([
      [0, 4],
      [1, 3, 5],
    ]);
  });

  it("groups with three others, and zips the partitions of three", async () => {
    const [a, b, c, d] = upTo(4).map((n) => sc.parallelize([["k", n]], 1));
    expect(await a.groupWith(b, c, d).collect()).to.deep.equal([["k", [[0], [1], [2], [3]]]]);
    const zipped = a.zipPartitions(b, c, (...parts) => parts.map((part) => [...part][0][1]));
    expect(await zipped.collect()).to.deep.equal([0, 1, 2]);
  });

  it("gives Maps that look keys up by value", async () => {
    const counts = await sc
      .parallelize([{ a: 1, b: [2] }, { b: [2], a: 1 }, new Date(5)])
      .countByValue();
    expect([counts.get({ a: 1, b: [2] }), counts.get(new Date(5)), counts.size]).to.deep.equal([
      2, 1, 2,
    ]);
  });

  it("is not changed in its cache by a callback", async () => {
    const groups = sc.parallelize([[3, 1, 2]], 1).cache();
    await groups.foreach((values) => values.sort());
    await groups.foreach((values) => values.sort());
    expect(await groups.collect()).to.deep.equal([[3, 1, 2]]);
  });

  it("computes no record past what take needs", async () => {
    const seen = sc.longAccumulator();
    const endless = sc.range(0, 2, 1, 1).flatMap(function* () {
      for (let i = 0; ; i++) yield i;
    });
    expect(await endless.map((x) => (seen.add(1), x)).take(3)).to.deep.equal([0, 1, 2]);
    expect(seen.value).to.equal(3);
  });

  it("gives callbacks only the record", async () => {
    expect(await sc.parallelize(["10", "10", "10"], 1).map(parseInt).collect()).to.deep.equal([
      10, 10, 10,
    ]);
  });

  it("runs with no partitions at all", async () => {
    const none = sc.emptyRDD();
    const derived = [
      none.distinct(),
      none.sortByKey(),
      none.join(none),
      none.subtract(none),
      none.repartition(2),
    ];
    for (const rdd of derived) expect(await rdd.collect()).to.deep.equal([]);
  });

  it("may be 10,000 steps deep, or a union of 5,000", async () => {
    let deep = sc.range(0, 2);
    for (let i = 0; i < 10_000; i++) deep = deep.map((x) => x + 1);
    expect(await deep.collect()).to.deep.equal([10_000, 10_001]);
    const one = sc.range(0, 1, 1, 1);
    let wide = one;
    for (let i = 1; i < 5000; i++) wide = wide.union(one);
    expect(await wide.coalesce(2).count()).to.equal(5000);
  });

  it("may be cached at each of 3,000 steps", async () => {
    let deep = sc.range(0, 2, 1, 1);
    for (let i = 0; i < 3000; i++) deep = deep.map((x) => x + 1).cache();
    expect(await deep.collect()).to.deep.equal([3000, 3001]);
  });

  it("says to checkpoint when one stage is deeper than the call stack", async () => {
    const one = sc.parallelize([[0, 0]], 1).reduceByKey((a) => a);
    let deep = one;
    for (let i = 0; i < 10_000; i++) deep = deep.join(one).mapValues(([a]) => a);
    expect((await failure(deep.count())).message).to.include("call localCheckpoint()");
  });

  it("reduces many keys' tuples in input order, and aggregates from an object that is reused", async () => {
    const keys = 40_000;
    const numbers = sc.range(0, 3 * keys, 1, 2);
    const expected = upTo(keys).map((key) => [key, [key, key + keys, key + 2 * keys]]);
    const reduced = numbers.map((n) => [n % keys, [n]]).reduceByKey((a, b) => [...a, ...b]);
    expect(await reduced.sortByKey().collect()).to.deep.equal(expected);

    const reusing = numbers.mapPartitions(function* (part) {
      const reused = { n: 0 };
      for (reused.n of part) yield [reused.n % keys, reused];
    });
    const aggregated = reusing.aggregateByKey(
      [],
      (a, { n }) => [...a, n],
      (a, b) => [...a, ...b],
    );
    expect(await aggregated.sortByKey().collect()).to.deep.equal(expected);
  });

  it("fails before it gives an index twice", async () => {
    const counted = join(tempFolder(), "counted");
    const growing = sc.range(0, 10, 1, 2).filter((n) => n % 2 === 0 || existsSync(counted));
    const indexed = growing.zipWithIndex();
    expect(await indexed.count()).to.equal(5);
    writeFileSync(counted, "");
    expect((await failure(indexed.count())).message).to.include("an index would be given twice");
  });

  it("samples exactly by keys that are instances of a class", async () => {
    class Parity {
      constructor(readonly of: number) {}
    }
    const fractions = new Map([0, 1].map((of) => [new Parity(of), 0.2]));
    const pairs = sc.range(0, 100).keyBy((n) => new Parity(n % 2));
    expect(await pairs.sampleByKeyExact(false, fractions, 1).count()).to.equal(20);
  });

  it("keeps the Date that a key was, when a function sets it again", async () => {
    const day = new Date(0);
    const pairs = sc.range(0, 6, 1, 1).map((n) => [(day.setTime(n % 2), day), 1]);
    const counts = await pairs.reduceByKey((a, b) => a + b).collect();
    expect(counts).to.deep.equal([0, 1].map((time) => [new Date(time), 3]));
  });

  it("shuffles a repeated record once to intersect with it or subtract it", async () => {
    const ends = record(sc, "onTaskEnd");
    const zeros = sc.range(0, 10_000, 1, 1).map(() => 0);
    const few = sc.parallelize([0, 1, 1], 1);
    expect(await few.intersection(zeros).collect()).to.deep.equal([0]);
    expect(await few.subtract(zeros).collect()).to.deep.equal([1, 1]);
    const written = ends.map((end) => end.taskMetrics.shuffleWriteMetrics.recordsWritten);
    expect(Math.max(...written)).to.equal(3);
  });
});
