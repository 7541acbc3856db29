import { expect } from "chai";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseExactJson } from "../src/io/formats/json-lines/extended-json.ts";
import type { ParquetSchema } from "../src/io/options.ts";
import { read, save } from "../test/io/harness.ts";
import { tempFolder, writeFiles } from "../test/support/command.ts";
import { withContext } from "../test/support/context.ts";

const inferred = [
  {
    id: 1,
    text: "één 😀",
    flag: true,
    long: 9007199254740993n,
    real: 0.5,
    time: new Date("2024-02-29T12:34:56.789Z"),
    bytes: Buffer.from([0, 255]),
    list: [1, null],
    map: new Map([[7, "v"]]),
    nested: { tags: [{ name: "a" }] },
  },
  { id: 2, text: "\uffee", flag: false, real: -3, time: new Date(-1), list: [], nested: {} },
];

const schema: ParquetSchema = {
  id: "int32",
  float: "float",
  day: "date",
  small: "decimal(4,2)",
  mid: "decimal(18,4)",
  wide: "decimal(38,9)",
  any: "json",
};
const typed = [
  { id: 1, float: 0.25, day: new Date("1969-12-31"), small: -0.05, mid: 1.5, wide: -2, any: [1] },
  { id: 2, float: -1, day: new Date("2024-02-29"), small: 12.34, mid: -7, wide: 0.001, any: "a" },
];

const table = [
  { id: "1", text: 'a, "b"\nc' },
  { id: "2", text: "é\\" },
];

const ODD_VALUES = ["a/b", "50%", "..", "01", "", null, "é +x", "a=b:c", "%41", "NULL"];
const partitioned = ODD_VALUES.map((key, id) => ({ id, key, at: new Date(id % 2 ? 0 : 1500) }));

/** Spark skips row groups by their statistics, so wrong ones would hide rows. Each finds row 2. */
const filters = {
  inferred: ["id > 1", "text = '\uffee'", "NOT flag", "real < 0", "time < TIMESTAMP'1970-01-01'"],
  typed: ["id = 2", "float < 0", "day > DATE'2000-01-01'", "small > 12", "mid < 0", "wide > 0"],
};

