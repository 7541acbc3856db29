import {
  emptyTaskMetrics,
  type StageInfo,
  type TaskEndReason,
  type TaskMetrics,
} from "../../src/events/events.ts";
import { ListenerBus } from "../../src/events/listener-bus.ts";

/** Posts the events of a run by hand, for testing listeners without a scheduler. */
export class ScriptedEvents {
  readonly bus = new ListenerBus();
  /** When tasks start and end. */
  time = 1;

  startJob(jobId: number, stageInfos: StageInfo[]) {
    const stageIds = stageInfos.map(({ stageId }) => stageId);
    const properties = { "callSite.short": "count at job.ts:1" };
    this.bus.post("onJobStart", { jobId, time: 1, stageInfos, stageIds, properties });
  }

  endJob(jobId: number, exception?: Error) {
    const jobResult = exception
      ? { kind: "JobFailed" as const, exception }
      : { kind: "JobSucceeded" as const };
    this.bus.post("onJobEnd", { jobId, time: 2, jobResult });
  }

  submit(stageInfo: StageInfo) {
    this.bus.post("onStageSubmitted", { stageInfo: { ...stageInfo, submissionTime: 1 } });
  }

  complete(stageInfo: StageInfo, failureReason?: string) {
    this.bus.post("onStageCompleted", {
      stageInfo: { ...stageInfo, completionTime: 2, failureReason },
    });
  }

  startTask({ stageId, attemptNumber }: StageInfo, taskId: number) {
    const taskInfo = {
      taskId,
      index: taskId,
      attemptNumber: 0,
      partitionId: taskId,
      executorId: "0",
      host: "localhost",
      launchTime: this.time,
      failed: false,
      killed: false,
    };
    const event = { stageId, stageAttemptId: attemptNumber, taskInfo };
    const metrics = (recordsRead: number) => ({
      ...emptyTaskMetrics(),
      inputMetrics: { bytesRead: 0, recordsRead },
    });
    this.bus.post("onTaskStart", event);
    return {
      progress: (fraction: number, recordsRead: number, more?: Partial<TaskMetrics>) =>
        this.bus.post("onTaskProgress", {
          ...event,
          fraction,
          taskMetrics: { ...metrics(recordsRead), ...more },
        }),
      end: (recordsRead = 0, reason: TaskEndReason = { kind: "Success" }) =>
        this.bus.post("onTaskEnd", {
          ...event,
          taskInfo: { ...taskInfo, finishTime: this.time },
          taskType: "ResultTask",
          reason,
          taskMetrics: metrics(recordsRead),
        }),
    };
  }
}

export function stageInfo(stageId: number, fields: Partial<StageInfo> = {}): StageInfo {
  return {
    stageId,
    attemptNumber: 0,
    name: "map at job.ts:1",
    numTasks: 2,
    parentIds: [],
    rddInfos: [],
    ...fields,
  };
}
