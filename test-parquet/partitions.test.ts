import { expect } from "chai";
import { join } from "node:path";
import { read } from "../test/io/harness.ts";
import { tempFolder } from "../test/support/command.ts";
import { withContext } from "../test/support/context.ts";
import { python } from "./python.ts";

const NAME = "k é";
const VALUES = ["a/b", "50%", "..", "01", "", null, "é +x", "a=b:c", "%41", "null"];
const ROWS = VALUES.map((value, id) => ({ id, [NAME]: value, n: id % 2 }));

const byId = (rows: { id: number }[]) => rows.sort((a, b) => a.id - b.id);

describe("partitioned folders", () => {
  it("are read as DuckDB and pyarrow write them", async () => {
    const dir = tempFolder();
    const script = `
      import pyarrow.dataset as ds
      table = pa.Table.from_pylist(given)
      for format in ["parquet", "csv"]:
          by = 'PARTITION_BY ("${NAME}", n)'
          sql(f"COPY (FROM \\"table\\") TO 'duckdb-{format}' (FORMAT {format}, {by})")
          ds.write_dataset(table, f"pyarrow-{format}", format=format,
                           partitioning=["${NAME}", "n"], partitioning_flavor="hive")
      sql(f"COPY (FROM \\"table\\") TO 'both-parquet' (FORMAT parquet, {by}, WRITE_PARTITION_COLUMNS)")`;
    python(dir, script, ROWS);
    for (const name of ["duckdb", "pyarrow", "both"]) {
      expect(byId(await read("parquet", join(dir, `${name}-parquet`))), name).to.deep.equal(ROWS);
    }
    for (const name of ["duckdb", "pyarrow"]) {
      const rows = await read("csv", join(dir, `${name}-csv`), {
        schema: { id: "int32" },
      } as object);
      expect(byId(rows), name).to.deep.equal(ROWS);
    }
  });

  it("that vonk saves are read by DuckDB and pyarrow, with the empty string as null", async () => {
    const dir = tempFolder();
    await withContext({}, async (sc) => {
      await sc.parallelize(ROWS).saveAsParquet(join(dir, "out"), { partitionBy: [NAME, "n"] });
      expect(byId(await sc.parquet<{ id: number }>(join(dir, "out")).collect())).to.deep.equal(
        ROWS,
      );
    });
    const script = `
      import pyarrow.dataset as ds
      rows = db.execute("FROM 'out/*/*/*.parquet'").to_arrow_table()
      answer = [rows.to_pylist(), ds.dataset("out", partitioning="hive").to_table().to_pylist()]`;
    const expected = ROWS.map((row) => ({ ...row, [NAME]: row[NAME] || null }));
    expect(python(dir, script).map(byId)).to.deep.equal([expected, expected]);
  });
});
