import { expect } from "chai";
import fc from "fast-check";
import { KeyTable } from "../../src/shuffle/key-table.ts";
import { awkwardKey, canonical } from "../support/values.ts";

describe("the key table", () => {
  it("numbers keys by value, in the order of their first appearance", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b", "\0", "ÿ", "Ā"), maxLength: 40 });
    const part = fc.oneof(awkwardKey, text, fc.integer({ min: 0, max: 3 }), fc.integer());
    const key = fc.oneof(
      part,
      fc.array(part, { maxLength: 3 }),
      part.map((a) => ({ a })),
    );
    const property = fc.property(fc.array(key, { maxLength: 300, size: "max" }), (keys) => {
      const table = new KeyTable();
      const distinct = [...new Set(keys.map(canonical))];
      for (const each of [...keys, ...keys]) {
        expect(table.entryOf(structuredClone(each), true)).to.equal(
          distinct.indexOf(canonical(each)),
        );
      }
      expect(table.entryOf("absent", false)).to.equal(-1);
      expect(distinct.map((_, entry) => canonical(table.keyOf(entry)))).to.deep.equal(distinct);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it("takes 0 and -0 as one key, and keeps the one that came first", () => {
    for (const wrap of [(x) => x, (x) => [x, 1], (x) => ({ x })]) {
      const table = new KeyTable();
      expect([-0, 0].map((zero) => table.entryOf(wrap(zero), true))).to.deep.equal([0, 0]);
      expect(table.keyOf(0)).to.deep.equal(wrap(-0));
    }
  });

  it("is not disturbed by a caller that reuses its key", () => {
    const table = new KeyTable();
    const key = ["a", 1];
    table.entryOf(key, true);
    key[1] = 2;
    expect([table.entryOf(key, true), table.keyOf(0)]).to.deep.equal([1, ["a", 1]]);
  });
});
