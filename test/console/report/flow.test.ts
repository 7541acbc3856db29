import { expect } from "chai";
import { flowsOf } from "../../../src/console/report/flow.ts";
import type { ReportRdd, ReportStage } from "../../../src/console/report/report-data.ts";

/** Stage n reads each parent p through RDD 10p + 1, and ends in RDD 10n. */
function arrows(parents: number[][], fields: Record<number, Partial<ReportStage>> = {}) {
  const stages = parents.map((parentIds, stageId) => ({
    ...{ stageId, parentIds, submissionTime: 1, persistedRddIds: [], cacheHitRddIds: [] },
    rddIds: [...parentIds.map((id) => 10 * id + 1), 10 * stageId],
    ...fields[stageId],
  })) as ReportStage[];
  const rddsOf = ({ rddIds }: ReportStage) =>
    rddIds.map((id) => ({
      id,
      parentIds: id % 10 === 1 ? [id - 1] : rddIds.slice(0, -1),
    })) as unknown as ReportRdd[];
  return flowsOf(stages, rddsOf).map(({ fedBy, alsoFedBy }) =>
    [...fedBy, ...alsoFedBy.map((id) => `(${id})`)].join(" "),
  );
}

describe("the arrows of a job's DAG", () => {
  it("lead from every shuffle that a stage reads", () => {
    expect(arrows([[], [0], [0, 1]])).to.deep.equal(["", "0", "0 1"]);
  });

  it("do not lead from behind a cache that a stage reads, or will read", () => {
    const fields = { 1: { persistedRddIds: [1] }, 2: { cacheHitRddIds: [1] } };
    const waiting = { 3: { submissionTime: undefined } };
    const chain = arrows([[], [0], [0, 1], [0, 2]], { ...fields, ...waiting });
    expect(chain).to.deep.equal(["", "0", "1", "2"]);
  });

  it("leave no stage on its own, when an earlier job filled the cache", () => {
    const hit = { cacheHitRddIds: [1] };
    expect(arrows([[], [0], [0, 1]], { 1: hit, 2: hit })).to.deep.equal(["", "0", "1"]);
  });

  it("give way to a note when every round of a loop reads one shuffle", () => {
    expect(arrows([[], [0], [0, 1], [0, 2]])).to.deep.equal(["", "0", "1 (0)", "2 (0)"]);
    expect(arrows([[], [0], [0], [0]])).to.deep.equal(["", "0", "0", "0"]);
  });
});
