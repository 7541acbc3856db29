import { expect } from "chai";
import { stageBarText } from "../../src/console/stage-bar-text.ts";

const stage = (stageId, finished, running, total, fraction = finished / total) => ({
  stageId,
  finished,
  running,
  total,
  fraction,
});

describe("the stage bar's text", () => {
  it("is what Spark draws at 80 columns", () => {
    const lines = [
      [stage(2, 0, 4, 10)],
      [stage(2, 4, 4, 10)],
      [stage(2, 8, 2, 10)],
      [stage(3, 1, 3, 4), stage(4, 0, 1, 2)],
      [stage(6, 0, 1, 1), stage(7, 0, 1, 1), stage(8, 2, 1, 3), stage(9, 0, 0, 1)],
    ].map((stages) => stageBarText(stages, 80));
    expect(lines).to.deep.equal([
      "[Stage 2:>                                                         (0 + 4) / 10]",
      "[Stage 2:=======================>                                  (4 + 4) / 10]",
      "[Stage 2:==============================================>           (8 + 2) / 10]",
      "[Stage 3:====>              (1 + 3) / 4][Stage 4:>                  (0 + 1) / 2]",
      "[Stage 6:>    (0 + 1) / 1][Stage 7:>    (0 + 1) / 1][Stage 8:===> (2 + 1) / 3]",
    ]);
  });

  it("moves within a task", () => {
    expect(stageBarText([stage(0, 0, 1, 1, 0.5)], 31)).to.equal("[Stage 0:=====>    (0 + 1) / 1]");
    expect(stageBarText([stage(0, 0, 1, 1, 1)], 31)).to.equal("[Stage 0:==========(0 + 1) / 1]");
  });

  it("is followed by the records, their rate and the time left, where there is room", () => {
    const figures = { records: 1_234_567, recordsPerSecond: 340_000, timeLeft: 64_200 };
    const running = { ...stage(2, 4, 4, 10), ...figures };
    expect(stageBarText([running, stage(3, 0, 0, 5)], 80).trimEnd()).to.equal(
      "[Stage 2:========>             (4 + 4) / 10] 1.23M records, 340K/s, 1m 5s left",
    );
    const slow = { ...running, records: 7, recordsPerSecond: 0.2, timeLeft: undefined };
    expect(stageBarText([slow], 80)).to.match(/ 10\] 7 records, 12\/min +$/);
    expect(stageBarText([running], 50)).to.match(/ 10\]$/);
  });

  it("shows fewer stages rather than overflow a narrow terminal", () => {
    const stages = [stage(10, 500, 8, 1000), stage(11, 0, 0, 1000), stage(12, 0, 0, 1000)];
    for (let width = 1; width < 100; width++)
      expect(stageBarText(stages, width).length).to.be.at.most(width);
    expect(stageBarText(stages, 40)).to.equal("[Stage 10:======>      (500 + 8) / 1000]");
  });
});
