import { expect } from "chai";
import { refuseUnfinishedValues } from "../../src/cli/unfinished-values.ts";

describe("a job's result", () => {
  it("is refused, with the path, where it would print as {} or as code", () => {
    const refusals: [unknown, string][] = [
      [{ totals: [1, Promise.resolve(2)] }, "result.totals[1] is a promise"],
      [new Map([["a", Promise.resolve(2)]]), "result.a is a promise"],
      [new Map().keys(), "result is an iterator"],
      [(async function* () {})(), "result is an iterator"],
      [Math.max, "Did you mean to call it: max()?"],
    ];
    for (const [result, message] of refusals) {
      expect(() => refuseUnfinishedValues(result)).to.throw(message);
    }
  });

  it("may hold methods and cycles", () => {
    const result: any = { method() {}, set: new Set([1]) };
    result.self = result;
    expect(() => refuseUnfinishedValues(result)).not.to.throw();
  });
});
