import { expect } from "chai";
import fc from "fast-check";
import { JournalValues } from "../../../src/resume/journal/values.ts";
import { anyValue, canonical } from "../../support/values.ts";

describe("the text of journalled values", () => {
  const values = new JournalValues({} as never, []);
  const copyOf = (value: unknown) => values.decode(values.encode(value));

  it("gives any value back, with the same text", () => {
    const holds = (value: unknown) => {
      expect(canonical(copyOf(value))).to.equal(canonical(value));
      expect(values.encode(copyOf(value))).to.equal(values.encode(value));
    };
    const numRuns = Number(process.env.VONK_TEST_RUNS ?? 300);
    fc.assert(fc.property(anyValue, holds), { seed: 1, numRuns });
  });

  it("keeps apart what JSON would confuse", () => {
    const own = JSON.parse('{"__proto__":{"a":1}}');
    const all = [0, -0, NaN, null, undefined, "0", 0n, {}, { a: undefined }, [undefined], [null]];
    all.push(new Array(1), { $: ["undefined"] }, [{ $: 1 }], own, "\ud800", "\ud801", new Date(0));
    expect(new Set(all.map((value) => values.encode(value))).size).to.equal(all.length);
    for (const value of all) expect(canonical(copyOf([value]))).to.equal(canonical([value]));
  });

  it("keeps a cycle", () => {
    const node = { children: [], seen: new Date(1) };
    node.children.push({ parent: node }, node);
    const copy = copyOf(node) as typeof node;
    expect(copy.children[0].parent).to.equal(copy).and.equal(copy.children[1]);
  });
});
