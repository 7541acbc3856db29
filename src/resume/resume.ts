/** One context's use of a resume folder, from locking it to pruning it. See docs/architecture.md. */
import { unlinkSync, writeFileSync } from "node:fs";
import type { ScriptIndex } from "../closure/analysis/script-index.ts";
import type { Code } from "../closure/format/code.ts";
import type { ListenerBus } from "../events/listener-bus.ts";
import { orElse } from "../io/fs/errors.ts";
import type { Plan } from "../plan/plan.ts";
import type { RecordClasses } from "../records/classes.ts";
import { decodeRecords } from "../records/codec/blocks.ts";
import type { ActiveJob } from "../scheduler/job.ts";
import { Batches } from "./batches.ts";
import { CodeFingerprints, type FingerprintOptions } from "./code-fingerprints.ts";
import { digestOf } from "./digest.ts";
import { Entries } from "./entries.ts";
import { Finder } from "./finder.ts";
import { ResumeFolder } from "./folder.ts";
import { JournalNames } from "./journal/plan.ts";
import { Keeper } from "./keeper.ts";
import { LastingCode } from "./lasting-code.ts";
import { Layouts } from "./layouts.ts";
import { ResumeMessages } from "./messages.ts";
import { ADDED } from "./observations.ts";
import { Origins } from "./origins.ts";
import { Packages } from "./packages.ts";
import { finishedMark } from "./paths.ts";
import { pruneAtExit } from "./prune-at-exit.ts";
import { Places } from "./places.ts";
import { PlanFingerprints } from "./plan-fingerprints.ts";
import { type EndedJob, Pruning } from "./pruning.ts";
import { Saves } from "./saves.ts";
import type { ResumeHost, Services } from "./services.ts";
import { Units } from "./units.ts";

export { ResumeFolder };

export interface ResumeEnvironment {
  readonly settings: {
    readonly appName: string;
    readonly executorEnv: Readonly<Record<string, string>>;
    readonly maxRecordSize: number | undefined;
  };
  readonly version: string;
  readonly bus: ListenerBus;
  readonly classes: RecordClasses;
  readonly scripts: ScriptIndex;
}

export class Resume {
  readonly finder: Finder;
  readonly keeper: Keeper;
  readonly saves: Saves;
  readonly salt: string;
  readonly journals: JournalNames;
  private readonly entries: Entries;
  private readonly layouts: Layouts;
  private readonly batches: Batches;
  private readonly pruning: Pruning;
  private seeds = 0;
  private hasFailedJob = false;
  private isClosed = false;

  constructor(
    private readonly folder: ResumeFolder,
    private readonly environment: ResumeEnvironment,
    host: ResumeHost,
  ) {
    const { settings, version, bus, classes, scripts } = environment;
    const salt = (this.salt = folder.salt);
    orElse(undefined, () => unlinkSync(finishedMark(folder.path)));
    const codeOptions: FingerprintOptions = {
      salt,
      scripts,
      // The driver may have found an added file for a task, whose read of it is traced.
      spell: (text) => text.replaceAll(host.addedFiles, ADDED),
      broadcast(id) {
        const blocks = host.publishedBlocks({ kind: "broadcast", id }, 0);
        return blocks && decodeRecords<Code>(blocks, classes)[0];
      },
    };
    const packages = new Packages();
    const lasting = new LastingCode(codeOptions, bus.secrets, settings.executorEnv);
    this.journals = new JournalNames(folder.journals, lasting, packages);
    const surroundings = {
      salt,
      version,
      maxRecordSize: settings.maxRecordSize,
      variables: { ...process.env, ...settings.executorEnv },
    };
    const prints = new PlanFingerprints(new CodeFingerprints(codeOptions), packages, surroundings);
    const places = new Places(salt, settings.appName, (stage) => !!host.limitOf(stage));
    const entries = (this.entries = new Entries(folder));
    const pruning = (this.pruning = new Pruning(places, (node) => host.caches.isComplete(node)));
    const origins = new Origins(host, entries, salt);
    const units = new Units(prints, salt, {
      originOf: (read) => origins.of(read),
      isCached: (node) => host.caches.wants(node),
      limitOf: host.limitOf,
    });
    function tryWrite(write: () => void): boolean {
      try {
        write();
        return true;
      } catch (error) {
        const what = `Cannot keep finished work in ${folder.path}, so the next run will repeat it`;
        host.warnOnce(`${what}: ${(error as Error).message}`, what);
        return false;
      }
    }
    const shared = { host, folder, entries, prints, units, origins, places, pruning };
    const services: Services = { ...shared, unread: [], classes, bus, tryWrite };
    this.finder = new Finder(services);
    this.keeper = new Keeper(services, this.finder);
    this.layouts = new Layouts(services);
    const lastingPrints = new PlanFingerprints(lasting.prints, packages, surroundings);
    this.batches = new Batches(services, lasting, lastingPrints);
    this.saves = new Saves(services, this.batches, settings.appName);
  }

  printWith(print: (line: string) => void): void {
    this.environment.bus.add(new ResumeMessages(this.folder.path, this.entries.wasEmpty, print));
  }

  /** The plan to run in place of a job's own. See `Layouts` for `isWhole`. */
  arrange(plan: Plan, isWhole: boolean): Plan {
    this.batches.noteCheckpoints(plan);
    return this.layouts.arrange(plan, isWhole);
  }

  /** A random seed, which is the same in each run with this folder. */
  nextSeed(): number {
    return parseInt(digestOf(this.salt, "seed", this.seeds++).slice(0, 13), 16);
  }

  jobEnded(active: ActiveJob, job: EndedJob, outcome: "finished" | "abandoned" | "failed"): void {
    this.hasFailedJob ||= outcome === "failed";
    this.pruning.jobEnded(active, job, outcome === "finished");
  }

  /** Unlocks the folder. `isOrderly` if the executors have stopped without an error. */
  close(isOrderly: boolean): void {
    if (this.isClosed) return;
    this.isClosed = true;
    const { entries, pruning, folder } = this;
    const seemsSuccessful = isOrderly && !process.exitCode;
    if (seemsSuccessful && !this.hasFailedJob) {
      orElse(undefined, () => entries.prune(entries.unused(pruning.isRedone)));
      orElse(undefined, () => writeFileSync(finishedMark(folder.path), "", { mode: 0o600 }));
    }
    folder.unlock();
    pruneAtExit(folder, entries, seemsSuccessful ? pruning.isCovered : () => false);
  }
}
