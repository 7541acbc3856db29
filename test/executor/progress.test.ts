import { expect } from "chai";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { SparkConf, SparkContext, type RDD, type SparkEvents } from "vonk";
import { StatusStore } from "../../src/events/status-store.ts";
import { tempFolder } from "../support/command.ts";

const RECORDS = 40;
const PAUSE_MS = 10;

describe("the progress of a task whose few records are slow", () => {
  let sc: SparkContext;
  let reports: SparkEvents["onTaskProgress"][];
  const numbers = [...Array(RECORDS).keys()];
  const text = numbers.map((n) => `line ${1000 + n}\n`).join("");
  const dir = tempFolder({
    "a.txt": text,
    "a.gz": gzipSync(text),
    "large.txt": text.repeat(20_000),
  });

  before(async () => {
    sc = new SparkContext(new SparkConf().setMaster("local[1]"));
    sc.addSparkListener({ onTaskProgress: (event) => reports.push(event) });
    reports = [];
    await sc
      .parallelize(
        numbers.map((n) => ({ n, filler: randomBytes(500).toString("hex") })),
        1,
      )
      .saveAsParquet(join(dir, "table"));
  });
  beforeEach(() => (reports = []));
  after(() => sc.stop());

  const waiting = (rdd: RDD<unknown>) =>
    rdd.mapAsync(() => new Promise((resolve) => setTimeout(resolve, 4 * PAUSE_MS)), {
      concurrency: 4,
    });
  const busy = (rdd: RDD<unknown>) =>
    rdd.filter(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS));
  const cases: Record<string, () => RDD<unknown>> = {
    "a busy function on a range": () => busy(sc.range(0, RECORDS, 1, 1)),
    "a busy function on a gzip file": () => busy(sc.textFile(join(dir, "a.gz"))),
    "a busy function after a shuffle": () => busy(sc.range(0, RECORDS, 1, 1).distinct(1)),
    "calls on a text file": () => waiting(sc.textFile(join(dir, "a.txt"), 1)),
    "calls on an array": () => waiting(sc.parallelize(numbers, 1)),
    "calls on a Parquet file": () =>
      waiting(
        sc
          .parquet<{ n: number }>(join(dir, "table"))
          .coalesce(1)
          .map(({ n }) => n),
      ),
  };
  for (const [name, rdd] of Object.entries(cases)) {
    it(`follows the records that are done, for ${name}`, async () => {
      await rdd().count();
      const moving = reports.filter(({ taskMetrics }) => taskMetrics.recordsDone! % RECORDS > 0);
      expect(moving).to.have.length.above(0);
      for (const { fraction, taskMetrics } of moving) {
        expect(fraction).to.be.closeTo(taskMetrics.recordsDone! / RECORDS, 0.1);
      }
    });
  }

  const large: Record<string, () => RDD<unknown>> = {
    "a chunk of a large file": () => sc.textFile(join(dir, "large.txt"), 1),
    "a block of a large shuffle": () => sc.range(0, 2e5, 1, 2).repartition(1),
    "a large range": () => sc.range(0, 1e7, 1, 1),
    "the output of a large aggregation": () =>
      sc
        .range(0, 2e5, 1, 2)
        .map((n) => [n % 100, n])
        .groupByKey(1),
  };
  for (const [name, rdd] of Object.entries(large)) {
    it(`moves within ${name}`, async () => {
      const slowAtFirst = { left: RECORDS };
      await rdd()
        .foreach(() => {
          if (slowAtFirst.left-- <= 0) throw new Error("Enough");
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
        })
        .catch((error) => expect(error.message).to.include("Enough"));
      const moving = reports.filter(
        ({ taskMetrics: { recordsDone } }) => recordsDone! > 1 && recordsDone! <= RECORDS + 2,
      );
      expect(moving).to.have.length.above(0);
      for (const { fraction } of moving) expect(fraction).to.be.above(0).and.below(0.8);
    });
  }

  it("has what the task has added to named accumulators, which count once in the end", async () => {
    const status = new StatusStore();
    const values: number[] = [];
    sc.addSparkListener(status);
    sc.addSparkListener({ onTaskProgress: () => values.push(status.accumulators()[0].value) });
    const [seen, unnamed] = [sc.longAccumulator("seen"), sc.longAccumulator()];
    await busy(sc.range(0, RECORDS, 1, 1)).foreach(() => (seen.add(2), unnamed.add(1)));
    expect(values.filter((value) => value > 0 && value < 2 * RECORDS)).to.have.length.above(0);
    expect(status.accumulators()).to.deep.equal([
      { id: seen.id, name: "seen", value: 2 * RECORDS },
    ]);
  });
});
