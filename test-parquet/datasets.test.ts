import { expect } from "chai";
import { join } from "node:path";
import { tempFolder } from "../test/support/command.ts";
import { newContext } from "../test/support/context.ts";
import { python } from "./python.ts";

describe("a dataset that several saves have made", () => {
  let sc;
  before(() => (sc = newContext()));
  after(() => sc.stop());
  const save = (records, path, options = {}) =>
    sc.parallelize(records, 2).saveAsParquet(path, options);

  /** The sum of `v` by DuckDB and by pyarrow, and how many schemas the files have. */
  const sums = (dir: string) =>
    python(
      dir,
      `
      import glob, pyarrow.compute as pc
      schemas = {str([(f.name, f.type) for f in pq.read_schema(it)]) for it in glob.glob("out/*/*.parquet")}
      answer = [float(sql("SELECT sum(v) FROM 'out/*/*.parquet'")[0][0]), float(pc.sum(pq.read_table("out")["v"]).as_py()), len(schemas)]
      `,
    );

  it("has one schema for DuckDB and pyarrow, whichever partition they read first", async () => {
    const dir = tempFolder();
    const out = join(dir, "out");
    const partitionBy = ["day"];
    await save(
      [
        { day: 3, v: 10, tag: "a" },
        { day: 4, v: 0.5 },
      ],
      out,
      { partitionBy },
    );
    await save([{ day: 2, v: 100 }], out, { partitionBy, append: true, maxFileSize: "1m" });
    await save([{ day: 3, v: 20 }], out, {
      partitionBy,
      overwrite: "partitions",
      compression: "zstd",
    });
    await save([{ tag: null, v: 1000 }], join(out, "day=1"));
    expect(sums(dir)).to.eql([1120.5, 1120.5, 1]);
  });

  it("keeps the types of one that DuckDB has begun", async () => {
    const dir = tempFolder();
    python(
      dir,
      `
      sql("""COPY (SELECT 2 AS day, 1.25::DECIMAL(9,2) AS v, 1::SMALLINT AS n, DATE '2026-03-01' AS d,
        TIMESTAMP '2026-03-01 12:00:00' AS t) TO 'out' (FORMAT parquet, PARTITION_BY day)""")
      `,
    );
    const record = { day: 1, v: 2, n: 7, d: new Date("2026-03-02"), t: new Date(1) };
    await save([record], join(dir, "out"), { partitionBy: ["day"], append: true });
    expect(sums(dir)).to.eql([3.25, 3.25, 1]);
  });
});
