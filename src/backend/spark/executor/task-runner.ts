import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Executor } from "../../../executor/executor.ts";
import { storedDescription } from "../../../executor/failure.ts";
import type { TaskHost } from "../../../executor/task.ts";
import { isPositional } from "../../../plan/order.ts";
import { SpillFile } from "../../../storage/spill-file.ts";
import type { DriverChannel } from "../../../task/driver-channel.ts";
import { useFilesDirectory } from "../../../task/spark-files.ts";
import type { TaskIdentity } from "../../../task/task-context.ts";
import { defaultMaxRecordBytes } from "../../machine.ts";
import { relayOutput } from "../../relay-output.ts";
import { shutDownExecutor } from "../../shutdown/shut-down.ts";
import { fileCipher } from "../file-cipher.ts";
import { MapDigest } from "../map-digest.ts";
import type { Message } from "../messages.ts";
import {
  fromBody,
  keyOf,
  type PartitionWork,
  type StageWork,
  type Success,
  toBody,
  TREE,
  type WorkerSettings,
} from "../work.ts";
import { GatheredInputs } from "./gathered-inputs.ts";
import { call, send, sendBlock } from "./jvm.ts";
import { Printed } from "./printed.ts";
import { openChannel } from "./task-channel.ts";
import { WorkerFileSystems } from "./worker-files.ts";

const CACHED_STAGES = 16;
/** Progress is throttled, because every task in the cluster reports to one driver. */
const PROGRESS_INTERVAL_MS = 500;

export interface Setup {
  readonly executorId: string;
  readonly node: string;
  readonly host: string;
  readonly memory: number;
  /** The folder where the driver's files are unpacked. */
  readonly root: string;
  readonly spillFolder: string;
}

export interface TaskOrder extends Omit<TaskIdentity, "properties"> {
  readonly job: number;
  /** Spark's id of the RDD. */
  readonly rdd: number;
  readonly partition: number;
  /** As JSON. */
  readonly properties: string;
  readonly inputFile: string;
  readonly extents: number[][];
  /** The keys of broadcasts to drop. */
  readonly unloaded: string[];
}

/** Computes the partitions that the JVM asks for. */
export class TaskRunner {
  readonly executor: Executor;
  private readonly files: WorkerFileSystems;
  private readonly printed = new Printed();
  private readonly stages = new Map<number, StageWork>();
  private spills = 0;
  private sentBytes = 0;

  constructor(private readonly setup: Setup) {
    const { root, memory, host } = setup;
    const settings = JSON.parse(readFileSync(join(root, TREE.settings), "utf8")) as WorkerSettings;
    const maxRecordBytes = settings.maxRecordSize ?? defaultMaxRecordBytes(memory);
    const locate = (url: string): string =>
      url.startsWith("file:")
        ? pathToFileURL(join(root, TREE.driver, fileURLToPath(url))).href
        : url;
    const { forceSpillRecords, optimizerMinInput } = settings;
    this.executor = new Executor(
      {
        memory,
        maxRecordBytes,
        isRecordLimitSet: settings.maxRecordSize !== undefined,
        forceSpillRecords,
        optimizerMinInput,
      },
      locate,
    );
    this.files = new WorkerFileSystems(root, host);
    useFilesDirectory(join(root, TREE.addedFiles));
    relayOutput(settings.terminals, (stream, chunk) => this.printed.add(stream, chunk));
  }

