import { expect } from "chai";
import { mergeMoments, noMoments, statsOf } from "../../src/operators/moments.ts";
import { estimateDistinct, mergeSketches } from "../../src/operators/sketch.ts";
import * as summaries from "../../src/operators/summaries.ts";

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

function summarise(name, records, ...args) {
  const summary = summaries[name]({ partition: 0, measured: [0] }, ...args);
  for (const record of records) summary.add(record);
  return summary.result();
}

describe("a partition's summary", () => {
  it("keeps the earlier of equal extremes", () => {
    const byLength = (a, b) => a.length - b.length;
    const words = ["bb", "a", "cc", "d", "ee"];
    expect(summarise("extremes", words, 2, true, byLength)).to.eql(["bb", "cc"]);
    expect(summarise("extremes", words, 3, false, byLength)).to.eql(["a", "d", "bb"]);
  });

  it("counts a number on an edge in the bucket above, except on the last edge", () => {
    expect(summarise("histogram", [-1, 0, 4, 5, 10, 11, NaN], [0, 5, 10])).to.eql([2, 2]);
  });

  it("gives the variance of large, close numbers, across partitions", () => {
    const parts = [[4, 7], [], [13, 16]].map((part) =>
      summarise(
        "moments",
        part.map((n) => n + 1e9),
      ),
    );
    expect(statsOf(parts.reduce(mergeMoments, noMoments()))).to.include({
      count: 4,
      mean: 1e9 + 10,
      variance: 22.5,
      sampleVariance: 30,
    });
  });

  it("estimates the distinct records of overlapping partitions", () => {
    const [a, b] = [range(0, 6000), range(4000, 10000)].map((it) => summarise("sketch", it, 0.02));
    expect(estimateDistinct(mergeSketches(a, b))).to.be.closeTo(10000, 600);
  });

  it("samples evenly from the whole partition", () => {
    const { count, sample } = summarise("reservoir", range(0, 10000), 400);
    expect([count, new Set(sample).size]).to.eql([10000, 400]);
    expect(sample.filter((n) => n < 5000).length).to.be.closeTo(200, 40);
  });

  it("counts keys by value, and refuses to sum text", () => {
    expect(summarise("countEachKey", [[1], [1], "1"])).to.eql([
      [[1], 2],
      ["1", 1],
    ]);
    expect(() => summarise("sum", [1, "2"])).to.throw("needs an RDD of numbers");
  });
});
