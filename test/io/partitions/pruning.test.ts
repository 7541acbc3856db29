import { expect } from "chai";
import fc from "fast-check";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { RDD, SparkContext } from "vonk";
import { tempFolder, vonk } from "../../support/command.ts";
import { failure, newContext, withContext } from "../../support/context.ts";
import { save } from "../harness.ts";

const lines = (...records: unknown[]) => records.map((it) => `${JSON.stringify(it)}\n`).join("");

type Row = { day: string; hour: number; n: number; user?: { id: number } };

const GOOD = {
  "day=03-01/hour=1/a": lines({ n: 1 }, { n: 2 }),
  "day=03-02/hour=2/a": lines({ n: 3 }),
};

describe("a filter on partition fields", () => {
  let sc: SparkContext;
  /** Reading April fails. */
  let damaged: () => RDD<Row>;
  let whole: () => RDD<Row>;
  const ns = (rdd: RDD<Row>) => rdd.map((row) => row.n).collect();
  const isMarch = (row: Row) => row.day < "04";

  before(() => {
    sc = newContext();
    const roots = ["{\n", lines({ n: 4 })].map((it) =>
      tempFolder({ ...GOOD, "day=04-01/hour=0/a": it }),
    );
    [damaged, whole] = roots.map((root) => () => sc.jsonLines<Row>(root));
  });
  after(() => sc.stop());

  it("skips the folders that it rejects, in a tiny input", async () => {
    const [month, days, set, range] = ["03", ["03-01", "03-02"], new Set([1, 2]), { to: "03-31" }];
    const before = (day: string, end: string) => day <= end;
    const filters: ((row: Row) => unknown)[] = [
      (row) => row.day === "03-01" || row.hour === 2,
      (row) => row.day !== "04-01",
      ({ day }) => day >= "03" && day <= range.to,
      (row) => days.includes(row.day),
      (row) => set.has(row.hour),
      (row) => row.day.startsWith(`${month}-`),
      (row) => row.day.includes("3-") && String(row.n).length > 0,
      (row) => row.hour,
      (row) => row.user?.id !== 7 && Number(row.day.slice(0, 2)) < 4,
      (row) => /^03/.test(row.day) && row.day?.endsWith("") && `${row.hour}` in { 1: 0, 2: 0 },
      function ({ day }) {
        const date = new Date(`2026-${day}`);
        if (before(day.split("-")[0], "02")) return false;
        return date.getUTCMonth() === 2;
      },
      (row) => row.n > 0 && row.n % 10 !== 0 && before(row.day, range.to),
    ];
    for (const filter of filters) {
      expect(await ns(damaged().filter(filter)), String(filter)).to.deep.equal([1, 2, 3]);
    }
    const none: string[] = [];
    expect(await ns(damaged().filter((row) => none.includes(row.day)))).to.deep.equal([]);
  });

  it("leaves local times to the executors, which may be in another zone", async () => {
    const root = tempFolder({
      _SUCCESS: '{"partitionBy":[{"name":"day","type":"date"}]}',
      "day=2026-03-01/a": lines({ n: 1 }),
    });
    // Each holds only at UTC+14.
    const filters: ((row: any) => unknown)[] = [
      ({ day }) => day - +new Date(2026, 2, 1) === 14 * 3_600_000,
      ({ day }) => day >= Date.parse("2026-03-01T14:00"),
      ({ day }) => day >= new Date(`${day.toISOString().slice(0, 10)} 14:00`),
      ({ day }) => `${day}`.includes("GMT+1400"),
      ({ day }) => String(day).includes("GMT+1400"),
    ];
    await withContext({ "spark.executorEnv.TZ": "Etc/GMT-14" }, async (far) => {
      for (const filter of filters) {
        expect(await far.jsonLines(root).filter(filter).count(), String(filter)).to.equal(1);
      }
    });
  });

  it("does so after another filter, a union and a coalesce, and ahead of a shuffle or cache", async () => {
    expect(
      await ns(
        damaged()
          .filter((row) => row.n > 1)
          .filter(isMarch),
      ),
    ).to.deep.equal([2, 3]);
    const rdd = damaged();
    expect(await rdd.union(rdd).union(damaged()).coalesce(2).filter(isMarch).count()).to.equal(9);
    expect(await ns(rdd.filter(isMarch).sortBy((row) => -row.n))).to.deep.equal([3, 2, 1]);
    expect(await ns(rdd.filter(isMarch).cache())).to.deep.equal([1, 2, 3]);
  });

  it("does so whatever else the functions have captured", async () => {
    class Box {
      constructor(readonly n: number) {}
    }
    const [seen, factor, one] = [sc.longAccumulator(), sc.broadcast(2), new Box(1)];
    const others = { [Symbol()]: Buffer.from("a"), pattern: /a/g, names: new Map([[one, join]]) };
    const boxes = damaged()
      .filter(isMarch)
      .map((row) => (seen.add(1), new Box(row.n * factor.value + one.n + others.names.size)));
    expect(await boxes.map((box) => box.n).collect()).to.deep.equal([4, 6, 8]);
    expect(seen.value).to.equal(3);
  });

  it("skips a broken link too", async () => {
    const root = tempFolder({ ...GOOD, "day=04-01/hour=0/a": "" });
    symlinkSync("missing", join(root, "day=04-01/hour=0/b"));
    const rdd = sc.jsonLines<Row>(root);
    expect(await ns(rdd.filter(isMarch))).to.deep.equal([1, 2, 3]);
    expect((await failure(rdd.count())).message).to.include("broken link");
  });

  it("gives what the filter gives on every record, for random filters", async () => {
    const days = ["01", "10", "", "__HIVE_DEFAULT_PARTITION__"];
    const files = days.flatMap((day, at) => [`day=${day}/hour=${at}/a`, `day=${day}/a`]);
    const content = lines({ n: 1, hour: 7 }, { n: null });
    const root = tempFolder(Object.fromEntries(files.map((name) => [name, content])));
    const rdd = sc.jsonLines(root).coalesce(1);
    const all = await rdd.collect();
    const { test } = fc.letrec<Record<string, string>>((tie) => {
      const form = (forms: string[], ...parts: string[]) =>
        fc
          .tuple(fc.constantFrom(...forms), ...parts.map((part) => tie(part)))
          .map(([text, a, b]) => text.replace("A", () => a).replace("B", () => b));
      const operators = ["===", "!=", "<", ">=", "+", "??"].map((it) => `(A ${it} B)`);
      const calls = ["Number(A)", "A.length", "A?.slice(1)", "`${A}0`", "new Date(A).getTime()"];
      const tests = ["A.startsWith('0')", "['01', 2, null].includes(A)", "/1/.test(A)", "A"];
      return {
        leaf: fc.constantFrom("r.day", "r.day", "r.hour", "r.n", "'01'", "(1)", "null"),
        value: fc.oneof(
          { maxDepth: 2 },
          tie("leaf"),
          form(calls, "value"),
          form(operators, "value", "value"),
        ),
        test: fc.oneof(
          { maxDepth: 2 },
          form(tests, "value"),
          form(["!(A)", "(A && B)", "(A || B)"], "test", "test"),
        ),
      };
    });
    const runs = Number(process.env.VONK_TEST_RUNS ?? 40);
    const texts = fc.sample(test, { seed: 3, numRuns: runs }).map((text) => `(r) => ${text}`);
    for (const filter of (0, eval)(`[${texts}]`)) {
      const text = String(filter);
      const expected = await (async () => all.filter(filter))().catch(() => "throws");
      expect(
        await rdd
          .filter(filter)
          .collect()
          .catch(() => "throws"),
        text,
      ).to.deep.equal(expected);
    }
  });

  it("keeps the partitions and their indexes", async () => {
    const placed = (rdd: RDD<Row>) =>
      rdd
        .filter((row) => row.hour === 2)
        .glom()
        .collect();
    expect(await placed(whole())).to.deep.equal(await placed(whole().map((row) => row)));
  });

  it("takes nothing from other uses of the RDD, or from a cache ahead of it", async () => {
    const rdd = whole();
    expect(await ns(rdd.filter(isMarch).union(rdd))).to.deep.equal([1, 2, 3, 1, 2, 3, 4]);
    const both = rdd.union(rdd);
    const hours = both.filter((row) => row.hour === 0).union(both.filter((row) => row.hour === 2));
    expect(await ns(hours)).to.deep.equal([4, 4, 3, 3]);
    expect(await rdd.cache().filter(isMarch).count()).to.equal(3);
    expect(await rdd.count()).to.equal(4);
  });

  it("follows a captured variable from one action to the next", async () => {
    let day = "03-02";
    const rdd = whole().filter((row) => row.day === day);
    expect(await ns(rdd)).to.deep.equal([3]);
    day = "04-01";
    expect(await ns(rdd)).to.deep.equal([4]);
  });

  it("skips nothing ahead of code that has effects or may throw", async () => {
    const seen = sc.longAccumulator();
    await whole()
      .filter(() => (seen.add(1), true))
      .filter(isMarch)
      .count();
    expect(seen.value).to.equal(4);
    const error = await failure(
      whole()
        .filter((row) => row.user!.id > 0 && row.hour > 9)
        .count(),
    );
    expect(error.message).to.include("TypeError");
  });

  it("skips nothing by a value that the task changes", async () => {
    const wanted = ["03-01"];
    const rdd = sc.jsonLines<Row>(
      tempFolder(
        Object.fromEntries(
          Array.from({ length: 1001 }, (_, at) => [
            `day=03-${at === 0 ? "01" : "02"}/${at}`,
            '{"n":1}',
          ]),
        ),
      ),
      { minPartitions: 1 },
    );
    const growing = rdd.filter((row) => wanted.includes(row.day)).map(() => wanted.push("03-02"));
    expect(await growing.mapPartitions((all) => [[...all].length]).sum()).to.equal(1001);
  });

  it("skips nothing with the optimiser off", async () => {
    const root = tempFolder({ ...GOOD, "day=04-01/hour=0/a": "{\n" });
    await sc.stop();
    const error = await withContext({ "spark.vonk.optimizer": false }, (plain) =>
      failure(plain.jsonLines<Row>(root).filter(isMarch).count()),
    );
    sc = newContext();
    expect(error.message).to.include("day=04-01");
  });
});

