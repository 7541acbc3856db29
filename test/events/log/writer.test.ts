import { expect } from "chai";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { SparkEvents, TaskEndReason } from "../../../src/events/events.ts";
import { ListenerBus } from "../../../src/events/listener-bus.ts";
import { replayEventLog } from "../../../src/events/log/reader.ts";
import { attachEventLog } from "../../../src/events/log/writer.ts";
import { tempFolder } from "../../support/command.ts";
import { stageInfo } from "../../support/scripted-events.ts";

function start(dir: string) {
  const bus = new ListenerBus();
  attachEventLog(bus, dir, "local-1");
  bus.post("onApplicationStart", { appName: "a", appId: "local-1", time: 1, sparkProperties: {} });
  return bus;
}

async function eventsIn(path: string) {
  const events: [string, any][] = [];
  const listener = new Proxy({}, { get: (_, name: string) => (e: any) => events.push([name, e]) });
  await replayEventLog(path, listener);
  return events;
}

describe("writing an event log", () => {
  it("keeps every field of every event that the status store needs", async () => {
    const rdd = {
      id: 3,
      className: "ShuffledRDD",
      name: 'a "name"\n\u2028\ud800',
      numPartitions: 2,
      parentIds: [1, 2],
      callSite: "join at job.ts:4",
      scope: { id: 2, name: "join" },
      storageLevel: { useDisk: true, useMemory: false, deserialized: true, replication: 2 },
    };
    const times = { submissionTime: 5, completionTime: 9, failureReason: "lost" };
    const stage = stageInfo(1, { attemptNumber: 2, rddInfos: [rdd], shuffleDepId: 0, ...times });
    const taskInfo = { taskId: 7, index: 1, attemptNumber: 3, partitionId: 4, executorId: "2" };
    const task = {
      stageId: 1,
      stageAttemptId: 2,
      taskInfo: {
        ...taskInfo,
        host: "h",
        launchTime: 6,
        finishTime: 8,
        failed: true,
        killed: true,
      },
    };
    const taskMetrics = {
      executorRunTime: 1,
      inputMetrics: { bytesRead: 2 ** 40, recordsRead: 3 },
      outputMetrics: { bytesWritten: 4, recordsWritten: 5 },
      shuffleReadMetrics: { totalBytesRead: 6, recordsRead: 7 },
      shuffleWriteMetrics: { bytesWritten: 8, recordsWritten: 9 },
      diskBytesSpilled: 10,
      resultSize: 11,
    };
    const reasons: TaskEndReason[] = [
      { kind: "Success" },
      { kind: "ExceptionFailure", description: "TypeError: x", stack: "at f (job.ts:1)" },
      { kind: "FetchFailed", description: "gone", shuffleId: 4 },
      { kind: "ExecutorLostFailure", description: "SIGKILL" },
      { kind: "TaskKilled", description: "cancelled" },
    ];
    const properties = { "callSite.short": "count at job.ts:9", "spark.jobGroup.id": "g" };
    const exception = new Error("boom");
    const posted: [keyof SparkEvents, any][] = [
      ["onExecutorAdded", { time: 2, executorId: "2" }],
      ["onJobStart", { jobId: 0, time: 3, stageInfos: [stage], stageIds: [1], properties }],
      ["onStageSubmitted", { stageInfo: stage }],
      ["onTaskStart", task],
      ...reasons.map((reason): [keyof SparkEvents, any] => [
        "onTaskEnd",
        { ...task, taskType: "ShuffleMapTask", reason, taskMetrics },
      ]),
      ["onBlockUpdated", { rddId: 3, partitionId: 1, memSize: 10, diskSize: 20 }],
      ["onStageCompleted", { stageInfo: stage }],
      ["onJobEnd", { jobId: 0, time: 10, jobResult: { kind: "JobFailed", exception } }],
      ["onJobEnd", { jobId: 1, time: 10, jobResult: { kind: "JobSucceeded" } }],
      ["onUnpersistRDD", { rddId: 3 }],
      ["onExecutorRemoved", { time: 11, executorId: "2", reason: "done" }],
      ["onApplicationEnd", { time: 12 }],
    ];
    const dir = tempFolder();
    const bus = start(dir);
    for (const [name, event] of posted) bus.post(name, event);
    expect((await eventsIn(join(dir, "local-1"))).slice(1)).to.deep.equal(posted);
  });

  it("starts with its format, and is named as in progress until the application ends", () => {
    const dir = join(tempFolder(), "not", "there");
    const bus = start(pathToFileURL(dir).href);
    const [first] = readFileSync(join(dir, "local-1.inprogress"), "utf8").split("\n");
    expect(JSON.parse(first)).to.include({ Event: "SparkListenerLogStart", "Vonk Log Format": 1 });
    bus.post("onApplicationEnd", { time: 2 });
    expect(readdirSync(dir)).to.deep.equal(["local-1"]);
  });

  it("leaves the log of another application with the same id alone", () => {
    const dir = tempFolder({ "local-1": "earlier" });
    for (const bus of [start(dir), start(dir)]) bus.post("onApplicationEnd", { time: 2 });
    expect(readdirSync(dir)).to.deep.equal(["local-1", "local-1_1", "local-1_2"]);
    expect(readFileSync(join(dir, "local-1"), "utf8")).to.equal("earlier");
  });

  it("names the setting when it cannot write there", () => {
    const file = join(tempFolder({ file: "" }), "file");
    expect(() => start(file)).to.throw(/Cannot write an event log in .*spark\.eventLog\.dir/);
    expect(() => start("hdfs:///logs")).to.throw(/only local folders/);
  });
});
