import { exportsOf } from "../closure/modules.ts";
import type { Backend, BackendEnvironment } from "./backend.ts";
import { LocalBackend } from "./local/local-backend.ts";
import { parseMaster } from "./master.ts";

/** The backend that the master URL asks for. */
export function createBackend(environment: BackendEnvironment): Backend {
  const master = parseMaster(environment.settings.master);
  if (master.kind === "local") return new LocalBackend(master, environment);
  // A bundle of its own, which a local run never loads.
  const url = new URL("./spark-backend.js", import.meta.url).href;
  const { SparkBackend } = exportsOf({
    format: "module",
    url,
  }) as typeof import("./spark/spark-backend.ts");
  return new SparkBackend(environment);
}
