import { expect } from "chai";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { recordsRead } from "../../src/events/totals.ts";
import { startVonk, tempFolder, vonk } from "../support/command.ts";
import { MARKUP, runEventfulJob } from "../support/eventful-job.ts";
import { dataIn } from "../support/report-data.ts";

describe("reports and event logs of real runs", () => {
  let run: Awaited<ReturnType<typeof runEventfulJob>>;
  before(async () => (run = await runEventfulJob()));

  it("are written also when the job fails", () => {
    expect(run.status).to.equal(1);
    const { jobs, application } = dataIn(run.report);
    expect(jobs.map(({ state }) => state)).to.deep.equal(["succeeded", "succeeded", "failed"]);
    expect(jobs[1].skippedStageIds).to.have.length(1);
    expect(jobs[2].failureReason).to.include(MARKUP);
    expect(basename(run.log)).to.equal(application.appId);
  });

  it("count a range, a cache and a shuffle as what a stage read", () => {
    const read = dataIn(run.report).stages.map(({ totals }) => recordsRead(totals));
    expect(read.slice(1, 6)).to.deep.equal([4000, 0, 2000, 60_000, 62_000]);
  });

  it("hold no secret, and the report no markup of the job's", () => {
    expect(readFileSync(run.log, "utf8"))
      .to.include("spark.db.password")
      .and.not.include("hunter2");
    expect(readFileSync(run.report, "utf8")).not.to.match(/hunter2|<img/);
  });

  it("agree: vonk report makes the same report from the log", async () => {
    const result = await vonk(["report", run.log, "-o", "new/again.html"], { cwd: run.dir });
    expect(result).to.include({ status: 0, stdout: "", stderr: "" });
    const [live, replayed] = [dataIn(run.report), dataIn(run.dir, "new/again.html")];
    expect({ ...replayed, application: null }).to.deep.equal({ ...live, application: null });
    expect(replayed.application.sparkProperties).to.include(live.application.sparkProperties);
  });

  it("are finished after Ctrl-C, and a log can be read while its run goes on", async () => {
    const job = `export default (sc) => sc.parallelize([1], 1).foreach(() => {
      console.log("running");
      return new Promise((resolve) => setTimeout(resolve, 60_000));
    });`;
    const log = ["-c", "spark.eventLog.enabled=true", "-c", "spark.eventLog.dir=logs"];
    const { child, dir, printed, result } = startVonk(
      ["submit", "--report", "run.html", ...log, "job.ts"],
      { files: { "job.ts": job } },
    );
    await printed("running");
    const early = await vonk(["report", "logs", "-o", "early.html"], { cwd: dir });
    child.kill("SIGINT");
    expect((await result).status).to.equal(130);
    expect(early.stderr).to.include("warning: logs stops before the end of its run");
    expect(dataIn(dir, "early.html").stages[0].state).to.equal("active");
    expect(dataIn(dir, "run.html").application.failure).to.deep.equal({ exitCode: 130 });
    expect(dataIn(dir, "run.html").jobs[0].state).not.to.equal("succeeded");
    expect(readdirSync(join(dir, "logs")).join()).not.to.include("inprogress");
  });

  it("say what a resumed run reused, and why the rest ran", async () => {
    const job = (last: string) => ({
      "job.ts": `export default (sc) => sc.range(0, 9, 1, 3).repartition(2).map((n) => ${last}).count();`,
    });
    const log = ["-c", "spark.eventLog.enabled=true", "-c", "spark.eventLog.dir=logs"];
    const submit = ["submit", "--master", "local[1]", "--resume", "kept"];
    const { dir: cwd } = await vonk([...submit, "job.ts"], { files: job("n") });
    await vonk([...submit, ...log, "job.ts"], { cwd, files: job("-n") });
    await vonk(["report", "logs", "-o", "run.html"], { cwd });
    const [first, last] = dataIn(cwd, "run.html").stages;
    expect([first.state, first.totals.reusedTasks]).to.deep.equal(["reused", 3]);
    expect(last.resumed!.reasons).to.deep.equal([
      { reason: "a function changed in map at job.ts:1", tasks: 2 },
    ]);
  });

  it("come one for each context, also from a script that never stops them", async () => {
    const job = `import { SparkConf, SparkContext } from "vonk";
      for (const name of ["one", "two"]) new SparkContext(new SparkConf().setAppName(name));`;
    const { dir } = await vonk(["submit", "--report", "run.html", "job.ts"], {
      files: { "job.ts": job },
    });
    const names = ["run.html", "run-2.html"].map((file) => dataIn(dir, file).application.appName);
    expect(names).to.deep.equal(["one", "two"]);
  });

  it("never overwrite a file that is not HTML, and say so before the job starts", async () => {
    const files = { "job.ts": "precious", "other.ts": "console.log('ran')" };
    const [submit, report] = await Promise.all([
      vonk(["submit", "--report", "job.ts", "other.ts"], { files }),
      vonk(["report", run.log, "-o", "job.ts"], { files }),
    ]);
    for (const { status, stdout, stderr, dir } of [submit, report]) {
      expect({ status, stdout }).to.deep.equal({ status: 2, stdout: "" });
      expect(stderr).to.include("job.ts: that would overwrite a file that is not HTML");
      expect(readFileSync(join(dir, "job.ts"), "utf8")).to.equal("precious");
    }
  });

  it("are not made from a file that is no event log", async () => {
    const { status, stderr, dir } = await vonk(["report", "a.csv", "-o", "run.html"], {
      files: { "a.csv": "a,b\n" },
    });
    expect(status).to.equal(1);
    expect(stderr).to.match(/^error: a\.csv is not an event log\. [^\n]*\n$/);
    expect(existsSync(join(dir, "run.html"))).to.equal(false);
  });
});

