import { expect } from "chai";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { cases, checkOutcome, submitCases } from "../../test/closure-cases/cases.ts";
import { startVonk, tempFolder, vonk } from "../../test/support/command.ts";
import { dataIn } from "../../test/support/report-data.ts";
import { descendantsOf, isAlive, SETTINGS, sharedCluster, until } from "./standalone.ts";

const SPIN = `
  export default (sc) => sc.range(0, 2, 1, 2).foreach(() => {
    console.log("spinning");
    for (;;);
  });`;

describe("the command on a standalone cluster", () => {
  let cluster;
  before(async () => (cluster = await sharedCluster()));

  const processesOf = ({ child }) =>
    new Map([child, ...cluster.workers].flatMap(({ pid }) => [...descendantsOf(pid)]));

  describe("sends every kind of function", () => {
    let outcomes;
    before(async () => (outcomes = await submitCases(cluster.options())));
    for (const each of cases) it(each.name, () => checkOutcome(each, outcomes));
  });

  describe("a word count of piped text", () => {
    const job = `
      import { readFileSync, writeFileSync } from "node:fs";
      import { defineJob, perExecutor, SparkFiles } from "vonk";
      const closed = process.cwd() + "/closed";
      const stopwords = perExecutor(
        () => readFileSync(SparkFiles.get("stop.txt"), "utf8"),
        () => new Promise((done) => setTimeout(done, 1500)).then(() => writeFileSync(closed, "")),
      );
      export default defineJob((sc) =>
        sc.textFile("-")
          .flatMap((line) => line.split(" "))
          .filter((word) => word !== stopwords() || void console.error("Left out " + word))
          .map((word) => [word, 1])
          .reduceByKey((a, b) => a + b));`;
    let result, wasClosed;
    const read = (...path) => readFileSync(join(result.dir, ...path), "utf8");

    before(async () => {
      const logs = tempFolder();
      const options = cluster.options({
        "spark.vonk.node": "/no/node/here",
        "spark.vonk.shipNode": true,
        "spark.eventLog.enabled": true,
        "spark.eventLog.dir": logs,
        "spark.eventLog.compress": false,
        "spark.eventLog.rolling.enabled": false,
      });
      const args = ["--files", "stop.txt", "--report", "run.html", "--log-level", "info"];
      result = await vonk(["submit", ...options, ...args, "job.ts"], {
        files: { "job.ts": job, "stop.txt": "or" },
        input: "to be or\nnot to be\n",
      });
      wasClosed = existsSync(join(result.dir, "closed"));
      expect(result.status, result.stderr).to.equal(0);
      symlinkSync(
        join(
          logs,
          readdirSync(logs).find((it) => it.startsWith("app-")),
        ),
        join(result.dir, "events"),
      );
    });

    it("prints only the counts, with the driver's own Node and a file that was added", () => {
      expect(result.stdout.trim().split("\n")).to.have.members(["to,2", "be,2", "not,1"]);
    });

    it("shows what tasks print, and the scheduler's story", () => {
      expect(result.stderr).to.include("Left out or\n");
      expect(result.stderr).to.match(
        /INFO DAGScheduler: ShuffleMapStage 0 \(map at job.ts:13\) finished/,
      );
    });

    it("writes the report", () => {
      expect(read("run.html")).to.include("reduceByKey at job.ts:14");
    });

    it("gives Spark, for its own UI, the job's call sites and operators", () => {
      expect(read("events")).to.include('"Stage Name":"map at job.ts:13"');
      expect(read("events")).to.include("textFile, flatMap, filter, map");
    });

    it("has closed perExecutor values by the time that it ends", () => {
      expect(wasClosed).to.equal(true);
    });
  });

  it("tells how a run failed in its report, and in one from Spark's event log", async () => {
    const job = `export default async (sc) => {
      const pairs = sc.range(0, 4, 1, 1).map((n) => [n, n]).cache();
      await pairs.count();
      const slow = pairs.mapAsync(() => new Promise((end) => setTimeout(end, 60_000)));
      const bad = pairs.map(() => { throw new Error("a bad row"); });
      await bad.join(slow).count().catch((cause) => { throw new Error("gave up", { cause }); });
    }`;
    const logs = tempFolder();
    const options = cluster.options({
      "spark.task.maxFailures": 1,
      "spark.eventLog.enabled": true,
      "spark.eventLog.dir": logs,
      "spark.eventLog.compress": false,
      "spark.ui.port": 0,
    });
    const { dir, stderr } = await vonk(
      ["submit", ...options, "--ui", "--report", "run.html", "job.ts"],
      {
        files: { "job.ts": job },
      },
    );
    expect(stderr).to.include("The UI is at http://127.0.0.1:");
    await vonk(["report", logs, "-o", "again.html"], { cwd: dir });
    for (const { application, stages } of [dataIn(dir, "run.html"), dataIn(dir, "again.html")]) {
      expect(application.failure?.error).to.match(/^Error: gave up.*Caused by: .*a bad row/s);
      const states = stages.map(({ state }) => state);
      expect(states).to.have.members(["complete", "failed", "cancelled", "unreached"]);
    }
    expect(dataIn(dir, "run.html").storage).to.have.length(1);
  });

  it("keeps secrets off command lines and out of the log, and ends all it started on Ctrl-C", async () => {
    const scratch = tempFolder();
    const options = cluster.options({
      "spark.local.dir": scratch,
      "spark.hadoop.fs.s3a.secret.key": "hunter2",
    });
    const run = startVonk(["submit", ...options, "--log-level", "debug", "job.ts"], {
      files: { "job.ts": SPIN },
    });
    await run.printed("spinning");
    const processes = processesOf(run);
    run.child.kill("SIGINT");
    const { status, stderr } = await run.result;
    expect(status).to.equal(130);
    const commands = [...processes.values()].join("\n");
    expect(commands).to.include("vonk.Bridge").and.include("executor.mjs");
    expect(commands + stderr).not.to.match(/hunter2|[\da-f]{64}/);
    expect(readdirSync(scratch)).to.eql([]);
    await until(() => ![...processes.keys()].some(isAlive));
  });

  it("leaves nothing running when the driver is killed", async () => {
    const run = startVonk(
      [
        "submit",
        ...cluster.options({ "spark.cores.max": 1, "spark.local.dir": tempFolder() }),
        "job.ts",
      ],
      { files: { "job.ts": SPIN } },
    );
    await run.printed("spinning");
    const processes = processesOf(run);
    const commands = [...processes.values()].join("\n");
    for (const program of ["vonk.Bridge", "CoarseGrainedExecutorBackend", "executor.mjs"]) {
      expect(commands).to.include(program);
    }
    run.child.kill("SIGKILL");
    const survivors = () => [...processes].filter(([pid]) => isAlive(pid));
    const deadline = Date.now() + 45_000;
    await until(() => survivors().length === 0 || Date.now() > deadline);
    expect(survivors()).to.eql([]);
  });

  it("fails the job when spark-submit dies", async () => {
    const run = startVonk(
      [
        "submit",
        ...cluster.options({ "spark.cores.max": 1, "spark.local.dir": tempFolder() }),
        "job.ts",
      ],
      { files: { "job.ts": SPIN } },
    );
    await run.printed("spinning");
    const processes = processesOf(run);
    process.kill(
      [...processes].find(([, command]) => command.includes("vonk.Bridge"))[0],
      "SIGKILL",
    );
    const { status, stderr } = await run.result;
    expect(status).to.equal(1);
    expect(stderr).to.include("The Spark application is over: spark-submit was ended by SIGKILL");
    await until(() => ![...processes.keys()].some(isAlive));
  });

  it("says what to do when a worker has no Node", async () => {
    const options = cluster.options({ "spark.vonk.node": "no-such-node", "spark.cores.max": 1 });
    const { status, stderr } = await vonk(["eval", ...options, "sc.range(0, 1).count()"]);
    expect(status).to.equal(1);
    expect(stderr).to.match(/error: .*The worker \S+ has no Node\.js.*spark\.vonk\.node/);
  });

  it("says why it waits when no worker has room", async () => {
    const options = [...cluster.options(), "--executor-memory", "500g"];
    const run = startVonk(["eval", ...options, "sc.range(0, 1).count()"]);
    await run.printed("has given it no executor");
    run.child.kill("SIGINT");
    expect((await run.result).stderr).to.include("--executor-memory");
  });

  it("passes on Spark's reason for refusing a setting", async () => {
    const options = cluster.options({ "spark.task.cpus": "many" });
    const { status, stderr } = await vonk(["eval", ...options, "sc.range(0, 1).count()"]);
    expect(status).to.equal(1);
    expect(stderr).to.match(/Spark could not start on .*spark\.task\.cpus/s);
  });
});

describe("the shell on a local-cluster master", () => {
  it("finds Spark on the PATH, and runs functions and packages from the prompt", async () => {
    const settings = Object.entries(SETTINGS).flatMap((pair) => ["--conf", pair.join("=")]);
    const input = [
      'import { shout } from "loud";',
      'const words = sc.parallelize(["a", "b"]).map(shout).cache();',
      "(await words.collect()).join()",
    ];
    const { status, stdout, stderr } = await vonk(
      ["shell", "--master", "local-cluster[1,1,1024]", ...settings],
      {
        files: {
          "node_modules/loud/package.json": '{ "type": "module", "main": "index.js" }',
          "node_modules/loud/index.js": "export const shout = (text) => text.toUpperCase();",
        },
        env: { SPARK_HOME: "", PATH: `${process.env.SPARK_HOME}/bin:${process.env.PATH}` },
        input: `${input.join("\n")}\n`,
      },
    );
    expect(status, stderr).to.equal(0);
    expect(stdout).to.include("A,B");
  });
});