describe("a skipped folder", () => {
  const LOG_OPENS = `
    const fs = require("node:fs");
    const { openSync } = fs;
    fs.openSync = (path, ...rest) => {
      if (/k=\\d/.test(path)) fs.writeSync(openSync("opens.log", "a"), path + "\\n");
      return openSync(path, ...rest);
    };`;
  const JOB = `
    import { isKept } from "./kept.ts";
    export default async (sc) => {
      const partitionFilter = ({ k }) => k !== 3;
      await sc.csv("csv", { minPartitions: 9, partitionFilter }).filter(isKept).saveAsCsv("a");
      await sc.parquet("parquet").filter((row) => isKept(row)).saveAsParquet("b");
      await sc.parallelize(await sc.parquet("parquet").filter(isKept).collect()).saveAsParquet("c");
      return sc.parquet("b").union(sc.csv("a")).union(sc.textFile("csv", { partitionFilter: isKept }));
    };`;
  let files: Record<string, string | Buffer>;

  before(async () => {
    const parquet = readFileSync(await save("parquet", [[{ n: 1 }]], { singleFile: true }));
    files = {
      "log.cjs": LOG_OPENS,
      "job.ts": JOB,
      "kept.ts": "export const isKept = (it) => it.k < 2;",
    };
    for (const k of [1, 2, 3]) {
      files[`csv/k=${k}/part-00000.csv`] = "n\n1\n";
      files[`csv/k=${k}/empty.csv`] = "";
      files[`parquet/k=${k}/a.parquet`] = parquet;
    }
  });

  it("is opened by neither the driver nor a task", async () => {
    const env = { NODE_OPTIONS: "--require ./log.cjs" };
    const { stdout, stderr, dir } = await vonk(["submit", "job.ts"], { files, env });
    expect(stdout, stderr).to.equal('{"n":1,"k":1}\n{"n":"1","k":"1"}\nn\n1\n');
    const opened = readFileSync(join(dir, "opens.log"), "utf8").match(/k=\d/g);
    expect([...new Set(opened)]).to.deep.equal(["k=1"]);
  });

  it("is counted by vonk explain", async () => {
    const { stdout } = await vonk(["explain", "job.ts"], { files });
    expect(stdout).to.include("partitionFilter skips 2 files; the filter skips 2 files by folder");
  });
});
