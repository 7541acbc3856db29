import { createRequire } from "node:module";
import { SparkException } from "../common/errors.ts";
import type { Backend, BackendEnvironment } from "./backend.ts";
import { ExplainBackend } from "./explain/explain-backend.ts";
import { LocalBackend } from "./local/local-backend.ts";
import { type Master, parseMaster } from "./master.ts";

const require = createRequire(import.meta.url);

/** The one place that knows every backend, and chooses among them by the settings. */
export function createBackend(environment: BackendEnvironment): Backend {
  const master = parseMaster(environment.settings.master, environment.settings.maxFailures);
  if (environment.settings.explain) return new ExplainBackend(master, environment);
  if (environment.settings.resumeDir !== undefined) checkCanResume(master, environment);
  if (master.kind === "local") return new LocalBackend(master, environment);
  // A local run never loads it.
  const { SparkBackend } =
    require("./spark/spark-backend.ts") as typeof import("./spark/spark-backend.ts");
  return new SparkBackend(environment);
}

function checkCanResume(master: Master, { settings }: BackendEnvironment): void {
  const refuse = (reason: string): never => {
    throw new SparkException(`Cannot use --resume (spark.vonk.resumeDir) ${reason}`);
  };
  if (master.kind !== "local") {
    refuse(
      "on a cluster, where Spark owns the shuffle files and removes them with the application. " +
        "Use a local master, or save each costly step and start the next job from that output.",
    );
  }
  if (settings.inProcess) {
    refuse(
      "with spark.vonk.inProcess: inside the driver, vonk cannot tell which files a task reads. " +
        "Leave out one of the two.",
    );
  }
  if (settings.ioEncryption) {
    refuse(
      "with spark.io.encryption.enabled, whose key ends with the run. Leave out that setting, " +
        "and put the folder on an encrypted disk.",
    );
  }
}