describe("a run that fails outside a job", () => {
  const LOG = ["-c", "spark.eventLog.enabled=true", "-c", "spark.eventLog.dir=logs"];
  const submit = (job: string) =>
    vonk(["submit", "--master", "local[1]", "--report", "run.html", ...LOG, "job.ts"], {
      files: { "job.ts": job },
    });

  it("has its error and causes in the report and the log, also after it has stopped", async () => {
    const { dir } = await submit(`import { SparkContext } from "vonk";
      const sc = new SparkContext();
      await sc.range(0, 3).count().finally(() => sc.stop());
      try { JSON.parse("a private record"); } catch (cause) { throw new TypeError("no good", { cause }); }`);
    const { failure } = dataIn(dir, "run.html").application;
    expect(failure!.exitCode).to.equal(1);
    expect(failure!.error).to.match(
      /^TypeError: no good\n +at .*job\.ts:4.*\nCaused by: SyntaxError/s,
    );
    expect(failure!.error).not.to.include("private");
    await vonk(["report", "logs", "-o", "again.html"], { cwd: dir });
    expect(dataIn(dir, "again.html").application.failure).to.deep.equal(failure);
    const log = readFileSync(join(dir, "logs", readdirSync(join(dir, "logs"))[0]), "utf8");
    expect(log.match(/SparkListenerApplicationEnd/g)).to.have.length(1);
  });

  it("has a report also if it made no context, or only set a status", async () => {
    const runs = await Promise.all(
      ["throw new Error('too early')", "export default () => process.exit(3)"].map(submit),
    );
    const [early, exit] = runs.map(({ dir }) => dataIn(dir, "run.html").application.failure);
    expect(early!.error).to.include("Error: too early");
    expect(exit).to.deep.equal({ exitCode: 3 });
  });

  it("is known to a library's report, which leaves Node's handling of the error as it is", () => {
    const script = `import { SparkConf, SparkContext } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url))};
      const sc = new SparkContext(new SparkConf().setMaster("local[1]").set("spark.vonk.report", "run.html"));
      await sc.textFile("missing.txt").count();`;
    const cwd = tempFolder({ "script.mjs": script });
    const { status, stderr } = spawnSync(process.execPath, ["script.mjs"], { cwd });
    expect([status, String(stderr).includes("missing.txt")]).to.deep.equal([1, true]);
    expect(dataIn(cwd, "run.html").application.failure!.error).to.include("missing.txt");
  });
});
