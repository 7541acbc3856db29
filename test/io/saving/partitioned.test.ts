import { expect } from "chai";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempFolder, VONK } from "../../support/command.ts";
import { failure, newContext } from "../../support/context.ts";
import { filesIn, partsIn, typesOf } from "./files.ts";

describe("a save with partitionBy", () => {
  let sc, out: string;
  before(() => (sc = newContext()));
  after(() => sc.stop());
  beforeEach(() => (out = join(tempFolder(), "out")));
  const textOf = (name) => readFileSync(join(out, name), "utf8");
  const byK = { partitionBy: ["k"] };
  const refusal = async (method, records, options: object = byK) =>
    (await failure(sc.parallelize(records, 2)[method](out, options))).message;

  it("puts each record in its folder, without those fields, under one header", async () => {
    const records = [
      { y: 2026, a: 1, m: "x" },
      { y: 2025, m: "x", b: { c: [1] } },
      { y: 2026, a: 3, m: "x" },
    ];
    await sc.parallelize(records, 3).saveAsCsv(out, { partitionBy: ["y", "m"] });
    expect(filesIn(out)).to.eql([
      "_SUCCESS",
      "y=2025/m=x/part-00001.csv",
      "y=2026/m=x/part-00000.csv",
    ]);
    expect(textOf("y=2026/m=x/part-00000.csv")).to.equal("a,b\n1,\n3,\n");
    expect(textOf("y=2025/m=x/part-00001.csv")).to.equal('a,b\n,"{""c"":[1]}"\n');
    expect(JSON.parse(textOf("_SUCCESS")).partitionBy).to.eql([
      { name: "y", type: "number" },
      { name: "m", type: "string" },
    ]);
  });

  it("keeps every value inside the target, and the empty string apart from null", async () => {
    const values = ["a/b", "50%", "..", "../../x", "01", "A", "a", "", null, undefined];
    const records = [...values.map((k, n) => ({ k, n })), { n: 10 }];
    await sc.parallelize(records, 1).saveAsJsonLines(out, byK);
    expect(readdirSync(dirname(out))).to.eql(["out"]);
    expect(readdirSync(out).map((name) => name.slice(2))).to.have.members([
      ...["UCCESS", "a%2Fb", "50%25", "..", "..%2F..%2Fx", "01", "A", "a"],
      "__HIVE_DEFAULT_PARTITION__",
    ]);
    expect(textOf("k=__HIVE_DEFAULT_PARTITION__/part-00000-empty_0.jsonl")).to.equal('{"n":7}\n');
    expect(textOf("k=__HIVE_DEFAULT_PARTITION__/part-00000.jsonl")).to.equal(
      '{"n":8}\n{"n":9}\n{"n":10}\n',
    );
  });

  it("saves the one string that is left as a line of text, and anything else as JSON", async () => {
    await sc
      .parallelize([{ k: 1, line: "a b" }, { k: 1, n: 2 }, { k: 1 }], 2)
      .saveAsTextFile(out, byK);
    expect(textOf("k=1/part-00000")).to.equal('a b\n{"n":2}\n{}\n');
  });

  it("partitions arrays by the names that the columns option gives them", async () => {
    await sc.parallelize([["a", 1]], 2).saveAsCsv(out, { ...byK, columns: ["k", "n"] });
    expect(textOf("k=a/part-00001.csv")).to.equal("n\n1\n");
  });

  it("saves a record as it was when it came, and an instance as its toJSON gives it", async () => {
    const records = sc.range(0, 2, 1, 2).mapPartitions(function* () {
      class Secret {
        #n = 7;
        toJSON() {
          return { n: this.#n };
        }
      }
      const record = { k: "a", list: [0], at: { secret: new Secret() } };
      for (; record.list[0] < 2; record.list[0]++) yield record;
    });
    await records.saveAsParquet(out, byK);
    const read = await sc
      .parquet(partsIn(out))
      .map((it) => [it.list[0], it.at.secret.n])
      .collect();
    expect(read.join(" ")).to.equal("0,7 1,7 0,7 1,7");
  });

  it("gives the Parquet files of all partitions one schema, and runs functions once", async () => {
    const calls = sc.longAccumulator();
    const records = sc.range(0, 60_000, 1, 3).map((n) => {
      calls.add(1);
      return { k: n % 3, id: `id ${n * 7919}`, ...(n === 2 ? { v: 0.4, extra: true } : { v: 10 }) };
    });
    await records.saveAsParquet(out, byK);
    expect(calls.value).to.equal(60_000);
    const schemas = partsIn(out).map((path) => typesOf(path));
    expect(schemas).to.eql(Array(3).fill({ id: "string", v: "double", extra: "boolean" }));
  });

  it("gathers small partitions from all tasks, and lets each task write a large one", async () => {
    const records = sc
      .range(0, 40_000, 1, 4)
      .map((n) => ({ k: n % 10 ? "large" : `s${n % 30}`, n, pad: "x".repeat(80) }));
    await records.saveAsJsonLines(out, byK);
    const folders = filesIn(out).map((name) => dirname(name));
    expect(folders).to.eql([".", ...Array(4).fill("k=large"), "k=s0", "k=s10", "k=s20"]);
    const numbers = await sc
      .jsonLines(partsIn(join(out, "k=s0")))
      .map(({ n }) => n)
      .collect();
    expect(numbers).to.eql(Array.from({ length: 1334 }, (_, index) => 30 * index));
  });

  it("writes 2,000 partitions from one task with little memory and few descriptors", () => {
    const job = `sc.range(0, 200000, 1, 1).map((n) => ({ k: n % 2000, pad: String(n).padEnd(300) }))
      .saveAsParquet(${JSON.stringify(out)}, { partitionBy: ["k"] })`;
    const command = [process.execPath, VONK, "eval", "--executor-memory", "256m", job];
    execFileSync("sh", ["-c", 'ulimit -n 256; exec "$@"', "sh", ...command], { stdio: "pipe" });
    expect(partsIn(out)).to.have.length(2000);
  });

  it("refuses what no folder can stand for, and leaves nothing", async () => {
    const cases: [string, unknown[], string][] = [
      [
        "saveAsCsv",
        [
          { k: 1, n: 1 },
          { k: "1", n: 1 },
        ],
        "holds both 1 and '1'",
      ],
      ["saveAsCsv", [{ k: [1], n: 1 }], "which no folder can stand for"],
      ["saveAsCsv", [{ k: new Date(NaN), n: 1 }], "which no folder can stand for"],
      ["saveAsCsv", [{ k: "/".repeat(90), n: 1 }], "this one needs 272"],
      ["saveAsCsv", [{ key: 1 }], "no record has the property 'k'"],
      ["saveAsCsv", [{ k: 1 }], "leaves none for the files"],
      ["saveAsParquet", [{ k: 1 }], "leaves none for the files"],
      ["saveAsTextFile", ["line"], "partitionBy needs objects"],
    ];
    for (const [method, records, message] of cases) {
      expect((await refusal(method, records)).replaceAll('"', "'")).to.include(message);
      expect(readdirSync(dirname(out))).to.eql([]);
    }
  });

  it("refuses options that do not go together", async () => {
    const cases: [object, string][] = [
      [{ partitionBy: "k" }, 'such as ["day"]'],
      [{ ...byK, singleFile: true }, "cannot go with singleFile"],
      [{ overwrite: "partitions" }, "needs partitionBy"],
      [{ overwrite: true, append: true }, "only one of the two"],
      [{ maxFileSize: "large" }, 'a size such as "128m"'],
    ];
    for (const [options, message] of cases) {
      expect(await refusal("saveAsCsv", [], options)).to.include(message);
    }
  });
});
