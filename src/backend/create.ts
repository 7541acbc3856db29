import { SparkException } from "../records/errors.ts";
import type { Backend, BackendEnvironment } from "./backend.ts";
import { LocalBackend } from "./local/local-backend.ts";
import { parseMaster } from "./master.ts";

/** The backend that the master URL asks for. */
export function createBackend(environment: BackendEnvironment): Backend {
  const master = parseMaster(environment.settings.master);
  if (master.kind === "local") return new LocalBackend(master, environment);
  throw new SparkException(`Cannot run on ${environment.settings.master}: use a local master.`);
}