  /** The order has a key for its input file only if spark.io.encryption.enabled is set. */
  async run({ head: order, bodies: [work, inputKey] }: Message<TaskOrder>): Promise<void> {
    const { shared } = this.executor;
    for (const key of order.unloaded) shared.dropBroadcast(Number(key.split(" ")[1]));
    const stage = this.stageOf(order.rdd);
    const cipher = inputKey && fileCipher(inputKey);
    const inputs = new GatheredInputs(order.inputFile, order.extents, cipher);
    const reads = fromBody<PartitionWork>(work).map((read) =>
      read.kind === "compute" ? read : { ...read, bytes: inputs.read(read.location).bytes },
    );
    const task = { ...order, properties: JSON.parse(order.properties), reads, limit: stage.limit };
    const digest = new MapDigest([...stage.nodes.values()].some(isPositional));
    this.sentBytes = 0;
    this.printed.hasListener = true;
    const driver = openChannel(this.setup.executorId);
    const result = await this.executor.run(stage, task, (signal) =>
      this.hostFor(signal, driver, inputs, digest, inputKey !== undefined),
    );
    driver.close();
    this.printed.flush();
    this.printed.hasListener = false;
    inputs.close();

    if (result.kind !== "Success") {
      const note = { description: storedDescription(result), isFinal: result.isFinal };
      return send({ type: "failed", ...note }, [toBody(result)]);
    }
    const { metrics, report } = result;
    if (stage.makes.kind === "cache") metrics.resultSize = 0;
    if (stage.makes.kind === "result") {
      const total = Buffer.allocUnsafe(Float64Array.BYTES_PER_ELEMENT);
      total.writeDoubleBE(result.resultRecords);
      sendBlock(0, total);
    }
    const { job, taskId, rdd, partition } = order;
    const { executorId, node } = this.setup;
    const success: Success = {
      job,
      taskId,
      executorId,
      node,
      made: stage.makes,
      partition,
      bytes: this.sentBytes,
      rdd,
      digest: digest.value,
      metrics,
      report,
    };
    const counts = { ...metrics.inputMetrics, ...metrics.outputMetrics };
    send({ type: "succeeded", owesClose: report.owesClose, ...counts }, [toBody(success)]);
  }

  /** Finishes pending work, closes the `perExecutor` values, and tells the driver how that went. */
  async shutDown(timeout: number): Promise<void> {
    this.printed.hasListener = true;
    const shutdown = await shutDownExecutor(timeout);
    shutdown.errors.unshift(...this.executor.strayErrors);
    this.printed.flush();
    send({ type: "closed", node: this.setup.node, ...shutdown });
  }

  private stageOf(rdd: number): StageWork {
    const stage = this.stages.get(rdd) ?? fromBody<StageWork>(call({ type: "stage" }).bodies[0]);
    this.stages.delete(rdd);
    this.stages.set(rdd, stage);
    if (this.stages.size > CACHED_STAGES) this.stages.delete(this.stages.keys().next().value!);
    return stage;
  }

  private hostFor(
    signal: AbortSignal,
    driver: DriverChannel,
    inputs: GatheredInputs,
    digest: MapDigest,
    encrypts: boolean,
  ): TaskHost<number> {
    let progressAt = performance.now();
    // The signal keeps code that outlives its task from sending messages during the next task.
    const append = (reducer: number, block: Uint8Array): undefined => {
      signal.throwIfAborted();
      this.sentBytes += block.length;
      sendBlock(reducer, block);
    };
    return {
      files: this.files,
      driver,
      read: (input) => inputs.read(input),
      readBroadcast: (id) =>
        call({ type: "broadcast", key: keyOf({ kind: "broadcast", id }) }).bodies[0],
      createShuffleOutput: () => ({
        append(reducer, block) {
          digest.addBlock(reducer, block);
          append(reducer, block);
        },
        noteKey: digest.addKey,
        finish() {},
      }),
      createCacheOutput() {
        throw new Error("On a cluster a cache is an RDD of its own, and no task stores its input.");
      },
      createSpill: (onWritten) =>
        new SpillFile(
          join(this.setup.spillFolder, String(this.spills++)),
          onWritten,
          encrypts ? fileCipher() : undefined,
        ),
      sendResult: (block) => append(0, block),
      reportProgress: (fraction, metrics) => {
        if (signal.aborted || performance.now() - progressAt < PROGRESS_INTERVAL_MS) return;
        progressAt = performance.now();
        this.printed.flush();
        send({ type: "progress", fraction, metrics });
      },
      warnOnce: (key, message) => signal.aborted || send({ type: "warning", key, message }),
    };
  }
}
