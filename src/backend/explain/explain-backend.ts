import type { BackendEnvironment, Committer, Job, Results } from "../backend.ts";
import { LocalBackend } from "../local/local-backend.ts";
import { parseMaster } from "../master.ts";
import { stageText } from "./stage-text.ts";

/** Lists input as a local run does, but hands over the text of the first job instead of running it. */
export class ExplainBackend extends LocalBackend {
  constructor(
    environment: BackendEnvironment,
    private readonly explained: (text: string) => void,
  ) {
    const master = parseMaster(environment.settings.master);
    super(master.kind === "local" ? master : { kind: "local", maxFailures: 1 }, environment);
  }

  override committer(...args: Parameters<LocalBackend["committer"]>): Committer {
    const [, target, format, options] = args;
    return {
      begin: () => ({ format, options, target, staging: "" }),
      commit: async () => {},
      abort() {},
    };
  }

  override async *runJob(job: Job): AsyncIterable<Results> {
    // With no samples and no counts the plan has the same stages.
    if (job.isMeasurement) return;
    this.explained(`${job.lineage()}\n\n${stageText(job)}`);
    yield await new Promise<never>(() => {});
  }
}
