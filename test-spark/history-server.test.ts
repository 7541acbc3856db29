import { expect } from "chai";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runEventfulJob } from "../test/support/eventful-job.ts";

describe("Spark's History Server, given vonk's event log", () => {
  let server: ChildProcess;
  let output = "";
  let origin: string;
  let appId: string;

  async function get(path: string) {
    const response = await fetch(origin + path);
    expect(
      response.status,
      `${path}\n${output.match(/^.*(ERROR|Exception|Caused by).*/gm)}`,
    ).to.equal(200);
    return response;
  }
  const api = async (path: string): Promise<any> =>
    (await get(`/api/v1/applications/${appId}${path}`)).json();

  async function until<T>(check: () => T | Promise<T>): Promise<NonNullable<T>> {
    for (;;) {
      const value = await check();
      if (value) return value;
      if (server.exitCode !== null || server.killed) throw new Error(`It ended:\n${output}`);
      await sleep(100);
    }
  }

  before(async () => {
    const { SPARK_HOME } = process.env;
    if (!SPARK_HOME) throw new Error("These tests need Apache Spark. Set SPARK_HOME.");
    const { logs, log } = await runEventfulJob();
    appId = basename(log);
    server = spawn(
      join(SPARK_HOME, "bin", "spark-class"),
      ["org.apache.spark.deploy.history.HistoryServer"],
      {
        env: {
          ...process.env,
          SPARK_LOCAL_IP: "127.0.0.1",
          SPARK_HISTORY_OPTS: `-Dspark.history.fs.logDirectory=${logs} -Dspark.history.ui.port=0`,
        },
      },
    );
    for (const stream of [server.stdout!, server.stderr!]) {
      stream.on("data", (text) => (output += text));
    }
    const [, port] = await until(() => /HistoryServerUI' on port (\d+)/.exec(output));
    origin = `http://127.0.0.1:${port}`;
    await until(async () =>
      (await (await fetch(`${origin}/api/v1/applications`)).text()).includes(appId),
    );
  });

  after(async () => {
    if (server?.kill()) await once(server, "exit");
  });

  it("lists the run as complete, with its jobs", async () => {
    const { name, attempts } = await api("");
    expect([name, attempts[0].completed]).to.deep.equal(["job.ts", true]);
    const jobs = (await api("/jobs")).reverse();
    expect(jobs.map((job: any) => [job.name, job.status, job.numSkippedStages])).to.deep.equal([
      ["count at job.ts:14", "SUCCEEDED", 0],
      ["count at job.ts:16", "SUCCEEDED", 1],
      ["foreach at job.ts:17", "FAILED", 0],
    ]);
  });

  it("knows the complete, skipped and failed stages, and their sizes", async () => {
    const stages = (await api("/stages")).sort((a: any, b: any) => a.stageId - b.stageId);
    expect(stages.map((stage: any) => stage.status).join(" ")).to.equal(
      "COMPLETE COMPLETE SKIPPED COMPLETE COMPLETE COMPLETE FAILED",
    );
    expect(stages[0]).to.include({ numCompleteTasks: 4, numFailedTasks: 1 });
    expect(stages[1].diskBytesSpilled).to.be.above(0);
    expect(stages[5].shuffleReadRecords).to.equal(62_000);
    expect(JSON.stringify(await api("/stages/0/0/taskList"))).to.include("a passing fault");
  });

  it("knows the executors and the settings, but no secret", async () => {
    const executors = await api("/allexecutors");
    expect(executors.reduce((sum: number, e: any) => sum + e.completedTasks, 0)).to.equal(13);
    const settings = Object.fromEntries((await api("/environment")).sparkProperties);
    expect(settings).to.include({ "spark.db.password": "*********(redacted)" });
  });

  it("draws its pages and the DAG, and finds no fault in any line", async () => {
    const page = async (path: string) => (await get(`/history/${appId}/${path}`)).text();
    for (const path of ["jobs/", "stages/", "stages/stage/?id=0&attempt=0", "storage/"]) {
      await page(path);
    }
    expect(await page("jobs/job/?id=1"))
      .to.include("dag-viz")
      .and.include("reduceByKey");
    expect(output).not.to.match(/ERROR|Exception|Malformed/);
  });
});
