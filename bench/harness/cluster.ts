import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { SPARK_ENV } from "./contenders.ts";
import { SPARK_HOME } from "./installed.ts";

const START_LIMIT_MS = 120_000;

export interface Cluster {
  readonly url: string;
  stop(): Promise<void>;
}

/** A standalone master and two workers of one core each, on free ports of the loopback address. */
export async function startCluster(root: string): Promise<Cluster> {
  const folder = mkdtempSync(join(root, "cluster-"));
  const daemons: ChildProcess[] = [];
  const signal = (): void => daemons.forEach((daemon) => daemon.kill());
  process.on("exit", signal);

  const stop = async (): Promise<void> => {
    process.off("exit", signal);
    const running = daemons.filter((daemon) => daemon.exitCode === null && !daemon.signalCode);
    signal();
    await Promise.all(running.map((daemon) => once(daemon, "exit")));
    rmSync(folder, { recursive: true, force: true });
  };

  const start = (name: string, args: string[], ready: RegExp): Promise<string> => {
    const address = ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0"];
    const daemon = spawn(
      join(SPARK_HOME, "bin", "spark-class"),
      [`org.apache.spark.deploy.${name}`, ...address, ...args],
      {
        env: {
          ...process.env,
          ...SPARK_ENV,
          SPARK_MASTER_OPTS: "-Dspark.master.rest.enabled=false",
        },
        stdio: ["ignore", "ignore", "pipe"],
      },
    );
    daemons.push(daemon);
    return new Promise((resolve, reject) => {
      let lastLine = "";
      const fail = (): void => reject(new Error(`Spark's ${name} did not start: ${lastLine}`));
      createInterface({ input: daemon.stderr }).on("line", (line) => {
        const match = ready.exec((lastLine = line));
        if (match) resolve(match[1]);
      });
      daemon.on("error", reject).on("close", fail);
      setTimeout(fail, START_LIMIT_MS).unref();
    });
  };

  try {
    const url = await start("master.Master", [], /Starting Spark master at (\S+)/);
    const worker = (name: string): Promise<string> =>
      start(
        "worker.Worker",
        ["-c", "1", "-m", "4g", "-d", join(folder, name), url],
        /registered with master (\S+)/,
      );
    await Promise.all([worker("first"), worker("second")]);
    return { url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