describe("files that vonk saves, in Apache Spark", function () {
  this.timeout(300_000);
  let dir: string;
  let answers: Record<string, { schema: string; rows: string[] }>;
  const byId = (rows: unknown[]) => (rows as { id: number }[]).sort((a, b) => a.id - b.id);
  const rowsOf = (name: string) => byId(answers[name].rows.map(parseExactJson));

  before(async () => {
    dir = tempFolder();
    const queries: Record<string, object> = {};
    const apart = <T>(rows: T[]) => [[rows[0]], [], [rows[1]]];
    for (const singleFile of [false, true]) {
      const compression = singleFile ? "gzip" : "snappy";
      const paths = {
        inferred: await save("parquet", apart(inferred), { singleFile, compression }),
        typed: await save("parquet", singleFile ? [typed, []] : apart(typed), {
          singleFile,
          schema,
        }),
      };
      for (const kind of ["inferred", "typed"] as const) {
        const query = { format: "parquet", path: paths[kind] };
        queries[`${kind} ${singleFile}`] = { ...query, copyTo: join(dir, `${kind}-${singleFile}`) };
        for (const where of filters[kind]) queries[`${where} ${singleFile}`] = { ...query, where };
      }
    }
    const many = Array.from({ length: 300_000 }, (_, id) => ({
      id,
      text: `row ${id}`,
      list: [id],
    }));
    queries.many = {
      format: "parquet",
      path: await save("parquet", [many.slice(0, 1000), many.slice(1000)], { singleFile: true }),
      where: "text = 'row 299999' OR id = 1000",
    };
    queries.nan = {
      format: "parquet",
      path: await save("parquet", [[1.5, NaN, 2].map((x, id) => ({ id, x }))]),
      where: "x > 5",
    };
    queries.empty = { format: "parquet", path: await save("parquet", [[]]) };
    queries.csv = {
      format: "csv",
      path: await save("csv", apart(table), { compression: "gzip" }),
      options: { header: true, multiLine: true, escape: '"' },
      copyTo: join(dir, "csv"),
    };
    queries.json = {
      format: "json",
      path: await save("jsonLines", apart(table), { compression: "gzip" }),
      copyTo: join(dir, "json"),
    };
    const partitionBy = ["key", "at"];
    await withContext({}, (sc) =>
      sc.parallelize(partitioned).saveAsParquet(join(dir, "by-vonk"), { partitionBy }),
    );
    queries.partitioned = {
      format: "parquet",
      path: join(dir, "by-vonk"),
      copyTo: join(dir, "by-spark"),
      partitionBy,
    };

    writeFiles(dir, { "queries.json": JSON.stringify(queries) });
    const { SPARK_HOME } = process.env;
    const submit = SPARK_HOME ? join(SPARK_HOME, "bin", "spark-submit") : "spark-submit";
    const script = fileURLToPath(new URL("files.py", import.meta.url));
    execFileSync(submit, ["--master", "local[1]", "-c", "spark.ui.enabled=false", script, dir], {
      cwd: dir,
      env: { ...process.env, SPARK_LOCAL_IP: "127.0.0.1" },
      stdio: "pipe",
      maxBuffer: Infinity,
    });
    answers = JSON.parse(readFileSync(join(dir, "answers.json"), "utf8"));
  });

  it("has the values of partition folders, with the empty string as null, and the other way round", async () => {
    const rows = partitioned.map((row) => ({ ...row, key: row.key || null }));
    expect(rowsOf("partitioned").map((row) => ({ key: null, ...row }))).to.deep.equal(
      rows.map((row) => ({ ...row, at: row.at.toISOString() })),
    );
    expect(byId(await read("parquet", join(dir, "by-spark")))).to.deep.equal(
      rows.map((row) => ({ ...row, at: `1970-01-01 00:00:0${row.id % 2 ? "0" : "1.5"}` })),
    );
  });

  for (const singleFile of [false, true]) {
    describe(singleFile ? "one Parquet file" : "a folder of Parquet parts", () => {
      it("has the inferred types and their values", () => {
        expect(answers[`inferred ${singleFile}`].schema).to.equal(
          "struct<id:bigint,text:string,flag:boolean,long:bigint,real:double,time:timestamp," +
            "bytes:binary,list:array<bigint>,map:map<bigint,string>," +
            "nested:struct<tags:array<struct<name:string>>>>",
        );
        expect(rowsOf(`inferred ${singleFile}`)).to.deep.equal([
          { ...inferred[0], time: "2024-02-29T12:34:56.789Z", bytes: "AP8=", map: { 7: "v" } },
          { ...inferred[1], time: "1969-12-31T23:59:59.999Z" },
        ]);
      });

      it("has the types of the schema option and their values", () => {
        expect(answers[`typed ${singleFile}`].schema).to.equal(
          "struct<id:int,float:float,day:date,small:decimal(4,2),mid:decimal(18,4)," +
            "wide:decimal(38,9),any:string>",
        );
        expect(rowsOf(`typed ${singleFile}`)).to.deep.equal([
          { ...typed[0], day: "1969-12-31", any: "[1]" },
          { ...typed[1], day: "2024-02-29", any: '"a"' },
        ]);
      });

      it("hides no row from a filter", () => {
        for (const where of Object.values(filters).flat()) {
          expect(
            rowsOf(`${where} ${singleFile}`).map(({ id }) => id),
            where,
          ).to.deep.equal([2]);
        }
      });

      it("comes back equal from Spark's copy", async () => {
        const absent = { long: null, bytes: null, map: null, nested: { tags: null } };
        expect(byId(await read("parquet", join(dir, `inferred-${singleFile}`)))).to.deep.equal([
          inferred[0],
          { ...inferred[1], ...absent },
        ]);
      });
    });
  }

  it("a Parquet file of many row groups, or of none, is read", () => {
    expect(rowsOf("many")).to.deep.equal(
      [1000, 299_999].map((id) => ({ id, text: `row ${id}`, list: [id] })),
    );
    expect(rowsOf("empty")).to.deep.equal([]);
  });

  it("a NaN, which Spark puts above all numbers, is not skipped", () => {
    expect(rowsOf("nan")).to.deep.equal([{ id: 1, x: "NaN" }]);
  });

  it("CSV and JSON Lines are read, and come back equal from Spark's copy", async () => {
    expect(rowsOf("csv")).to.deep.equal(table);
    expect(rowsOf("json")).to.deep.equal(table);
    expect(byId(await read("csv", join(dir, "csv")))).to.deep.equal(table);
    expect(byId(await read("jsonLines", join(dir, "json")))).to.deep.equal(table);
  });
});
