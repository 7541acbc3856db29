import type { Backend } from "../../backend/backend.ts";
import { createBackend } from "../../backend/create.ts";
import { parseMaster } from "../../backend/master.ts";
import { closeValues } from "../../backend/shutdown/shut-down.ts";
import { attachConsole, type AttachedConsole } from "../../console/attach.ts";
import { ListenerBus } from "../../events/listener-bus.ts";
import { attachEventLog } from "../../events/log/writer.ts";
import { redactError } from "../../events/redacted-errors.ts";
import { redactAll } from "../../events/redaction.ts";
import type { Input } from "../../io/input.ts";
import { filtersIn } from "../../optimizer/folder-filters.ts";
import { Materializations } from "../../plan/materializations.ts";
import type { MaterializationId } from "../../plan/plan.ts";
import { Planner } from "../../plan/planner.ts";
import { SparkException } from "../../common/errors.ts";
import { useFilesDirectory } from "../../task/spark-files.ts";
import type { SparkConf } from "../conf.ts";
import { readSettings, type Settings } from "../settings.ts";
import { VERSION } from "../version.ts";
import { Accumulators } from "./accumulators.ts";
import type { PassesByInput } from "./bad-records.ts";
import { Functions } from "./functions.ts";
import { JobControl } from "./job-control.ts";
import { JoinKeys } from "./join-keys.ts";
import { SideOutputs } from "./side-outputs.ts";

/** The internal state and services of one SparkContext. */
export class Engine {
  readonly bus = new ListenerBus();
  readonly log = this.bus.logger("SparkContext");
  readonly functions = new Functions(this.log.warn, () => this.settings.inProcess);
  readonly materializations = new Materializations({
    storedSize: (cacheId) => this.backend.storedSize(cacheId),
    hasOutput: (materialization) => this.backend.hasOutput(materialization),
    release: (materialization) => this.release(materialization),
    unpersisted: (rddId) => this.isStopped || this.bus.post("onUnpersistRDD", { rddId }),
  });
  readonly planner = new Planner(this.functions, this.materializations, (roots) => {
    const isOn = this.settings.optimizer;
    return filtersIn(isOn ? this.functions.snapshot(roots) : undefined, this.log.warn);
  });
  readonly control = new JobControl();
  readonly badRecords: PassesByInput = new WeakMap();
  readonly joinKeys = new JoinKeys(this.log.warn);
  readonly accumulators = new Accumulators(this.functions.classes, this.bus);
  readonly startTime = Date.now();
  readonly settings: Settings;
  readonly console: AttachedConsole;
  readonly backend: Backend;
  readonly sideOutputs: SideOutputs;
  /** Run when the context ends, to remove checkpoints and half-written output, among others. */
  readonly cleanUps = new Set<() => void>();
  /** The actions whose promises are pending. */
  readonly unsettled = new Set<{ readonly site: string }>();
  /** The CSV headers that have numbers as names, since objects do not keep such keys in order. */
  readonly columnOrders: (readonly string[])[] = [];
  /** The inputs of the latest actions that brought records to the driver. */
  collectedInputs: readonly Input[] = [];
  isStopped = false;
  checkpointDir: string | undefined;
  private hasEnded = false;
  private readonly nextIds = { call: 0, rdd: 0, published: 0, broadcast: 0 };

  constructor(conf: SparkConf) {
    const { bus } = this;
    const settings = (this.settings = readSettings(conf));
    const properties = Object.fromEntries(conf.getAll());
    bus.secrets.add(properties);
    this.console = attachConsole(bus, settings);
    let backend: Backend | undefined;
    try {
      const { classes, scripts } = this.functions;
      this.backend = backend = createBackend({
        settings,
        version: VERSION,
        properties,
        bus,
        classes,
        scripts,
      });
      this.console.attachReport();
      // On a cluster, Spark writes its own.
      if (settings.eventLogEnabled && parseMaster(settings.master).kind === "local") {
        attachEventLog(bus, settings.eventLogDir, this.backend.applicationId);
      }
    } catch (error) {
      backend?.stopNow();
      this.console.close();
      throw error;
    }
    if (!["off", "error"].includes(settings.logLevel))
      this.resume?.printWith((line) => this.console.print("Resume", line));
    this.sideOutputs = new SideOutputs(this.backend.fileSystems, this.cleanUps);
    this.cleanUps.add(useFilesDirectory(this.backend.addedFiles.directory));
    bus.add({ onJobStart: ({ jobId, properties }) => this.control.jobStarted(jobId, properties) });
    for (const warning of settings.warnings) bus.logger("SparkConf").warn(warning);
    bus.post("onApplicationStart", {
      appName: settings.appName,
      appId: this.backend.applicationId,
      time: this.startTime,
      sparkProperties: redactAll({ "spark.master": settings.master, ...properties }, bus.secrets),
    });
  }

  /** Set with `--resume`. */
  get resume(): Backend["resume"] {
    return this.backend.resume;
  }

  get hasRdds(): boolean {
    return this.nextIds.rdd > 0;
  }

  newId(kind: keyof Engine["nextIds"]): number {
    return this.nextIds[kind]++;
  }

  release(materialization: MaterializationId): void {
    if (materialization.kind === "shuffle") this.joinKeys.forget(materialization.id);
    if (!this.isStopped) this.backend.release(materialization);
  }

  /** It also closes the `perExecutor` values that the driver itself has used. */
  async stop(): Promise<void> {
    this.refuseWork();
    try {
      await this.backend.stop();
      const { errors } = await closeValues(this.settings.closeTimeout);
      if (errors.length > 0) throw new SparkException(errors.join("\n"));
    } catch (error) {
      if (error instanceof SparkException) redactError(error, this.bus.secrets.redactor());
      throw error;
    } finally {
      this.end();
    }
  }

  stopNow(): void {
    this.refuseWork();
    this.backend.stopNow();
    this.end();
  }

  private refuseWork(): void {
    this.isStopped = true;
    this.control.cancel("the SparkContext was shut down");
  }

  private end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const cleanUp of this.cleanUps) {
      try {
        cleanUp();
      } catch {
        // The folder is the user's, who may have locked it since.
      }
    }
    this.bus.post("onApplicationEnd", { time: this.bus.now() });
    this.console.close();
  }
}
