import { channel } from "node:diagnostics_channel";
import { FileSystems, s3SettingsIn } from "../../io/fs/file-systems.ts";
import { Spooler } from "../../io/fs/spool.ts";
import type { CommitProtocol } from "../../io/commit/commit-protocol.ts";
import type { StoredSize } from "../../plan/plan.ts";
import { cacheSize } from "../../scheduler/cache-size.ts";
import { filesFolder } from "../../storage/layout.ts";
import { AddedFiles } from "../added-files.ts";
import type { Backend, BackendEnvironment, Job, Results } from "../backend.ts";
import { localExecutors } from "../machine.ts";
import type { Master } from "../master.ts";
import { createScratch, removeNow } from "../scratch.ts";

const JOBS = "vonk:explained-jobs";

interface ExplainedJob extends Job {
  readonly isOptimized: boolean;
}

/** The first action of any context. */
export function nextExplainedJob(): Promise<ExplainedJob> {
  return new Promise((resolve) => channel(JOBS).subscribe((job) => resolve(job as ExplainedJob)));
}

/** Lists local input, and hands the first job to `vonk explain` in place of running it. */
export class ExplainBackend implements Backend {
  readonly applicationId = `local-${Date.now()}`;
  readonly defaultParallelism: number;
  private readonly scratch: string;
  private readonly isOptimized: boolean;
  readonly fileSystems: FileSystems;
  readonly addedFiles: AddedFiles;

  constructor(master: Master, { settings, properties, bus }: BackendEnvironment) {
    const { count } = localExecutors(master, settings.executorMemory);
    this.defaultParallelism = settings.defaultParallelism ?? count;
    this.isOptimized = settings.optimizerMinInput !== undefined;
    this.scratch = createScratch(settings.localDir);
    this.addedFiles = new AddedFiles(filesFolder(this.scratch));
    const { warn } = bus.logger("SparkContext");
    this.fileSystems = new ReadOnlyFileSystems({
      spooler: new Spooler({ scratchDir: () => this.scratch, warn }),
      s3Settings: () => s3SettingsIn(properties),
    });
  }

  async *runJob(job: Job): AsyncIterable<Results> {
    // With no samples and no counts the plan has the same stages.
    if (job.isMeasurement) return;
    channel(JOBS).publish({ ...job, isOptimized: this.isOptimized });
    yield await new Promise<never>(() => {});
  }

  storedSize(): StoredSize {
    return cacheSize(undefined);
  }

  hasOutput(): boolean {
    return false;
  }

  publish(): void {}
  unloadBroadcast(): void {}
  release(): void {}

  async stop(): Promise<void> {
    this.stopNow();
  }

  stopNow(): void {
    removeNow(this.scratch);
  }
}

/** A save touches nothing, and its target is not checked. */
class ReadOnlyFileSystems extends FileSystems {
  override commitProtocol(target: string): CommitProtocol {
    return { target, setupJob: () => "", commitJob() {}, cleanupJob() {} };
  }
}
