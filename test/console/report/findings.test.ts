import { expect } from "chai";
import { findingsOf, spreadOf } from "../../../src/console/report/findings.ts";
import { packTask, type ReportTask } from "../../../src/console/report/report-data.ts";
import { totalsOf, type Totals } from "../../../src/events/totals.ts";

function findings(tasks: Partial<ReportTask>[], totals: Partial<Totals> = {}, attempts = 1) {
  const nothing = totalsOf([]);
  const task = { ...nothing, attemptNumber: 0, executorId: "0", start: 0, runTime: 0, error: "" };
  return findingsOf({
    stageId: 1,
    runningTasks: [],
    attempts,
    totals: { ...nothing, ...totals },
    tasks: tasks.map((fields, partitionId) =>
      packTask({ ...task, partitionId, duration: 100, outcome: "done", ...fields }),
    ),
  }).map(({ kind, text, advice }) => `${kind}: ${text} ${advice}`);
}

describe("a report's findings", () => {
  it("are none for even tasks, one task, or differences too small to matter", () => {
    expect(findings([])).to.deep.equal([]);
    expect(findings([{ duration: 60_000 }])).to.deep.equal([]);
    expect(findings([{ duration: 9000 }, { duration: 20_000 }])).to.deep.equal([]);
    expect(findings([{ duration: 900, shuffleReadRecords: 900 }, {}, {}])).to.deep.equal([]);
  });

  it("do not take the wait for an executor to start for skew", () => {
    expect(findings([{ duration: 3000, runTime: 90 }, { runTime: 80 }])).to.deep.equal([]);
  });

  it("blame keys when one partition of a shuffle is large", () => {
    const small = { shuffleReadRecords: 50_000 };
    const [skew] = findings([small, { shuffleReadRecords: 900_000, duration: 4200 }, small]);
    expect(skew).to.include(
      "skew: Partition 1 read 900K records, 90% of the stage's, and took 4.2s where a typical " +
        "task took 100ms. A few keys",
    );
  });

  it("tell a large input from slow records", () => {
    const usual = { inputRecords: 10 };
    expect(findings([usual, { inputRecords: 500, duration: 5000 }])[0]).to.include("repartition");
    expect(findings([usual, { ...usual, duration: 5000 }])[0]).to.include("did not read much more");
  });

  it("take the median of all but the slowest task as typical", () => {
    expect(spreadOf([900, 100])).to.deep.equal({ typical: 100, largest: 900 });
    expect(spreadOf([20, 900, 100])).to.deep.equal({ typical: 60, largest: 900 });
  });

  it("count the tasks that spilled", () => {
    const [spill] = findings([{ spilledBytes: 3e6 }, {}], { spilledBytes: 3e6 });
    expect(spill).to.include("spill: 1 task ran short of memory and spilled 3 MB to disk.");
  });

  it("quote the error behind a retry, and tell a stage's retry from a task's", () => {
    const failed = { outcome: "failed", error: "Error: timeout\n  at f" } as const;
    expect(findings([failed, {}], { retries: 1 })).to.deep.equal([
      "retries: A task failed and was tried again. The first error was: Error: timeout",
    ]);
    expect(findings([{}], { retries: 1 }, 2)[0]).to.match(/^retries: The stage ran 2 times/);
    expect(findings([failed, failed])).to.deep.equal([]);
  });
});
