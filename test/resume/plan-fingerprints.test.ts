import { expect } from "chai";
import * as flowFunctions from "../../src/operators/flow-functions.ts";
import * as partitionFunctions from "../../src/operators/partition-functions.ts";
import * as recordFunctions from "../../src/operators/record-functions.ts";
import * as summaries from "../../src/operators/summaries.ts";
import { UNINDEXED } from "../../src/resume/plan-fingerprints.ts";

describe("the operators whose tasks are reused at another index", () => {
  it("exist, and never read that index", () => {
    const operators = { ...flowFunctions, ...partitionFunctions, ...recordFunctions, ...summaries };
    for (const name of UNINDEXED) {
      expect(operators[name], name).to.be.a("function");
      expect(String(operators[name]), name).to.not.match(/\bpartition\b/);
    }
  });
});
