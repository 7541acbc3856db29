import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { SparkContext } from "vonk";
import { parquetTypes } from "../../../src/io/formats/parquet/column-types.ts";
import { tempFolder, writeFiles } from "../../support/command.ts";
import { failure, newContext } from "../../support/context.ts";
import { save, sourceOf } from "../harness.ts";

const lines = (...records: unknown[]) => records.map((it) => `${JSON.stringify(it)}\n`).join("");

const NULL = "__HIVE_DEFAULT_PARTITION__";

async function parquetOf(...records: object[]): Promise<Buffer> {
  return readFileSync(await save("parquet", [records], { singleFile: true }));
}

describe("reading name=value folders", () => {
  let sc: SparkContext;
  before(() => (sc = newContext({ "spark.vonk.optimizer.minInputSize": 0 })));
  after(() => sc.stop());

  const column = (path: string | string[], name: string, options = {}) =>
    sc
      .jsonLines<any>(path, options)
      .map((record) => record[name])
      .collect();
  const folders = (...names: string[]) =>
    tempFolder(Object.fromEntries(names.map((name) => [`${name}/a.jsonl`, "{}\n"])));

  it("adds their fields to whole records and to used fields, in each format", async () => {
    const contents = {
      csv: "id,n\nx,own\n",
      jsonLines: lines({ id: "x", n: "own" }),
      parquet: await parquetOf({ id: "x", n: "own" }),
    };
    for (const [format, content] of Object.entries(contents)) {
      const root = tempFolder({
        "n=1/__proto__=a%2Fb/f": content,
        [`n=${NULL}/__proto__=/f`]: content,
      });
      const rdd = sc[format as "parquet"](root);
      expect(await rdd.map((it) => JSON.stringify(it)).collect(), format).to.deep.equal([
        '{"id":"x","n":1,"__proto__":"a/b"}',
        '{"id":"x","n":null,"__proto__":""}',
      ]);
      expect(await rdd.map(({ id, n }) => `${id} ${n}`).collect()).to.deep.equal(["x 1", "x null"]);
      const parsed = sc[format as "parquet"](root, { parse: (it) => it.n, withPath: true });
      expect(await parsed.values().collect()).to.deep.equal([1, null]);
    }
  });

  it("makes numbers only of fields whose every value prints back the same", async () => {
    expect(await column(folders("k=-1.5", "k=10", `k=${NULL}`), "k")).to.deep.equal([
      -1.5,
      10,
      null,
    ]);
    for (const odd of ["01", "1.0", "1e3", "", "9007199254740993", "true"]) {
      const partitionFilter = ({ k }: any) => k !== odd;
      expect(await column(folders("k=10", `k=${odd}`), "k", { partitionFilter })).to.deep.equal([
        "10",
      ]);
    }
  });

  it("gives the saved types, also below the top, unless a folder does not fit them", async () => {
    const types = { top: "string", s: "string", big: "bigint", on: "boolean", at: "date" };
    const partitionBy = Object.entries(types).map(([name, type]) => ({ name, type }));
    const root = tempFolder({
      _SUCCESS: JSON.stringify({ partitionBy }),
      "top=1/s=7/big=5/on=true/at=2026-03-01/a": "{}\n{}\n",
    });
    const record = { s: "7", big: 5n, on: true, at: new Date("2026-03-01") };
    for (const path of ["top=1", "top=1/s=*"]) {
      expect(await sc.jsonLines(join(root, path)).collect()).to.deep.equal([record, record]);
    }
    const rdd = sc.jsonLines<typeof record>(root);
    const used = rdd.map(({ big, on, at }) => [big, on, at.setUTCDate(at.getUTCDate() + 1)]);
    expect(await used.collect()).to.deep.equal(Array(2).fill([5n, true, Date.parse("2026-03-02")]));
    writeFiles(root, { "top=2/s=7/big=5/on=maybe/at=2026-03-01/a": "{}\n" });
    expect(await column(root, "on")).to.deep.equal(["true", "true", "maybe"]);
  });

  it("takes the folders below a named one, from a wildcard on, and where a list differs", async () => {
    const root = folders("y=1/m=1", "y=1/m=2", "y=2/m=1");
    const first = (...paths: string[]) => sc.jsonLines(paths.map((it) => join(root, it))).first();
    expect(await first("y=1")).to.deep.equal({ m: 1 });
    expect(await first("y=1/m=1/*.jsonl")).to.deep.equal({});
    expect(await first("y=*")).to.deep.equal({ y: 1, m: 1 });
    expect(await first("**/*.jsonl")).to.deep.equal({ y: 1, m: 1 });
    expect(await first("y=1/m=2", "y=1/m=1")).to.deep.equal({ m: 2 });
    expect(await first("y=1/m=1/a.jsonl", "y=2")).to.deep.equal({ y: 1, m: 1 });
  });

  it("leaves alone what is no object, and files outside the partitions", async () => {
    const root = tempFolder({
      "a.jsonl": lines({ k: "own" }),
      "k=1/a": lines({}, [1], "s", null, {}),
    });
    expect(await sc.jsonLines(root).collect()).to.deep.equal([
      ...[{ k: "own" }, { k: 1 }, [1], "s", null, { k: 1 }],
    ]);
    const ks = sc.jsonLines<any>(root).map((it) => it?.k);
    expect(await ks.collect()).to.deep.equal(["own", 1, undefined, undefined, undefined, 1]);
  });

  it("types a field by CSV's schema, with or without a header", async () => {
    const root = tempFolder({ "day=2026-03-01/m=01/z=7/a.csv": "n\n5\n" });
    const schema = { n: "int32", day: "date", m: "int32", z: "string" } as const;
    const row = { n: 5, day: new Date("2026-03-01"), m: 1, z: "7" };
    expect(await sc.csv(root, { schema }).collect()).to.deep.equal([row]);
    expect(await sc.csv(root, { schema, header: false, skipLines: 1 }).collect()).to.deep.equal([
      row,
    ]);
    expect(await sc.csv(root, { header: false }).collect()).to.deep.equal([["n"], ["5"]]);
    const error = await failure(sc.csv(root, { schema: { day: "int32" } }).count());
    expect(error.message).to.include("'2026-03-01' in the int32 column 'day'");
  });

  it("lets Parquet's columns choose among them, and skips no row for a field's sake", async () => {
    const root = tempFolder({
      "k=1/j=2/a.parquet": await parquetOf({ id: 1, k: 9 }, { id: 2, k: 9 }),
    });
    expect(await sc.parquet(root, { columns: ["j"] }).collect()).to.deep.equal([
      { j: 2 },
      { j: 2 },
    ]);
    expect(
      await sc
        .parquet(root, { columns: ["id"] })
        .filter((it) => !it.j)
        .count(),
    ).to.equal(2);
    expect(
      await sc
        .parquet(root)
        .filter((it) => it.k === 1 && it.j === 2)
        .count(),
    ).to.equal(2);
  });

  it("keeps their types, and the order of columns, in a Parquet save", async () => {
    const root = tempFolder({
      "day=2026-03-01/m=01/n=1/a.csv": "id\nx\n",
      "day=2026-03-02/m=02/n=1.5/a.csv": "id\ny\n",
    });
    const out = join(tempFolder(), "out.parquet");
    const first = sc.csv(root, { schema: { day: "date" } }).filter((row) => row.m === "01");
    await first.saveAsParquet(out, { singleFile: true });
    const { fields } = parquetTypes(sourceOf(readFileSync(out)), {});
    expect([...fields].map(([name, { kind }]) => `${name} ${kind}`)).to.deep.equal([
      ...["id string", "day date", "m string", "n double"],
    ]);
    const json = sc.jsonLines(tempFolder({ "k=1/a": lines({ id: 1 }) }));
    await json.saveAsParquet(out, { singleFile: true, overwrite: true });
    expect(Object.keys(await sc.parquet(out).first())).to.deep.equal(["id", "k"]);
  });

  it("reads a compressed file once, though its name lets it be cut", async () => {
    const records = Array.from({ length: 500 }, (_, n) => ({ n }));
    const root = tempFolder({ "k=1/a": gzipSync(lines(...records)), "k=2/a": lines(...records) });
    expect(await sc.jsonLines(root, { minPartitions: 40 }).count()).to.equal(1000);
  });

  it("walks them for other readers only with partitionFilter or recursive", async () => {
    const root = tempFolder({ "k=1/a": "one", "k=2/a": "two" });
    const partitionFilter = ({ k }: any) => k === 2;
    expect(await sc.textFile(root, { partitionFilter }).collect()).to.deep.equal(["two"]);
    expect(await sc.wholeTextFiles(root, { partitionFilter }).values().collect()).to.deep.equal([
      "two",
    ]);
    expect(await sc.binaryFiles(root, { partitionFilter }).count()).to.equal(1);
    expect((await failure(sc.textFile(root).count())).message).to.include("partitionFilter");
    expect((await failure(sc.jsonLines(folders("k=1/other")).count())).message).to.include(
      "recursive",
    );
  });

  it("explains a partitionFilter that throws or is async", async () => {
    const run = (partitionFilter: any) => failure(column(folders("k=1"), "k", { partitionFilter }));
    expect((await run(({ k }: any) => k.startsWith("1"))).message).to.match(
      /threw TypeError.*k: 1.*k=1/,
    );
    expect((await run(async () => true)).message).to.include("returned a promise");
  });
});
