import { userInfo } from "node:os";
import type {
  CallMetrics,
  DriverFailure,
  JobResult,
  RddInfo,
  SparkEvents,
  StageInfo,
  StorageLevelInfo,
  TaskEndReason,
  TaskInfo,
  TaskMetrics,
} from "../events.ts";
import {
  anyObject,
  converted,
  field,
  flag,
  integer,
  list,
  object,
  optional,
  text,
  texts,
  type Codec,
  type JsonObject,
  type Layout,
} from "./codecs.ts";

/**
 * An event log is Spark's: one JSON object a line, named by its `Event` field. The first line also
 * holds vonk's format number. Logs that users keep must open in every later release, so add fields
 * freely, but raise the number before changing what a field means, and keep reading the old form.
 */
export const FORMAT_VERSION = 1;
export const FORMAT_FIELD = "Vonk Log Format";

/** The release of Spark whose `JsonProtocol` the layouts follow. */
export const SPARK_VERSION = "4.1.2";

/** Blocks have no address in vonk's events, but Spark insists on one, with a port above 0. */
const BLOCK_MANAGER = { "Executor ID": "driver", Host: "localhost", Port: 1 };

const STORAGE_LEVEL = object<StorageLevelInfo>({
  "Use Disk": ["useDisk", flag],
  "Use Memory": ["useMemory", flag],
  "Use Off Heap": () => false,
  Deserialized: ["deserialized", flag],
  Replication: ["replication", integer, 1],
});

const RDD = object<RddInfo>(
  {
    "RDD ID": ["id", integer],
    Name: ["name", text],
    "Class Name": ({ className }) => className,
    Scope: ({ scope }) => JSON.stringify({ id: String(scope.id), name: scope.name }),
    Callsite: ["callSite", text, ""],
    "Parent IDs": ["parentIds", list(integer)],
    "Storage Level": ["storageLevel", STORAGE_LEVEL],
    "Number of Partitions": ["numPartitions", integer],
    "Number of Cached Partitions": () => 0,
    "Memory Size": () => 0,
    "Disk Size": () => 0,
  },
  (json, { id, name }) => {
    // A scope is JSON inside a string. An RDD without one gets an id that no scope has.
    const scope = anyObject.read(JSON.parse(field(json, "Scope", text, "{}")), '"Scope"');
    const scopeId = Number.parseInt(field(scope, "id", text, ""));
    return {
      className: field(json, "Class Name", text, /^\w+RDD$/.test(name) ? name : "RDD"),
      scope: { id: isNaN(scopeId) ? -1 - id : scopeId, name: field(scope, "name", text, name) },
    };
  },
);

const STAGE = object<StageInfo>({
  "Stage ID": ["stageId", integer],
  "Stage Attempt ID": ["attemptNumber", integer, 0],
  "Stage Name": ["name", text],
  "Number of Tasks": ["numTasks", integer],
  "RDD Info": ["rddInfos", list(RDD)],
  "Parent IDs": ["parentIds", list(integer)],
  Details: () => "",
  "Submission Time": ["submissionTime", optional(integer)],
  "Completion Time": ["completionTime", optional(integer)],
  "Failure Reason": ["failureReason", optional(text)],
  Accumulables: () => [],
  "Shuffle ID": ["shuffleDepId", optional(integer)],
});

const TASK = object<TaskInfo>(
  {
    "Task ID": ["taskId", integer],
    Index: ["index", integer],
    Attempt: ["attemptNumber", integer, 0],
    "Partition ID": ({ partitionId }) => partitionId,
    "Launch Time": ["launchTime", integer],
    "Executor ID": ["executorId", text],
    Host: ["host", text, ""],
    Locality: () => "PROCESS_LOCAL",
    Speculative: () => false,
    "Getting Result Time": () => 0,
    "Finish Time": ({ finishTime = 0 }) => Math.round(finishTime),
    Failed: ["failed", flag],
    Killed: ["killed", flag],
    Accumulables: () => [],
  },
  (json, { index }) => ({
    partitionId: field(json, "Partition ID", integer, index),
    finishTime: field(json, "Finish Time", integer, 0) || undefined,
  }),
);

const TASK_EVENT = {
  "Stage ID": ["stageId", integer],
  "Stage Attempt ID": ["stageAttemptId", integer, 0],
  "Task Info": ["taskInfo", TASK],
} satisfies Layout<SparkEvents["onTaskStart"]>;

const SHUFFLE_READ = object<TaskMetrics["shuffleReadMetrics"]>(
  {
    "Remote Blocks Fetched": () => 0,
    "Local Blocks Fetched": () => 0,
    "Fetch Wait Time": () => 0,
    "Remote Bytes Read": () => 0,
    "Local Bytes Read": ["totalBytesRead", integer, 0],
    "Total Records Read": ["recordsRead", integer, 0],
  },
  (json, local) => ({
    totalBytesRead: local.totalBytesRead + field(json, "Remote Bytes Read", integer, 0),
  }),
);

