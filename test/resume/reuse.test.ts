import { expect } from "chai";
import {
  appendFileSync,
  existsSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
} from "node:fs";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { perExecutor } from "vonk";
import { tempFolder, writeFiles } from "../support/command.ts";
import { failure, record } from "../support/context.ts";
import { clean, filesUnder, linesOf, resumed, savedLines, takeLog } from "./runs.ts";

function setUp(files = {}) {
  const dir = tempFolder(files);
  const log = join(dir, "log");
  const logged = (it) => (appendFileSync(log, `${it}\n`), it);
  return { dir, log, logged, input: join(dir, "in") };
}

describe("reuse of finished tasks", () => {
  it("calls functions only for a file that is added, though partitions and splits move", async () => {
    const { dir, log, logged, input } = setUp({
      "in/m": "m1\nm2\nm3\nm4\nm5\nm6\n",
      "in/n": "n1\n",
    });
    const job = async (sc) => [
      await sc
        .textFile(input, 3)
        .map(logged)
        .keyBy((it) => it[1])
        .groupByKey()
        .glom()
        .collect(),
      await sc
        .wholeTextFiles(input, 1)
        .map(([, text]) => logged(text.slice(0, 2)))
        .collect(),
    ];
    await resumed(dir, job);
    takeLog(log);
    writeFiles(input, { a: "a1\na2\na3\n" });
    const { result } = await resumed(dir, job);
    expect(takeLog(log)).to.deep.equal(["a1", "a2", "a3", "a1"]);
    expect(result).to.deep.equal(await clean(job));
  });

  it("keeps the samples and map outputs of a sort when a file is added first", async () => {
    const { dir, log, logged, input } = setUp({ "in/m": "5\n1\n", "in/n": "4\n2\n" });
    const job = (sc) => sc.textFile(input).map(logged).sortBy(Number).glom().collect();
    await resumed(dir, job);
    takeLog(log);
    writeFiles(input, { a: "3\n0\n" });
    const { result } = await resumed(dir, job);
    expect(takeLog(log)).to.deep.equal(["3", "0", "3", "0"]);
    expect(result).to.deep.equal(await clean(job));
  });

  it("keeps a checkpoint whose task failed in a later step, and counts each record once", async () => {
    const { dir, log, logged } = setUp();
    const job = (last) => async (sc) => {
      sc.setCheckpointDir(join(dir, "checkpoints"));
      const seen = sc.longAccumulator();
      const costly = sc.parallelize([1, 2], 1).map((n) => (seen.add(1), logged(n)));
      costly.checkpoint();
      const records = await costly.map((n) => (seen.add(10), last(n))).collect();
      return [records, seen.value, await costly.count()];
    };
    await failure(
      resumed(
        dir,
        job(() => JSON.parse("{")),
      ),
    );
    const { result } = await resumed(
      dir,
      job((n) => -n),
    );
    expect(result).to.deep.equal([[-1, -2], 22, 2]);
    expect(takeLog(log)).to.deep.equal(["1", "2"]);
  });

  it("runs an action that is called twice twice, and neither again", async () => {
    const { dir, log, logged } = setUp();
    const job = async (sc) => {
      for (let round = 0; round < 2; round++) await sc.parallelize([7, 7], 2).foreach(logged);
      return sc.range(0, 100).sample(false, 0.5).collect();
    };
    const first = await resumed(dir, job);
    expect(takeLog(log)).to.have.length(4);
    expect(await resumed(dir, job)).to.deep.equal({ result: first.result, tasks: 0, reasons: [] });
  });

  it("repeats a foreach whose close failed", async () => {
    const { dir, log } = setUp({ broken: "" });
    const broken = join(dir, "broken");
    const job = (sc) => {
      const flush = (rows) => {
        if (existsSync(broken)) throw new Error("The database is down");
        appendFileSync(log, rows.join(""));
      };
      const buffer = perExecutor((): string[] => [], flush);
      return sc.parallelize(["a\n", "b\n"], 2).foreach((row) => buffer().push(row));
    };
    expect((await failure(resumed(dir, job))).message).to.include("The database is down");
    renameSync(broken, `${broken}-no-more`);
    expect((await resumed(dir, job)).tasks).to.equal(2);
    expect((await resumed(dir, job)).tasks).to.equal(0);
    expect(linesOf(log)).to.deep.equal(["a", "b"]);
  });

  it("reports bad records and accumulators as a clean run does, whatever their ids", async () => {
    const { dir, input } = setUp({ "in/m": '{"n":1}\nbad\n', "in/n": 'worse\n{"n":2}\n' });
    const job = (spare: number) => async (sc) => {
      const logs = record(sc, "onLog");
      for (let n = 0; n < spare; n++) sc.longAccumulator();
      const sum = sc.longAccumulator();
      const rows = sc.jsonLines(input, { onBadRecord: { saveTo: join(dir, "bad") } }).cache();
      await rows.foreach(({ n }) => sum.add(n));
      const warnings = logs.filter(({ level }) => level === "warn").map(({ message }) => message);
      return [sum.value, warnings, savedLines(join(dir, "bad"))];
    };
    await resumed(dir, job(0));
    writeFiles(input, { a: '{"n":4}\nworst\n' });
    const { result, tasks } = await resumed(dir, job(2));
    expect(tasks).to.equal(1);
    expect(result[2]).to.have.length(3);
    expect(result).to.deep.equal(await clean(job(0)));
  });

  it("neither loses nor doubles a record when a random output is computed again", async () => {
    const { dir } = setUp();
    const job = (sc, last = (n) => n) =>
      sc
        .range(0, 400, 1, 2)
        .keyBy(() => Math.random())
        .partitionBy(3)
        .values()
        .map(last)
        .collect();
    await resumed(dir, job);
    const kept = filesUnder(join(dir, "resume")).sort(
      (a, b) => statSync(b).size - statSync(a).size,
    );
    // The largest are the two map outputs. While every result is kept, neither is needed.
    truncateSync(kept[0], 100);
    expect((await resumed(dir, job)).tasks).to.equal(0);
    const bytes = readFileSync(kept[1]);
    bytes[50] ^= 1;
    writeFileSync(kept[1], bytes);
    const { result, reasons } = await resumed(dir, (sc) => job(sc, (n) => n + 0));
    expect(result.sort((a, b) => a - b)).to.deep.equal([...Array(400).keys()]);
    expect(reasons).to.include("what was kept of it is damaged");
  });

  it("streams kept results that are larger than the driver reads ahead, from a folder that has moved", async () => {
    const job = async (sc) => {
      let next = 0;
      for await (const text of sc.range(0, 4000, 1, 3).map((n) => String(n).padEnd(10_000)))
        if (Number(text) === next) next++;
      return next;
    };
    const [dir, other] = [tempFolder(), tempFolder()];
    await resumed(dir, job);
    renameSync(join(dir, "resume"), join(other, "resume"));
    expect(await resumed(other, job)).to.deep.equal({ result: 4000, tasks: 0, reasons: [] });
  });
});
