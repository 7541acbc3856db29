import { expect } from "chai";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { vonk } from "../support/command.ts";

const rows = Array.from({ length: 5000 }, (_, id) => ({ id, note: `note${id}`, n: id % 7 }));
const jsonl = rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const files = {
  "rows.jsonl": `\n${jsonl}`,
  "rows.jsonl.gz": gzipSync(jsonl),
  "rows.csv": `id,note,n\n${rows.map((row) => Object.values(row).join()).join("\n")}`,
  "damaged.jsonl": `oops\n${jsonl}`,
};
const SET_UP = `const check = (id) => { if (+id === 4321) throw new RangeError("bad"); return id; };
  const json = sc.jsonLines("rows.jsonl", { minPartitions: 3 });
  json.saveAsParquet("rows.parquet", { singleFile: true });`;

const ROW = "record: { id: 4321, note: 'note4321', n: 2 }";
const IN_JSON = "from: rows.jsonl, line 4323";

/** Each job, and the lines that follow its error. */
const CASES = {
  "json.map((it) => check(it.id)).sum()": [ROW, IN_JSON],
  "json.filter((it) => it.n > 0).map((it) => [it.n, check(it.id)]).countByKey()": [ROW, IN_JSON],
  "json.map((it) => it.id).map(check).collect()": ["record: 4321", IN_JSON],
  "json.coalesce(1).filter((it) => check(it.id)).count()": [ROW, IN_JSON],
  "json.map((it) => it.id).foreach(check)": ["record: 4321", IN_JSON],
  "json.map((it) => it.id).mapAsync(async (id) => check(await id)).count()": [
    "record: 4321",
    IN_JSON,
  ],
  "json.aggregate(0, (_, it) => check(it.id), Math.max)": [ROW, IN_JSON],
  "json.flatMap(function* (it) { yield 1; check(it.id); }).map(String).count()": [ROW, IN_JSON],
  "json.flatMap(function* (it) { yield 1; check(it.id); }).map(String).collect()": [ROW, IN_JSON],
  "json.mapPartitions(function* (all) { for (const it of all) yield check(it.id); }).count()": [
    ROW.replace("record", "last record read"),
    IN_JSON,
  ],
  "json.map((it) => [0, it.id]).reduceByKey((a, b) => check(b)).count()": ["record: 4321"],
  "json.map((it) => (it.id === 4321 ? it.note : 1)).sum()": ["record: 'note4321'", IN_JSON],
  "json.map((it) => (it.id === 4321 ? it.note : [1, 1])).countByKey()": [
    "record: 'note4321'",
    IN_JSON,
  ],
  "json.map((it) => (it.id === 4321 ? it.note : [1, 1])).groupByKey().count()": [
    "record: 'note4321'",
    IN_JSON,
  ],
  "json.repartition(2).map((it) => check(it.id)).count()": [ROW],
  "sc.jsonLines('rows.jsonl.gz').map((it) => check(it.id)).sum()": [
    ROW,
    "from: rows.jsonl.gz, line 4322",
  ],
  "sc.parquet('rows.parquet').map((it) => check(it.id)).sum()": [
    ROW,
    "from: rows.parquet, row 4322",
  ],
  "sc.csv('rows.csv').map((it) => check(it.id)).count()": [
    "record: { id: '4321', note: 'note4321', n: '2' }",
    "from: rows.csv, line 4323",
  ],
  "sc.textFile('rows.csv').map((line) => check(line.split(',')[0])).count()": [
    "record: '4321,note4321,2'",
    "from: rows.csv, line 4323",
  ],
  "sc.jsonLines('damaged.jsonl', { onBadRecord: 'skip', parse: (it) => it.n ? structuredClone(it) : it.no.no }).map((it) => check(it.id)).count()":
    [ROW, "from: damaged.jsonl, line 4323"],
  "sc.jsonLines('damaged.jsonl').mapPartitions((all) => [...all]).count()": [],
  "sc.parallelize(['\\x1b'.repeat(1e6)]).map(() => { throw 'bad'; }).count()": [
    `record: '${"\\x1B".repeat(100).slice(0, -1)}…`,
  ],
};

describe("the record that a task failed on", () => {
  for (const optimizer of [true, false]) {
    it(`is shown whole and with its place, with the optimiser ${optimizer ? "on" : "off"}`, async () => {
      const settings = [`spark.vonk.optimizer=${optimizer}`, "spark.vonk.optimizer.minInputSize=0"];
      const { stderr, dir } = await vonk(["shell", ...settings.flatMap((it) => ["-c", it])], {
        files,
        input: [SET_UP, ...Object.keys(CASES)].join(";\n"),
      });
      const shown = stderr
        .replaceAll(`${dir}/`, "")
        .split(/^(?=error: )/m)
        .map((error) => error.match(/(?<=^ {2})\S.*/gm) ?? []);
      const jobs = Object.keys(CASES);
      expect(Object.fromEntries(shown.map((lines, i) => [jobs[i], lines]))).to.deep.equal(CASES);
    });
  }

  it("is found without repeating a call, and stays out of the error, the report and the event log", async () => {
    const job = `export default async (sc) => {
      const lines = sc.textFile("lines.txt", 1).map((line) => {
        console.log("call");
        if (line.startsWith("private")) throw new Error("bad");
        return line;
      });
      await lines.count().catch((error) => {
        console.log(JSON.stringify([error, error.stack, error.cause.stack]).includes("private"));
        throw error;
      });
    };`;
    const logging = ["-c", "spark.eventLog.enabled=true", "-c", "spark.eventLog.dir=logs"];
    const { stdout, stderr, dir } = await vonk(
      ["submit", "--report", "run.html", ...logging, "job.ts"],
      {
        files: { "job.ts": job, "lines.txt": "a\nprivate-7781\nb\n", "logs/.keep": "" },
      },
    );
    expect(stdout.split("\n").sort()).to.deep.equal(["", "call", "call", "false"]);
    expect(stderr).to.match(
      /^error: bad\n.*job.ts:4[^]*record: 'private-7781'\n.*line 2\nJob aborted/,
    );
    const stored = ["run.html", ...readdirSync(join(dir, "logs")).map((name) => `logs/${name}`)];
    const text = stored.map((name) => readFileSync(join(dir, name), "utf8")).join();
    expect(text).to.include("SparkListenerJobEnd").and.not.include("private-7781");
  });
});