const SHUFFLE_WRITE = object<TaskMetrics["shuffleWriteMetrics"]>({
  "Shuffle Bytes Written": ["bytesWritten", integer, 0],
  "Shuffle Write Time": () => 0,
  "Shuffle Records Written": ["recordsWritten", integer, 0],
});

const INPUT = object<TaskMetrics["inputMetrics"]>({
  "Bytes Read": ["bytesRead", integer, 0],
  "Records Read": ["recordsRead", integer, 0],
});

const OUTPUT = object<TaskMetrics["outputMetrics"]>({
  "Bytes Written": ["bytesWritten", integer, 0],
  "Records Written": ["recordsWritten", integer, 0],
});

const CALLS_FIELD = "Vonk Call Metrics";
const CALLS = object<CallMetrics>({
  Calls: ["calls", integer, 0],
  Retries: ["retries", integer, 0],
  "Failed Records": ["failedRecords", integer, 0],
  "Reused Results": ["reusedResults", integer, 0],
});

const METRICS = object<TaskMetrics>(
  {
    "Executor Deserialize Time": () => 0,
    "Executor Run Time": ["executorRunTime", integer, 0],
    "Result Size": ["resultSize", integer, 0],
    "JVM GC Time": () => 0,
    "Result Serialization Time": () => 0,
    // Spark's pages show a spill only when both its sizes are known.
    "Memory Bytes Spilled": ({ diskBytesSpilled }) => Math.round(diskBytesSpilled),
    "Disk Bytes Spilled": ["diskBytesSpilled", integer, 0],
    "Shuffle Read Metrics": ["shuffleReadMetrics", SHUFFLE_READ],
    "Shuffle Write Metrics": ["shuffleWriteMetrics", SHUFFLE_WRITE],
    "Input Metrics": ["inputMetrics", INPUT],
    "Output Metrics": ["outputMetrics", OUTPUT],
    "Updated Blocks": () => [],
    [CALLS_FIELD]: ({ callMetrics }) => callMetrics && CALLS.write(callMetrics),
  },
  (json) => (CALLS_FIELD in json ? { callMetrics: field(json, CALLS_FIELD, CALLS) } : undefined),
);

const JOB_RESULT = converted<JobResult, JsonObject>(
  anyObject,
  (result) =>
    result.kind === "JobFailed"
      ? { Result: result.kind, Exception: { Message: result.exception.message, "Stack Trace": [] } }
      : { Result: result.kind },
  (json) => {
    if (field(json, "Result", text) === "JobSucceeded") return { kind: "JobSucceeded" };
    const exception = field(json, "Exception", anyObject);
    const message = field(exception, "Message", text, "The log gives no reason.");
    return { kind: "JobFailed", exception: new Error(message) };
  },
);

const BLOCK = object<SparkEvents["onBlockUpdated"]>(
  {
    "Block Manager ID": () => BLOCK_MANAGER,
    "Block ID": ({ rddId, partitionId }) => `rdd_${rddId}_${partitionId}`,
    "Storage Level": ({ memSize, diskSize }) => {
      const [useMemory, useDisk] = [memSize > 0, diskSize > 0];
      return STORAGE_LEVEL.write({ useMemory, useDisk, deserialized: false, replication: 1 });
    },
    "Memory Size": ["memSize", integer],
    "Disk Size": ["diskSize", integer],
  },
  (json) => {
    // The ids are NaN for a block of Spark's that is no RDD's, such as a broadcast's.
    const ids = /^rdd_(\d+)_(\d+)$/.exec(field(json, "Block ID", text));
    return { rddId: Number(ids?.[1]), partitionId: Number(ids?.[2]) };
  },
);

const RERUN_REASON = object<SparkEvents["onStageResumed"]["reasons"][number]>({
  Reason: ["reason", text],
  Tasks: ["tasks", integer],
});

/** These are further fields of the application's end. Spark 4 has the first too. */
export const DRIVER_FAILURE = object<DriverFailure>({
  ExitCode: ["exitCode", integer, 0],
  "Vonk Error": ["error", optional(text)],
});

/** In the log that Spark writes on a cluster, it is an event of the bridge's class. */
export const BRIDGE_FAILURE = object<DriverFailure>({
  exitCode: ["exitCode", integer],
  error: [
    "error",
    converted<string | undefined, string>(
      text,
      (error = "") => error,
      (error) => error || undefined,
    ),
  ],
});

