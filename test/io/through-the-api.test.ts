import { expect } from "chai";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type SparkContext, TaskContext } from "vonk";
import { tempFolder, vonk } from "../support/command.ts";
import { failure, newContext, record } from "../support/context.ts";

describe("files in a job", () => {
  let sc: SparkContext;
  before(() => {
    sc = newContext({ "spark.master": "local[2,2]", "spark.vonk.maxRecordSize": "1m" });
  });
  after(() => sc.stop());

  const rows = Array.from({ length: 500 }, (_, id) => ({ id: `0${id}`, text: `é "${id}",\n` }));
  const formats = [
    ["saveAsCsv", "csv"],
    ["saveAsJsonLines", "jsonLines"],
    ["saveAsParquet", "parquet"],
  ];
  for (const [save, read] of formats) {
    it(`come back equal from ${save}`, async () => {
      const out = join(tempFolder(), "out");
      for (const options of [
        {},
        { singleFile: true },
        { compression: "gzip" },
        { compression: "zstd" },
        { compression: "zstd", singleFile: true },
      ]) {
        await sc.parallelize(rows, 3)[save](out, { ...options, overwrite: true });
        expect(await sc[read](out, { minPartitions: 7 }).collect()).to.deep.equal(rows);
      }
    });
  }

  it("feed Parquet to operators that pull, and to a shuffle", async () => {
    const out = join(tempFolder(), "out");
    await sc.parallelize(rows, 2).saveAsParquet(out);
    const ids = sc.parquet<any>(out, { columns: ["id"] }).map((row) => Number(row.id));
    expect(await ids.take(2)).to.deep.equal([0, 1]);
    expect(await ids.mapPartitions((all) => [[...all].length]).sum()).to.equal(500);
    expect(await ids.union(sc.range(600)).distinct().count()).to.equal(600);
  });

  it("may be overwritten by the job that reads them", async () => {
    const out = join(tempFolder({ "out/part-00000": "a\nb\n" }), "out");
    await sc
      .textFile(out)
      .map((line) => line + line)
      .saveAsTextFile(out, { overwrite: true });
    expect(await sc.textFile(out).collect()).to.deep.equal(["aa", "bb"]);
  });

  it("hold each record once after a task was tried again", async () => {
    const out = join(tempFolder(), "out");
    const flaky = sc.range(0, 6, 1, 2).map((n) => {
      if (n % 3 === 2 && TaskContext.get()!.attemptNumber() === 0) throw new Error("first try");
      return { n };
    });
    await flaky.saveAsCsv(out, { singleFile: true });
    expect(readFileSync(out, "utf8")).to.equal("n\n0\n1\n2\n3\n4\n5\n");
  });

  it("are not committed if every record was bad", async () => {
    const dir = tempFolder({ "in.csv": "Title\na,b\nx,y\n" });
    const rdd = sc.csv(join(dir, "in.csv"), { onBadRecord: "skip" });
    const { message } = await failure(rdd.saveAsJsonLines(join(dir, "out")));
    expect(message).to.match(/Every record .* was bad.*line 2.*skipLines/s);
    expect(readdirSync(dir)).to.deep.equal(["in.csv"]);
  });

  it("are refused past spark.vonk.maxRecordSize", async () => {
    const dir = tempFolder({ long: `a\n${"x".repeat(2 ** 21)}` });
    const { message } = await failure(sc.textFile(dir).count());
    expect(message).to.include(`${dir}/long, line 2: the line is larger than the limit of 1 MB`);
  });

  it("come whole, or in records of one length", async () => {
    const dir = tempFolder({ a: "[1, 2]" });
    const uri = `file:${dir}/a`;
    const parse = (text: string) => JSON.parse(text);
    expect(await sc.wholeTextFiles(dir, { parse }).collect()).to.deep.equal([[uri, [1, 2]]]);
    expect(await sc.binaryFiles(dir).collect()).to.deep.equal([[uri, Buffer.from("[1, 2]")]]);
    expect(await sc.binaryRecords(dir, 3).map(String).collect()).to.deep.equal(["[1,", " 2]"]);
  });

  it("are checked by a zod schema, and what was skipped is reported once", async () => {
    const job = `
      import { z } from "zod";
      const Order = z.object({ amount: z.coerce.number() });
      export default (sc) =>
        sc.csv("in.csv", { parse: Order.parse, onBadRecord: "skip", minPartitions: 4 })
          .map((order) => order.amount)
          .sortBy((amount) => amount);`;
    const files = { "job.ts": job, "in.csv": "id,amount\n1,9\n2,lots\n3,0.5\n4\n" };
    const cwd = tempFolder(files);
    symlinkSync(
      fileURLToPath(new URL("../../node_modules", import.meta.url)),
      join(cwd, "node_modules"),
    );
    const { stdout, stderr } = await vonk(["submit", "job.ts"], { cwd });
    expect(stdout, stderr).to.equal("0.5\n9\n");
    expect(stderr.trim().split("\n")).to.have.length(1);
    expect(stderr).to.match(/Skipped 2 bad records.*in.csv, line 3: .*amount: Invalid input/);
  });

  describe("whose every record is bad", () => {
    const skip = { onBadRecord: "skip" } as const;
    const read = (text, options = {}) =>
      sc.jsonLines<any>(join(tempFolder({ in: text }), "in"), { ...skip, ...options });

    it("fail beside a good input too", async () => {
      const joined = read("1\n").keyBy(String).leftOuterJoin(read("1;2\n").keyBy(String));
      expect((await failure(joined.count())).message).to.include("Every record");
    });

    it("fail again when their shuffle is used again", async () => {
      const out = join(tempFolder({ "out/part-00000": "old\n" }), "out");
      const distinct = read("a\nb\n").distinct();
      await failure(distinct.count());
      const { message } = await failure(distinct.saveAsTextFile(out, { overwrite: true }));
      expect(message).to.include("Every record");
      expect(await sc.textFile(out).collect()).to.deep.equal(["old"]);
    });

    it("do not fail if the good records are in a cached partition", async () => {
      const cached = read("111\nbad\nbad\n", { minPartitions: 3 }).cache();
      expect(await cached.first()).to.equal(111);
      expect(await cached.count()).to.equal(1);
    });
  });

  it("are saved as zstd if their name says so, also with no records", async () => {
    for (const lines of [[], ["a", "é"]]) {
      const path = join(tempFolder(), "out.txt.zst");
      await sc.parallelize(lines, 3).saveAsTextFile(path, { singleFile: true });
      expect(readFileSync(path).toString("hex", 0, 4)).to.equal("28b52ffd");
      expect(await sc.textFile(path).collect()).to.deep.equal(lines);
    }
  });

  it("take invalidBytes and lineSep from the settings, unless the call gives them", async () => {
    const dir = tempFolder({ in: Buffer.from("a\nb;\xff", "latin1") });
    const code = `[
      await lines.collect(),
      await sc.textFile("in", { lineSep: "b" }).collect(),
      await sc.wholeTextFiles("in").values().collect(),
      await sc.textFile("in", { invalidBytes: "fail" }).count().catch(() => "refused"),
    ]`;
    const settings = [
      "spark.vonk.invalidBytes=replace",
      "spark.hadoop.textinputformat.record.delimiter=;",
    ];
    const flags = settings.flatMap((setting) => ["--conf", setting]);
    const { stdout } = await vonk(["eval", ...flags, `JSON.stringify(${code})`, "in"], {
      cwd: dir,
    });
    expect(JSON.parse(stdout)).to.deep.equal([
      ["a\nb", "\ufffd"],
      ["a\n", ";\ufffd"],
      ["a\nb;\ufffd"],
      "refused",
    ]);
  });

  it("earn a warning if they grow after they were listed, and fail if they are rewritten", async () => {
    const logs = record(sc, "onLog");
    const path = join(tempFolder({ in: "a\n" }), "in");
    const lines = sc.textFile(path);
    await lines.count();
    writeFileSync(path, "a\nb\n");
    expect(await lines.collect()).to.deep.equal(["a"]);
    const warnings = logs.filter(({ level }) => level === "warn").map(({ message }) => message);
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.include(`${path} has grown since it was listed`);
    writeFileSync(path, "longer\n");
    expect((await failure(lines.count())).message).to.include("after the input was listed");
  });

  it("saves Parquet after an action whose input could not be listed", async () => {
    const folder = tempFolder();
    await failure(sc.csv(join(folder, "missing")).collect());
    await sc.parallelize([{ n: 1 }]).saveAsParquet(join(folder, "out"));
    expect(await sc.parquet(join(folder, "out")).collect()).to.deep.equal([{ n: 1 }]);
  });
});
