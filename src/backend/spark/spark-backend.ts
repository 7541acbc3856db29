import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { FileSystems, s3SettingsIn } from "../../io/fs/file-systems.ts";
import { LocalFileSystem } from "../../io/fs/local.ts";
import { Spooler } from "../../io/fs/spool.ts";
import { HadoopFileSystem } from "../../io/fs/hadoop.ts";
import type { MaterializationId, StoredSize } from "../../plan/plan.ts";
import type { Block } from "../../records/codec/format.ts";
import { SparkException } from "../../common/errors.ts";
import { AddedFiles } from "../added-files.ts";
import type { Backend, BackendEnvironment, Job, Results } from "../backend.ts";
import { driverTerminals } from "../relay-output.ts";
import { createScratch, removeNow } from "../scratch.ts";
import { Application, type Started } from "./application.ts";
import { deliver } from "./deliveries.ts";
import type { Link } from "./link.ts";
import type { JvmFailure, Message } from "./messages.ts";
import { RddGraph } from "./rdd-graph.ts";
import { shareS3Access } from "./s3-access.ts";
import { type Entry, Shipment } from "./shipment.ts";
import { type BridgeEvent, SparkJobs } from "./spark-jobs.ts";
import { keyOf, TREE, type WorkerSettings } from "./work.ts";

/** Runs jobs on an Apache Spark cluster, with Node processes beside its executors. */
export class SparkBackend implements Backend {
  readonly applicationId: string;
  private readonly scratch: string;
  private readonly link!: Link;
  private readonly jobs: SparkJobs;
  private readonly graph = new RddGraph(({ ranges: [{ file, start }] }) =>
    this.hadoop.hostsOf(file, start),
  );
  private readonly hadoop = new HadoopFileSystem((head, bodies) => this.link.call(head, bodies));
  readonly fileSystems: FileSystems;
  readonly addedFiles: AddedFiles;
  private readonly shipment = new Shipment();
  private readonly scannedScripts = new Set<string>();
  private stopSharing: (() => void) | undefined;

  constructor(private readonly environment: BackendEnvironment) {
    const { settings, bus } = environment;
    const scratch = (this.scratch = createScratch(settings.localDir));
    this.addedFiles = new AddedFiles(join(scratch, TREE.addedFiles), (copy) =>
      this.shipment.addTree(copy, join(TREE.addedFiles, basename(copy))),
    );
    const spooler = new Spooler({
      // A copy of a pipe exists only on this machine.
      onCopy: (path) => this.shipment.addTree(path),
      scratchDir: () => {
        if (!settings.ioEncryption) return scratch;
        throw new SparkException(
          "Cannot read a pipe with spark.io.encryption.enabled: its copies on this machine and on " +
            "the workers would not be encrypted. Put the input on the cluster's file system.",
        );
      },
      warn: bus.logger("SparkContext").warn,
    });
    // Starting takes seconds, and until then no context exists to clean up after Ctrl-C.
    const stopNow = (): void => this.stopNow();
    process.on("exit", stopNow);
    let started: Started;
    try {
      const application = new Application(environment, scratch, {
        onMessage: (message) => this.jobs.receive(message as Message<BridgeEvent>),
        onEnd: (error) => this.jobs.failAll(error),
      });
      this.link = application.link;
      this.jobs = new SparkJobs(environment, this.link, this.graph, scratch);
      started = application.start(this.runtime());
    } catch (error) {
      stopNow();
      throw error;
    } finally {
      process.off("exit", stopNow);
    }
    bus.add({
      onDriverFailure: ({ exitCode, error = "" }) =>
        this.link.send({ type: "driverFailure", exitCode, error }),
    });
    const { applicationId, umask, defaultScheme } = started;
    this.applicationId = applicationId;
    const hasUmask = "spark.hadoop.fs.permissions.umask-mode" in environment.properties;
    const local = new LocalFileSystem(hasUmask ? { umask } : {});
    const s3 = s3SettingsIn(environment.properties);
    this.fileSystems = new FileSystems({
      local,
      cluster: this.hadoop,
      defaultScheme,
      spooler,
      s3Settings: () => s3,
    });
  }

  /** As in Spark, it grows as executors join. */
  get defaultParallelism(): number {
    const given = this.environment.settings.defaultParallelism;
    if (given !== undefined || this.link.error) return given ?? this.jobs.slots;
    return this.link.call<{ count: number }>({ type: "parallelism" }).head.count;
  }

  publish(materialization: MaterializationId, slices: readonly (readonly Block[])[]): void {
    this.link.send(
      { type: "publish", key: keyOf(materialization), counts: slices.map((it) => it.length) },
      slices.flat(),
    );
  }

  runJob(job: Job): AsyncIterable<Results> {
    this.ship();
    this.stopSharing?.();
    this.stopSharing = shareS3Access(this.fileSystems, (head) => this.link.send(head));
    return deliver(job, this.jobs);
  }

  storedSize(cacheId: number): StoredSize {
    return this.jobs.outputs.storedSize(cacheId);
  }

  hasOutput(materialization: MaterializationId): boolean {
    return this.jobs.outputs.has(materialization);
  }

  unloadBroadcast(id: number): void {
    this.link.send({ type: "unload", key: keyOf({ kind: "broadcast", id }) });
  }

  release(materialization: MaterializationId): void {
    this.jobs.outputs.release(materialization);
    for (const key of this.graph.release(materialization)) this.link.send({ type: "release", key });
  }

  async stop(): Promise<void> {
    this.stopSharing?.();
    await this.jobs.closes.closeAll();
    await this.link.stop();
    removeNow(this.scratch);
    this.jobs.closes.owed.throwIfFailed();
  }

  stopNow(): void {
    this.stopSharing?.();
    this.link?.stopNow();
    removeNow(this.scratch);
  }

  private runtime(): Entry[] {
    const { maxRecordSize, forceSpillRecords, optimizerMinInput, shipNode } =
      this.environment.settings;
    const terminals = driverTerminals();
    const settings: WorkerSettings = {
      maxRecordSize,
      forceSpillRecords,
      optimizerMinInput,
      terminals,
    };
    const path = join(this.scratch, TREE.settings);
    writeFileSync(path, JSON.stringify(settings));
    this.shipment.addTree(path, TREE.settings);
    this.shipment.addVonk(dirname(fileURLToPath(import.meta.url)));
    if (shipNode) this.shipment.addTree(process.execPath, TREE.node);
    return this.shipment.take();
  }

  /** Sends the files that have been added, and the packages of scripts that have been loaded, since the last job. */
  private ship(): void {
    const { scripts } = this.environment;
    scripts.update();
    for (const { id, url, source } of scripts.all()) {
      if (source === undefined || this.scannedScripts.has(id)) continue;
      this.scannedScripts.add(id);
      const folder = url.startsWith("file:") ? dirname(fileURLToPath(url)) : process.cwd();
      this.shipment.addImportsOf(source, folder);
    }
    const entries = this.shipment.take();
    if (entries.length === 0) return;
    const request = { type: "ship", entries, folder: this.scratch };
    const { error, cause } = this.link.call<JvmFailure>(request).head;
    if (error !== undefined)
      throw new SparkException(`Cannot send the job's files to the cluster: ${cause}`);
  }
}
