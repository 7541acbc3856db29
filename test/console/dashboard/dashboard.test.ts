import { expect } from "chai";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { VONK, vonk, writeFiles } from "../../support/command.ts";
import { Terminal } from "../../support/terminal.ts";

/** Its second stage waits for the test to make a file, first `talk` and then `finish`. */
const WAITING_JOB = `import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineJob, TaskContext } from "vonk";

const until = async (file: string) => {
  while (!existsSync(file)) await sleep(10);
};

export default defineJob(async (sc) => {
  console.log("before the job");
  until("talk").then(() => process.stdout.write("from the driver\\n"));
  const pairs = sc.parallelize([1, 2, 3, 4], 2).map((n) => {
    if (n === 1 && TaskContext.get()!.attemptNumber() === 0) throw new Error("a passing fault");
    return [n % 2, n];
  });
  return pairs.reduceByKey((a, b) => a + b, 1).mapAsync(async (pair) => {
    await until("talk");
    console.log("from a task");
    await until("finish");
    return pair;
  }).collect();
});
`;

const SUBMIT = ["submit", "--progress", "dashboard", "--log-level", "error"];

describe("--progress dashboard", () => {
  let terminal: Terminal | undefined;
  afterEach(() => terminal?.close());

  function startWaitingJob(options = {}) {
    const args = [...SUBMIT, "--master", "local[2,2]", "job.ts"];
    return (terminal = new Terminal(args, { files: { "job.ts": WAITING_JOB }, ...options }));
  }

  it("follows a job, makes way for its output, survives resizing and leaves a summary", async () => {
    const terminal = startWaitingJob({ columns: 110 });
    await terminal.shows(/● Stage 1 collect job\.ts:\d+ +─+ +0\/1 .*└─✓ Stage 0 .*━ +2\/2/s);
    await terminal.shows(/Executor \d +stage 1, task 0/);
    await terminal.shows(/shuffled [1-9]\d* B · no spill · 1 retry.*a passing fault/s);

    writeFiles(terminal.dir, { talk: "" });
    await terminal.shows(/from a task\n.*from a task\n.*● Stage 1/s);
    await terminal.shows(/from the driver\n.*● Stage 1/s);
    terminal.resize(44);
    await terminal.shows(/\d rec\/s · /);
    expect(terminal.screen.match(/Job 0/g)).to.have.length(1);
    terminal.resize(80);
    await terminal.shows(/rec\/s +bytes\/s/);

    writeFiles(terminal.dir, { finish: "" });
    expect(await terminal.exited).to.equal(0);
    const [output, summary] = terminal.screen.split("\n\n");
    expect(output.split("\n").sort()).to.deep.equal([
      ...["0,6", "1,4", "before the job"],
      ...["from a task", "from a task", "from the driver"],
    ]);
    expect(summary).to.match(
      /^ ✓ Job 0 .*\n ✓ Stage 1 .*\n └─✓ Stage 0 .*\n 1 job done .* 1 retry$/,
    );
  });

  it("leaves a summary after Ctrl-C, without colour under NO_COLOR", async () => {
    const terminal = startWaitingJob({ env: { NO_COLOR: "1" } });
    await terminal.shows(/● Stage 1/);
    terminal.type("\x03");
    expect(await terminal.exited).to.equal(130);
    expect(terminal.screen.match(/Job 0/g)).to.have.length(1);
    expect(terminal.screen)
      .to.match(/1 job stopped/)
      .and.not.include("Executor");
    expect(terminal.raw).not.to.match(/\[\d+m/);
  });

  it("shows in the shell only while a job runs, also when it is resized then", async () => {
    terminal = new Terminal(["shell", "--progress", "dashboard", "--master", "local"]);
    await terminal.shows(/vonk>/);
    terminal.type("sc.range(0, 1).foreach(() => new Promise((r) => setTimeout(r, 60_000)))\r");
    await terminal.shows(/● Stage 0/);
    terminal.resize(60);
    await terminal.shows(/\d rec\/s · /);
    terminal.type("\x03");
    await terminal.shows(/cancelled\nvonk>$/);
    expect(terminal.screen.match(/vonk>/g)).to.have.length(2);
    expect(terminal.screen).not.to.include("Stage");
  });

  it("sums up a plain script's context, also one that stops before ink has loaded", async () => {
    const script = `import { SparkConf, SparkContext } from "vonk";
      const conf = new SparkConf().set("spark.vonk.progress", "dashboard");
      const sc = new SparkContext(conf.set("spark.vonk.inProcess", true));
      await sc.range(0, 1).count();
      await sc.stop();`;
    const { stderr } = await promisify(execFile)(
      process.execPath,
      ["--input-type=module", "--eval", script],
      { cwd: dirname(VONK) },
    );
    expect(stderr).to.include("1 job done");
  });

  it("gives a pipe only the summary, as plain text, and alone loads ink", async () => {
    const files = {
      "job.ts": `import { createRequire } from "node:module";
        import { writeFileSync } from "node:fs";
        export default (sc) => {
          writeFileSync("loaded", Object.keys(createRequire(import.meta.url).cache).join());
          return sc.parallelize([1, 2], 2);
        };`,
    };
    const [asked, plain] = await Promise.all([
      vonk([...SUBMIT, "job.ts"], { files }),
      vonk(["submit", "--progress", "bar", "--report", "run.html", "job.ts"], { files }),
    ]);
    expect(asked).to.include({ status: 0, stdout: "1\n2\n" });
    expect(asked.stderr).to.match(/^\n ✓ Job 0 .*\n ✓ Stage 0 .* 2\/2 .*\n 1 job done in /);
    expect(asked.stderr).not.to.include("\x1b");
    // ink is an ES module, but cannot load without React, which shows among the CommonJS ones.
    expect(readFileSync(join(asked.dir, "loaded"), "utf8")).to.include("react-reconciler");
    expect(readFileSync(join(plain.dir, "loaded"), "utf8")).not.to.include("react");
  });
});
