import { expect } from "chai";
import type { RddInfo } from "../../src/events/events.ts";
import { StatusStore, type Retention } from "../../src/events/status-store.ts";
import { stageFraction, workingTime } from "../../src/events/status.ts";
import { ScriptedEvents, stageInfo } from "../support/scripted-events.ts";

function setUp(retention?: Partial<Retention>) {
  const events = new ScriptedEvents();
  const store = new StatusStore(retention);
  events.bus.add(store);
  return { events, store, states: () => store.stages().map(({ state }) => state) };
}

describe("StatusStore", () => {
  it("follows a job from pending stages to success", () => {
    const { events, store, states } = setUp();
    const [map, result] = [stageInfo(0), stageInfo(1, { parentIds: [0] })];
    events.startJob(0, [map, result]);
    events.submit(map);
    expect(states()).to.deep.equal(["active", "pending"]);
    events.complete(map);
    events.submit(result);
    expect(store.activeStages().map(({ info }) => info.stageId)).to.deep.equal([1]);
    events.complete(result);
    events.endJob(0);
    expect(states()).to.deep.equal(["complete", "complete"]);
    expect(store.jobs()[0]).to.include({ name: "count at job.ts:1", state: "succeeded" });
    expect(store.activeJobs()).to.deep.equal([]);
  });

  it("marks ancestors as skipped as soon as their child starts without them", () => {
    const { events, states } = setUp();
    const stages = [
      stageInfo(0),
      stageInfo(1, { parentIds: [0] }),
      stageInfo(2, { parentIds: [1] }),
    ];
    events.startJob(0, stages);
    events.submit(stages[2]);
    expect(states()).to.deep.equal(["skipped", "skipped", "active"]);
  });

  it("tells the stages that a failed job never reached from those that another job awaits", () => {
    const { events, store, states } = setUp();
    const stages = [stageInfo(0), stageInfo(1), stageInfo(2, { parentIds: [0, 1] })];
    events.startJob(0, stages);
    events.startJob(1, [stages[1]]);
    events.submit(stages[0]);
    events.complete(stages[0], "bad record");
    events.endJob(0, new Error("bad record"));
    expect(states()).to.deep.equal(["failed", "pending", "unreached"]);
    expect(store.jobs()[0]).to.include({ state: "failed", failureReason: "bad record" });
  });

  it("tells a cancelled job and stage from failed ones, in vonk's words and in Spark's", () => {
    const { events, store, states } = setUp();
    const reasons = [
      "Job cancelled because its signal was aborted: count at job.ts:1",
      "[SPARK_JOB_CANCELLED] Job 1 cancelled because SparkContext was shut down",
      "Job aborted due to stage failure: Error: Job cancelled",
    ];
    for (const [id, reason] of reasons.entries()) {
      events.startJob(id, [stageInfo(id)]);
      events.submit(stageInfo(id));
      events.complete(stageInfo(id), reason);
      events.endJob(id, new Error(reason));
    }
    expect(states()).to.deep.equal(["cancelled", "cancelled", "failed"]);
    expect(store.jobs().map(({ state }) => state)).to.deep.equal(states());
  });

  it("keeps each attempt of a stage apart", () => {
    const { events, store } = setUp();
    const [first, second] = [stageInfo(0), stageInfo(0, { attemptNumber: 1, numTasks: 1 })];
    events.startJob(0, [first]);
    events.submit(first);
    const straggler = events.startTask(first, 0);
    events.complete(first, "fetch failed");
    events.submit(second);
    straggler.end();
    expect(store.stage(0, 0)).to.include({ state: "failed", finishedTasks: 1 });
    expect(store.stage(0)).to.include({ state: "active", finishedTasks: 0 });
  });

  it("counts what running tasks have read, and counts it once", () => {
    const { events, store } = setUp();
    const stage = stageInfo(0);
    events.startJob(0, [stage]);
    events.submit(stage);
    const [a, b] = [events.startTask(stage, 0), events.startTask(stage, 1)];
    a.progress(0.2, 20);
    a.end(100);
    b.progress(0.1, 10);
    b.progress(0.5, 50);
    expect(stageFraction(store.stage(0)!)).to.equal(0.75);
    expect(store.stage(0)!.metrics.inputMetrics.recordsRead).to.equal(150);
  });

  it("knows what each executor runs and has run", () => {
    const { events, store } = setUp();
    const stage = stageInfo(0);
    events.bus.post("onExecutorAdded", { executorId: "0", time: 1 });
    events.startJob(0, [stage]);
    events.submit(stage);
    events.startTask(stage, 0).end();
    events.startTask(stage, 1).end(0, { kind: "ExecutorLostFailure", description: "killed" });
    events.startTask(stage, 2).end(0, { kind: "TaskKilled", description: "cancelled" });
    events.startTask(stage, 3);
    events.bus.post("onExecutorRemoved", { executorId: "0", time: 2, reason: "killed" });
    const [executor] = store.executors();
    expect(executor).to.include({ finishedTasks: 1, failedTasks: 1, removeReason: "killed" });
    expect([...executor.runningTasks.keys()]).to.deep.equal([3]);
    expect(store.stage(0)).to.include({ finishedTasks: 1, failedTasks: 1, killedTasks: 1 });
  });

  it("sums the cached blocks of an RDD", () => {
    const { events, store } = setUp();
    const block = (partitionId, memSize, diskSize) =>
      events.bus.post("onBlockUpdated", { rddId: 3, partitionId, memSize, diskSize });
    block(0, 10, 0);
    block(1, 20, 0);
    block(2, 5, 0);
    block(1, 0, 15);
    block(2, 0, 0);
    block(3, 0, 0);
    expect(store.caches.statusOf(3)).to.include({ cachedPartitions: 3, memSize: 10, diskSize: 15 });
    events.bus.post("onUnpersistRDD", { rddId: 3 });
    expect(store.caches.statusOf(3).cachedPartitions).to.equal(0);
    expect(store.caches.all()[0]).to.include({ isReleased: true, memSize: 10 });
  });

  it("knows for each stage whether an RDD was persisted, and whether it was read or filled", () => {
    const { events, store } = setUp();
    const run = (id: number, useMemory: boolean, fills = false) => {
      const rdd = { id: 3, numPartitions: 1, storageLevel: { useMemory } } as RddInfo;
      const stage = stageInfo(id, { rddInfos: [rdd] });
      events.startJob(id, [stage]);
      events.submit(stage);
      if (fills)
        events.bus.post("onBlockUpdated", { rddId: 3, partitionId: 0, memSize: 1, diskSize: 0 });
      events.complete(stage);
    };
    run(0, false);
    run(1, true, true);
    run(2, true);
    events.bus.post("onUnpersistRDD", { rddId: 3 });
    // As a stage from a plan that was made before.
    run(3, true);
    run(4, true, true);
    const uses = store.stages().map((it) => `${it.persistedRddIds}/${it.cacheHitRddIds}`);
    expect(uses).to.deep.equal(["/", "3/", "3/3", "/", "3/"]);
  });

  it("marks as cancelled a stage that is stopped because another has failed", () => {
    const { events, states } = setUp();
    const stages = [stageInfo(1), stageInfo(10)];
    events.startJob(0, stages);
    for (const stage of stages) events.submit(stage);
    const reason = "Job aborted due to stage failure: Task 1 in stage 10.0 failed 1 times";
    for (const stage of stages) events.complete(stage, reason);
    expect(states()).to.deep.equal(["cancelled", "failed"]);
  });

  it("leaves the wait for a core out of a stage's time, and failed attempts out of its sizes", () => {
    const { events, store } = setUp();
    const stage = stageInfo(0);
    const at = <T>(time: number, action: () => T) => ((events.time = time), action());
    events.startJob(0, [stage]);
    events.submit(stage);
    const first = at(100, () => events.startTask(stage, 0));
    const second = at(110, () => events.startTask(stage, 1));
    at(120, () => first.end(7));
    second.progress(0.5, 3);
    at(130, () => second.end(5, { kind: "ExecutorLostFailure", description: "killed" }));
    at(500, () => events.startTask(stage, 2));
    expect(workingTime(store.stage(0)!, 505)).to.equal(35);
    expect(store.stage(0)!.metrics.inputMetrics.recordsRead).to.equal(7);
  });

  it("marks as reused a stage that an earlier run has done whole", () => {
    const { events, states } = setUp();
    const stages = [stageInfo(0), stageInfo(1), stageInfo(2, { parentIds: [0, 1] })];
    events.startJob(0, stages);
    for (const stageId of [0, 1]) {
      events.bus.post("onStageResumed", {
        stageId,
        name: "",
        reusedTasks: 2 - stageId,
        reasons: [],
      });
    }
    events.submit(stages[1]);
    expect(states()).to.deep.equal(["reused", "active", "pending"]);
  });

  it("forgets the oldest of what has ended, and keeps totals and running work", () => {
    const { events, store } = setUp({ jobs: 3, stages: 3, tasks: 10 });
    events.startJob(0, [stageInfo(0)]);
    events.submit(stageInfo(0));
    for (let id = 1; id <= 20; id++) {
      const stage = stageInfo(id, { numTasks: 30 });
      events.startJob(id, [stage]);
      events.submit(stage);
      for (let task = 0; task < 30; task++) events.startTask(stage, id * 30 + task).end(1);
      events.complete(stage);
      events.endJob(id);
    }
    const keptTasks = store.stages().flatMap(({ endedTasks }) => endedTasks).length;
    expect(store.jobs().map(({ jobId }) => jobId)).to.deep.equal([0, 19, 20]);
    expect(store.stages().map(({ info }) => info.stageId)).to.deep.equal([0, 19, 20]);
    expect(keptTasks).to.be.within(9, 10);
    expect(store.forgotten).to.deep.equal({ jobs: 18, stages: 18, tasks: 600 - keptTasks });
    expect(store.stage(19)!.metrics.inputMetrics.recordsRead).to.equal(30);
  });
});
