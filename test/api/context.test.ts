import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AccumulatorV2, LongAccumulator, SparkContext, SparkFiles, TaskContext } from "vonk";
import { tempFolder } from "../support/command.ts";
import { failure, newContext, record, withContext } from "../support/context.ts";

const add = (a, b) => a + b;

describe("a SparkContext", () => {
  let sc;
  before(() => (sc = newContext()));
  after(() => sc.stop());

  const taskStarted = () => new Promise((resolve) => sc.addSparkListener({ onTaskStart: resolve }));
  const forever = () =>
    sc.range(0, 1, 1, 1).foreach(() => {
      for (;;);
    });

  it("hands each result of runJob over as it arrives", async () => {
    const handled = [];
    const f = (records, task) => [task.partitionId(), [...records]];
    const values = await sc.runJob(
      sc.range(0, 4, 1, 4),
      f,
      [3, 1],
      (i, value) => (handled[i] = value),
    );
    expect(values)
      .to.deep.equal([
        [3, [3]],
        [1, [1]],
      ])
      .and.deep.equal(handled);
  });

  it("shares a stage among actions that run at once", async () => {
    const seen = sc.longAccumulator();
    const sums = sc
      .range(0, 10)
      .map((x) => (seen.add(1), [x % 2, x]))
      .reduceByKey(add);
    expect(await Promise.all([sums.count(), sums.values().sum()])).to.deep.equal([2, 45]);
    expect(seen.value).to.equal(10);
  });

  it("runs a task where its cached partition is", async () => {
    const pids = sc
      .range(0, 6, 1, 6)
      .map(() => process.pid)
      .cache();
    await pids.count();
    expect(await pids.filter((pid) => pid !== process.pid).count()).to.equal(0);
  });

  it("runs an action inside for await, while the stream is held back", async () => {
    const seen = sc.longAccumulator();
    const large = sc.range(0, 4000, 1, 4).map((x) => (seen.add(1), String(x).padEnd(100_000)));
    for await (const text of large) {
      expect([text.trim(), await sc.range(0, 5).count()]).to.deep.equal(["0", 5]);
      break;
    }
    expect(seen.value).to.equal(0);
  });

  it("cancels a group's jobs, even in an endless loop, and no others", async () => {
    sc.setJobGroup("slow", "never ends");
    const jobs = record(sc, "onJobStart");
    const slow = failure(forever());
    sc.clearJobGroup();
    await taskStarted();
    const other = sc.range(0, 5).count();
    sc.cancelJobGroup("slow");
    expect((await slow).message).to.include("cancelled job group slow");
    expect(await other).to.equal(5);
    expect(jobs[0].properties).to.include({ "spark.job.description": "never ends" });
  });

  it("cancels by tag, by id and by signal", async () => {
    const waiting = () =>
      sc
        .range(0, 1, 1, 1)
        .foreach(
          () => new Promise((done) => TaskContext.get().signal.addEventListener("abort", done)),
        );
    sc.addJobTag("night");
    const tagged = failure(waiting());
    sc.clearJobTags();
    sc.cancelJobsWithTag("night");
    const jobs = record(sc, "onJobStart");
    const byId = failure(waiting());
    await taskStarted();
    sc.cancelJob(jobs[0].jobId);
    const controller = new AbortController();
    const signalled = failure(
      sc.withSignal(controller.signal, async () => (await null, waiting())),
    );
    await taskStarted();
    controller.abort("enough");
    for (const error of await Promise.all([tagged, byId, signalled]))
      expect(error.message).to.include("cancelled");
    expect((await signalled).cause).to.equal("enough");
  });

  it("takes a mended variable after a failed shuffle", async () => {
    let divisor = 0n;
    const sums = sc
      .range(0, 4)
      .map((x) => [0, BigInt(x) / divisor])
      .reduceByKey(add);
    expect((await failure(sums.collect())).cause).to.be.instanceOf(RangeError);
    divisor = 1n;
    expect(await sums.collect()).to.deep.equal([[0, 6n]]);
  });

  it("checkpoints an RDD that was cached before, without computing it again", async () => {
    sc.setCheckpointDir(tempFolder());
    const random = sc
      .range(0, 4)
      .map(() => Math.random())
      .cache();
    const values = await random.collect();
    await random.checkpoint().count();
    expect(random.toDebugString()).to.include("ReliableCheckpointRDD").and.not.include("Parallel");
    expect(await random.unpersist().collect()).to.deep.equal(values);
  });

  it("completes a checkpoint that the action read only in part", async () => {
    const rdd = sc.range(0, 4, 1, 4).localCheckpoint();
    await rdd.first();
    expect([rdd.isCheckpointed(), await rdd.collect()]).to.deep.equal([true, [0, 1, 2, 3]]);
  });

  it("merges an accumulator of the user's own, and refuses one that is not registered", async () => {
    class Largest extends AccumulatorV2<number, number> {
      value = -Infinity;
      isZero() {
        return this.value === -Infinity;
      }
      copy() {
        return Object.assign(new Largest(), { value: this.value });
      }
      reset() {
        this.value = -Infinity;
      }
      add(x) {
        this.value = Math.max(this.value, x);
      }
      merge(other) {
        this.add(other.value);
      }
    }
    const largest = sc.register(new Largest(), "largest");
    await sc.range(0, 9).foreach((x) => largest.add(x));
    expect(largest.value).to.equal(8);
    const loose = new LongAccumulator();
    expect((await failure(sc.range(0, 9).foreach((x) => loose.add(x)))).message).to.include(
      "sc.register",
    );
  });

  it("sends a broadcast as it was, and refuses one that was destroyed", async () => {
    const table = new Map([[1, "one"]]);
    const inner = sc.broadcast(table);
    const outer = sc.broadcast({ inner });
    table.clear();
    const names = sc.range(1, 2).map((x) => outer.value.inner.value.get(x));
    expect(await names.collect()).to.deep.equal(["one"]);
    await outer.destroy();
    expect((await failure(names.collect())).message).to.include("after it was destroyed");
  });

  it("gives tasks the added files and the local properties", async () => {
    sc.addFile(join(tempFolder({ "greeting.txt": "hello" }), "greeting.txt"));
    sc.setLocalProperty("to", "you");
    const read = () => [
      readFileSync(SparkFiles.get("greeting.txt"), "utf8"),
      TaskContext.get().getLocalProperty("to"),
    ];
    expect(await sc.range(0, 1).map(read).collect()).to.deep.equal([["hello", "you"]]);
    expect(() => sc.addFile("no-such-file")).to.throw(/no-such-file.*does not exist/);
  });

  it("stops a collect at spark.driver.maxResultSize, but not a stream", () =>
    withContext({ "spark.driver.maxResultSize": "100k" }, async (small) => {
      const error = await failure(small.range(0, 1e12).collect());
      expect(error.message).to.match(/bigger than spark.driver.maxResultSize.*for await/);
      let count = 0;
      for await (const x of small.range(0, 100_000)) count += Number(x >= 0);
      expect(count).to.equal(100_000);
    }));

  it("runs only a first() with no parent stage in the driver, with local execution", () =>
    withContext({ "spark.localExecution.enabled": true }, async (local) => {
      const pids = local.range(0, 4).map(() => process.pid);
      expect(await pids.first()).to.equal(process.pid);
      expect(await pids.collect()).to.not.include(process.pid);
      expect(
        await pids
          .repartition(1)
          .map(() => process.pid)
          .first(),
      ).to.not.equal(process.pid);
    }));

  it("runs every task in the driver, when asked to", () =>
    withContext({ "spark.vonk.inProcess": true }, async (local) => {
      expect(
        await local
          .range(0, 4)
          .map(() => process.pid)
          .distinct()
          .collect(),
      ).to.deep.equal([process.pid]);
    }));

  it("rejects a running action when it is stopped, and takes no more", async () => {
    const other = new SparkContext("local[1]", "short-lived");
    const numbers = other.range(0, 1e12);
    const running = failure(numbers.count());
    await other.stop();
    expect((await running).message).to.include("SparkContext was shut down");
    expect((await failure(numbers.count())).message).to.include("stopped SparkContext");
  });

  it("refuses a master that it cannot use", () => {
    expect(() => new SparkContext("nonsense")).to.throw("Could not parse Master URL: 'nonsense'");
    expect(() => new SparkContext("local[0]")).to.throw("Asked to run locally with 0 threads");
  });
});
