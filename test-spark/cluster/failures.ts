import { expect } from "chai";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SparkException, TaskContext } from "vonk";
import { tempFolder } from "../../test/support/command.ts";
import { failure, record, withContext } from "../../test/support/context.ts";
import { descendantsOf, isAlive, until } from "./standalone.ts";

export function describeFailures(app) {
  describe("when a task fails", () => {
    it("its error reads as it does locally", async () => {
      const job = (sc) =>
        failure(
          sc
            .range(0, 1, 1, 1)
            .map(() => {
              throw Object.assign(new RangeError("Too far"), { code: 7 });
            })
            .collect(),
        );
      const [there, here] = [
        await job(app.sc),
        await withContext({ "spark.master": "local[1,2]" }, job),
      ];
      const withoutPlaces = ({ message }) =>
        message.replace(/stage \d+/g, "stage").replace(/\(TID .*?\): /, "");
      expect(there).to.be.instanceOf(SparkException);
      expect(withoutPlaces(there)).to.equal(withoutPlaces(here));
      expect(there.cause).to.be.instanceOf(RangeError).and.include({ code: 7 });
    });

    it("it is tried again, and only the attempt that succeeds counts", async () => {
      const seen = app.sc.longAccumulator();
      const attempts = await app.sc
        .range(0, 2, 1, 2)
        .map(() => {
          seen.add(1);
          if (TaskContext.get().attemptNumber() === 0) throw new Error("Not yet");
          return TaskContext.get().attemptNumber();
        })
        .collect();
      expect([attempts, seen.value]).to.eql([[1, 1], 2]);
    });

    it("results that it had sent are dropped", async () => {
      const texts = await app.sc
        .range(0, 300, 1, 1)
        .map((n) => {
          if (n === 250 && TaskContext.get().attemptNumber() === 0) throw new Error("Not yet");
          return `${n}`.padEnd(10_000);
        })
        .collect();
      expect(texts.map(Number)).to.eql([...Array(300).keys()]);
    });

    it("an error in a timer is its error", async () => {
      const job = app.sc
        .range(0, 1, 1, 1)
        .foreach(() => new Promise(() => setTimeout(() => JSON.parse("{"))));
      expect((await failure(job)).cause).to.be.instanceOf(SyntaxError);
    });

    it("a Node that exits is named, and replaced", async () => {
      const error = await failure(app.sc.range(0, 1, 1, 1).foreach(() => process.exit(3)));
      expect(error.message).to.include("Node exited with status 3");
      expect(await app.sc.range(0, 8, 1, 4).count()).to.equal(8);
    });

    it("a Node that runs out of memory says what to do", async () => {
      const error = await failure(
        app.sc.range(0, 1, 1, 1).foreach(() => {
          for (const kept = []; ;) kept.push(Buffer.alloc(1 << 24, 1));
        }),
      );
      expect(error.message).to.match(
        /ran out of memory in ResultStage \d+ \(foreach at .*cap of 300 MB/,
      );
    });

    it("too many results name the setting", async () => {
      const error = await failure(
        app.sc
          .range(0, 300)
          .map(() => "x".repeat(100_000))
          .collect(),
      );
      expect(error.message).to.include("bigger than spark.driver.maxResultSize");
    });
  });
}

export function describeLostWorker(app) {
  it("gets the right answer when a worker is killed in the middle of a shuffle", async () => {
    const { sc, cluster } = app;
    const dir = tempFolder();
    const mapped = sc.longAccumulator();
    const [submitted, removed, ended] = ["onStageSubmitted", "onExecutorRemoved", "onTaskEnd"].map(
      (name) => record(sc, name),
    );
    const numbers = sc.range(0, 60_000, 1, 6).cache();
    const sums = numbers
      .map((n) => (mapped.add(1), [n % 100, n]))
      .reduceByKey((a, b) => a + b, 6)
      .mapPartitions(async (pairs) => {
        writeFileSync(join(dir, String(TaskContext.getPartitionId())), "");
        while (!existsSync(join(dir, "killed"))) await new Promise((done) => setTimeout(done, 20));
        return pairs;
      })
      .collectAsMap();

    // Both workers hold map output, and four of the six reducers have fetched nothing yet.
    await until(() => existsSync(join(dir, "0")) && existsSync(join(dir, "1")));
    expect(new Set(ended.map(({ taskInfo }) => taskInfo.executorId)).size).to.equal(2);
    const victim = cluster.workers.pop();
    const itsProcesses = [...descendantsOf(victim.pid).keys()];
    cluster.kill(victim);
    await until(() => !itsProcesses.some(isAlive));
    writeFileSync(join(dir, "killed"), "");

    const expected = Array.from({ length: 100 }, (_, key) => [
      key,
      600 * key + (100 * 600 * 599) / 2,
    ]);
    expect([...(await sums)]).to.have.deep.members(expected);
    expect(removed).to.have.lengthOf(1);
    expect(
      submitted.filter(({ stageInfo }) => stageInfo.shuffleDepId !== undefined).length,
    ).to.be.above(1);
    expect(mapped.value).to.equal(60_000);
    expect(await numbers.count()).to.equal(60_000);
    await cluster.addWorker();
  });
}
