import { expect } from "chai";
import { vonk } from "../../support/command.ts";
import { failure, newContext } from "../../support/context.ts";

describe("describe", () => {
  let sc;
  before(() => (sc = newContext()));
  after(() => sc.stop());

  it("sums up each field, in the order in which the fields first appear", async () => {
    const rows = [
      { id: 1, name: "b", at: new Date(5), tags: ["x"] },
      { id: 2n ** 60n, name: null, at: new Date(NaN), tags: [] },
      { id: 3, name: "a", at: new Date(2), late: true },
      { id: "n/a", name: "a", tags: ["x"] },
    ];
    const none = { min: null, max: null, mean: null };
    // prettier-ignore
    expect(await sc.parallelize(rows, 3).describe()).to.deep.equal([
      { field: "id", types: ["number", "bigint", "string"], count: 4, nulls: 0, distinct: 4, min: 1, max: 2n ** 60n, mean: 2 ** 60 / 3 },
      { field: "name", types: ["string"], count: 3, nulls: 1, distinct: 2, ...none, min: "a", max: "b" },
      { field: "at", types: ["Date"], count: 3, nulls: 1, distinct: 3, ...none, min: new Date(2), max: new Date(5) },
      { field: "tags", types: ["array"], count: 3, nulls: 1, distinct: 2, ...none },
      { field: "late", types: ["boolean"], count: 1, nulls: 3, distinct: 1, ...none, min: true, max: true },
    ]);
  });

  it("names the fields of other records as a table does", async () => {
    const fields = async (...records) =>
      (await sc.parallelize(records).describe()).map(({ field }) => field);
    class Point {
      x = 1;
    }
    expect(await fields(1, null, new Date())).to.deep.equal(["value"]);
    expect(await fields(["a", 1])).to.deep.equal(["key", "value"]);
    expect(await fields({ _1: "a", _2: 1 })).to.deep.equal(["_1", "_2"]);
    expect(await fields(["a", 1, 2])).to.deep.equal(["_1", "_2", "_3"]);
    expect(await fields(new Point(), JSON.parse('{"__proto__":1}'))).to.eql(["x", "__proto__"]);
    expect(await fields()).to.deep.equal([]);
  });

  it("estimates many distinct values", async () => {
    const [{ distinct, mean, max }] = await sc.range(0, 100_001, 1, 5).describe();
    expect(distinct).to.be.closeTo(100_000, 5000);
    expect([mean, max]).to.deep.equal([50_000, 100_000]);
  });

  it("gives no distinct count for values that cannot be compared", async () => {
    const rows = sc.range(0, 2).map(() => ({ weak: new WeakMap() }));
    expect(await rows.describe()).to.have.nested.property("[0].distinct", null);
  });

  it("refuses records whose field names are data", async () => {
    for (const partitions of [1, 4]) {
      const rows = sc.range(0, 10_001, 1, partitions).map((i) => ({ [`user${i}`]: 1 }));
      expect((await failure(rows.describe())).message).to.include("more than 10000 different");
    }
  });
});

describe("show", () => {
  it("prints the first records as a table, and says if there are more", async () => {
    const rows = "sc.range(0, 3).map((n) => ({ n, text: 'a\\n\\x1b[2J' }))";
    const { stdout } = await vonk([
      "eval",
      `${rows}.show(1); sc.range(0, 1).show(); sc.emptyRDD().show()`,
    ]);
    expect(stdout.split("\n")).to.deep.equal([
      "┌───┬──────────────┐",
      "│ n │ text         │",
      "├───┼──────────────┤",
      "│ 0 │ a\\n\\u001b[2J │",
      "└───┴──────────────┘",
      "only showing top 1 row",
      "┌───────┐",
      "│ value │",
      "├───────┤",
      "│     0 │",
      "└───────┘",
      "no rows",
      "",
    ]);
  });
});