/** The events that a log holds. The line for `onJobEnd` is named `SparkListenerJobEnd`. */
export const LOGGED_EVENTS: { readonly [Name in keyof SparkEvents]?: Codec<SparkEvents[Name]> } = {
  onApplicationStart: object({
    "App Name": ["appName", text],
    "App ID": ["appId", text, ""],
    Timestamp: ["time", integer],
    User: userName,
  }),
  onApplicationEnd: object({ Timestamp: ["time", integer] }),
  onJobStart: object(
    {
      "Job ID": ["jobId", integer],
      "Submission Time": ["time", integer],
      "Stage Infos": ["stageInfos", list(STAGE)],
      "Stage IDs": ["stageIds", list(integer)],
      Properties: ["properties", texts],
    },
    (_, { stageInfos, properties }) => {
      // Spark names a job after its result stage, which is made last.
      const resultStage = stageInfos.toSorted((a, b) => a.stageId - b.stageId).at(-1);
      return resultStage && { properties: { "callSite.short": resultStage.name, ...properties } };
    },
  ),
  onJobEnd: object({
    "Job ID": ["jobId", integer],
    "Completion Time": ["time", integer],
    "Job Result": ["jobResult", JOB_RESULT],
  }),
  // vonk's own. Spark's History Server passes over events that it does not know.
  onStageResumed: object({
    "Stage ID": ["stageId", integer],
    "Stage Name": ["name", text],
    "Reused Tasks": ["reusedTasks", integer],
    Reasons: ["reasons", list(RERUN_REASON)],
  }),
  onStageSubmitted: object({ "Stage Info": ["stageInfo", STAGE] }),
  onStageCompleted: object({ "Stage Info": ["stageInfo", STAGE] }),
  onTaskStart: object(TASK_EVENT),
  onTaskEnd: object<SparkEvents["onTaskEnd"]>(
    {
      ...TASK_EVENT,
      "Task Type": ({ taskType }) => taskType,
      "Task End Reason": writeReason,
      "Task Metrics": ["taskMetrics", METRICS],
    },
    (json) => ({
      taskType: json["Task Type"] === "ShuffleMapTask" ? "ShuffleMapTask" : "ResultTask",
      reason: readReason(field(json, "Task End Reason", anyObject)),
    }),
  ),
  // vonk's own too. The value is text, as Spark's are, since it may be NaN.
  onAccumulatorUpdated: object({
    ID: ["id", integer],
    Name: ["name", text],
    Value: ["value", converted<number, string>(text, String, Number)],
  }),
  onExecutorAdded: object({
    Timestamp: ["time", integer],
    "Executor ID": ["executorId", text],
    "Executor Info": () => ({ Host: "localhost", "Total Cores": 1, "Log Urls": {} }),
  }),
  onExecutorRemoved: object({
    Timestamp: ["time", integer],
    "Executor ID": ["executorId", text],
    "Removed Reason": ["reason", text, ""],
  }),
  onBlockUpdated: object({ "Block Updated Info": BLOCK.write }, (json) =>
    field(json, "Block Updated Info", BLOCK),
  ),
  onUnpersistRDD: object({ "RDD ID": ["rddId", integer] }),
};

function userName(): string {
  try {
    return process.env.SPARK_USER ?? userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return "unknown";
  }
}

function writeReason({ reason, taskInfo: task }: SparkEvents["onTaskEnd"]): object {
  switch (reason.kind) {
    case "Success":
      return { Reason: reason.kind };
    case "ExceptionFailure":
      return {
        Reason: reason.kind,
        "Class Name": "Error",
        Description: reason.description,
        "Stack Trace": [],
        // Spark's UI shows only this field, so it begins with the error's message, as in Java.
        "Full Stack Trace": `${reason.description}\n${reason.stack}`,
        "Accumulator Updates": [],
      };
    case "FetchFailed":
      return {
        Reason: reason.kind,
        "Block Manager Address": BLOCK_MANAGER,
        "Shuffle ID": reason.shuffleId,
        "Map ID": -1,
        "Map Index": -1,
        "Reduce ID": task.partitionId,
        Message: reason.description,
      };
    case "ExecutorLostFailure":
      return {
        Reason: reason.kind,
        "Executor ID": task.executorId,
        "Exit Caused By App": true,
        "Loss Reason": reason.description,
      };
    case "TaskKilled":
      return { Reason: reason.kind, "Kill Reason": reason.description, "Accumulator Updates": [] };
  }
}

function readReason(json: JsonObject): TaskEndReason {
  const kind = field(json, "Reason", text);
  // Spark has a few more kinds of failure, for which the kind is the description.
  const textOf = (name: string): string => field(json, name, text, kind);
  if (kind === "Success") return { kind };
  if (kind === "ExecutorLostFailure") return { kind, description: textOf("Loss Reason") };
  if (kind === "TaskKilled") return { kind, description: textOf("Kill Reason") };
  if (kind === "FetchFailed") {
    return { kind, description: textOf("Message"), shuffleId: field(json, "Shuffle ID", integer) };
  }
  const description = textOf("Description");
  const trace = field(json, "Full Stack Trace", text, "");
  const stack = trace.startsWith(description) ? trace.slice(description.length + 1) : trace;
  return { kind: "ExceptionFailure", description, stack };
}
