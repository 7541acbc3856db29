import { expect } from "chai";
import { stripVTControlCharacters } from "node:util";
import { createElement } from "react";
import { layOut } from "../../../src/console/dashboard/parts.tsx";
import { LiveView } from "../../../src/console/dashboard/live-view.tsx";
import { SummaryView } from "../../../src/console/dashboard/summary-view.tsx";
import { Throughput } from "../../../src/console/throughput.ts";
import { StatusStore } from "../../../src/events/status-store.ts";
import { ScriptedEvents, stageInfo } from "../../support/scripted-events.ts";

function setUp(executors = 2) {
  const events = new ScriptedEvents();
  const status = new StatusStore();
  const throughput = new Throughput();
  events.bus.add(status);
  for (let id = 0; id < executors; id++) {
    events.bus.post("onExecutorAdded", { time: 0, executorId: `${id}` });
  }
  const draw = (view: any, { width = 78, height = 15, now = 2001 } = {}) => {
    const element = createElement(view, { status, height, frame: { width, now, throughput } });
    return stripVTControlCharacters(layOut(element, width).join("\n"));
  };
  return { events, draw };
}

function chain(length: number) {
  return Array.from({ length }, (_, id) => stageInfo(id, { parentIds: id > 0 ? [id - 1] : [] }));
}

const labels = (text: string) => text.match(/^.*Stage \d+|^….*/gm);

describe("the dashboard's views", () => {
  it("draw the stages as a tree, each once, with its state", () => {
    const { events, draw } = setUp();
    const parents = [[], [], [0, 1], [0], [2, 3], [4]];
    const stages = parents.map((parentIds, id) => stageInfo(id, { parentIds }));
    events.startJob(0, stages);
    events.submit(stages[1]);
    events.complete(stages[1]);
    events.submit(stages[2]);
    expect(labels(draw(LiveView))).to.deep.equal([
      "○ Stage 5",
      "└─○ Stage 4",
      "  ├─● Stage 2",
      "  │ ├─◌ Stage 0",
      "  │ └─✓ Stage 1",
      "  └─◌ Stage 3",
    ]);
  });

  it("show the time left, the counts of mapAsync, and named accumulators", () => {
    const { events, draw } = setUp();
    events.startJob(0, [stageInfo(0)]);
    events.submit(stageInfo(0));
    events.bus.post("onAccumulatorUpdated", { id: 7, name: "hits", value: 1000 });
    const callMetrics = { calls: 30, retries: 4, failedRecords: 1, reusedResults: 0 };
    events.startTask(stageInfo(0), 1).progress(0.5, 26, { callMetrics, accumulators: { 7: 234 } });
    expect(draw(LiveView))
      .to.include("6s left")
      .and.include("30 calls · 4 call retries · 1 failed record · hits 1,234");
  });

  it("take the time left from the recent speed after a quick start", () => {
    const { events, draw } = setUp();
    events.startJob(0, [stageInfo(0)]);
    events.submit(stageInfo(0));
    const task = events.startTask(stageInfo(0), 1);
    task.progress(0.5, 5000);
    draw(LiveView);
    task.progress(0.502, 5020);
    expect(draw(LiveView, { now: 6001 })).to.match(/\d\dm \d+s left/);
  });

  it("show what each executor does, and a rate that falls to nothing when work stalls", () => {
    const { events, draw } = setUp();
    events.startJob(0, [stageInfo(0)]);
    events.submit(stageInfo(0));
    events.startTask(stageInfo(0), 1).progress(0.5, 5000);
    const frame = draw(LiveView);
    expect(frame).to.match(/Stage 0 map job\.ts:1 +━━━─+ +0\/2 +2\.0s +2\.5K/);
    expect(frame).to.match(/Executor 0 +stage 0, task 1 +━{6}─{6} +50% +2\.0s +5K records/);
    expect(frame).to.match(/Executor 1 +idle/);
    expect(draw(LiveView, { now: 6001 })).to.match(/0\/2 +6\.0s +–/);
  });

  it("keep the running stage of a long chain in sight, and count the rest", () => {
    const { events, draw } = setUp();
    const stages = chain(5000);
    events.startJob(0, stages);
    events.submit(stages[4000]);
    const rows = labels(draw(LiveView))!;
    expect(rows.filter((row) => row.includes("●"))).to.deep.equal(["        ● Stage 4000"]);
    expect(rows.at(-1)).to.match(/^… 4992 more: 4000 skipped, 992 waiting/);
  });

  it("fit any terminal, however many jobs and executors there are", () => {
    const { events, draw } = setUp(64);
    const stages = chain(30).map((stage) => ({ ...stage, name: "x".repeat(999), numTasks: 1e4 }));
    for (let jobId = 0; jobId < 5; jobId++) events.startJob(jobId, stages);
    events.submit(stages[9]);
    events.startTask(stages[9], 0).end(0, { kind: "ExecutorLostFailure", description: "killed" });
    events.startTask(stages[9], 1).progress(0.3, 1e9);
    for (const width of [20, 38, 58, 78, 120]) {
      for (const height of [9, 15, 40]) {
        const rows = draw(LiveView, { width, height }).split("\n");
        const context = rows.join("\n");
        expect(Math.max(...rows.map((row) => row.length)), context).to.be.at.most(width);
        expect(rows.length, context).to.be.at.most(height);
        expect(context).to.include("●");
      }
    }
  });

  it("show names and errors as one line of harmless text", () => {
    const { events, draw } = setUp();
    const stage = stageInfo(0, { name: "a\x1b[2Jb\nc" });
    events.startJob(0, [stage]);
    events.submit(stage);
    events.startTask(stage, 0).end(0, { kind: "ExecutorLostFailure", description: "\x07\rd\ne" });
    const frame = draw(LiveView);
    expect(frame).to.include("Stage 0 a\\u001b[2Jb ");
    expect(frame).to.match(/↻ stage 0, task 0: \\u0007\\rd$/);
  });

  it("leave no timings behind, which would pile up in a long run, and keep the job's own", async () => {
    const { events, draw } = setUp();
    events.startJob(0, [stageInfo(0)]);
    performance.clearMeasures();
    performance.measure("the job's own");
    draw(LiveView);
    await new Promise(setImmediate);
    const names = performance.getEntriesByType("measure").map(({ name }) => name);
    expect(names).to.deep.equal(["the job's own"]);
  });

  it("sum up a run of many jobs with a few, among them those that failed", () => {
    const { events, draw } = setUp();
    for (let id = 0; id < 20; id++) {
      events.startJob(id, [stageInfo(id)]);
      events.submit(stageInfo(id));
      events.startTask(stageInfo(id), id).end();
      events.complete(stageInfo(id), id === 11 ? "boom" : undefined);
      events.endJob(id, id === 11 ? new Error("boom") : undefined);
    }
    const summary = draw(SummaryView);
    expect(summary.match(/. Job \d+/g)).to.deep.equal(["✓ Job 0", "✓ Job 1", "✗ Job 11"]);
    expect(summary).to.match(/… 17 more jobs\n\n1 of 20 jobs failed in 1ms · 20 tasks/);
  });
});
