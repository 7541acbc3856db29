import { expect } from "chai";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startVonk, tempFolder, vonk } from "../../support/command.ts";

const job = (body) => ({
  "job.ts": `import { defineJob } from "vonk"; import * as fs from "node:fs";
    export default defineJob(async (sc) => { ${body} });`,
});

const submit = (...options) => [
  "submit",
  "--master",
  "local[2]",
  "-c",
  "spark.local.dir=scratch",
  ...options,
  "job.ts",
];

/** A zombie has ended, but nobody has asked for its status. */
function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).startsWith(
      "Z",
    );
  } catch {
    return false;
  }
}

async function ended(pid) {
  while (isRunning(pid)) await sleep(20);
}

/** Starts a job that prints its executor's pid, and that of a command, and never ends. */
async function startEndless() {
  const files = job(`await sc.range(0, 1, 1, 1)
    .pipe([process.execPath, "-e", "console.log(process.pid); setInterval(() => {}, 1000)"])
    .foreach((pid) => { console.log(pid, process.pid, "."); for (;;); });`);
  const command = startVonk(submit(), { files });
  let text = "";
  command.child.stdout.on("data", (chunk) => (text += chunk));
  await command.printed(" .");
  return { ...command, pids: text.match(/\d+/g), scratch: join(command.dir, "scratch") };
}

describe("a local run's processes and files", () => {
  for (const [signal, status] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const) {
    it(`are gone after ${signal}, also from an endless loop`, async () => {
      const { child, result, pids, scratch } = await startEndless();
      expect(statSync(join(scratch, readdirSync(scratch)[0])).mode & 0o077).to.equal(0);
      child.kill(signal);
      expect((await result).status).to.equal(status);
      await Promise.all(pids.map(ended));
      expect(readdirSync(scratch)).to.deep.equal([]);
    });
  }

  it("die with a killed driver, and the next run clears what it left", async () => {
    const { child, result, pids, scratch, dir } = await startEndless();
    child.kill("SIGKILL");
    await Promise.all([result, ...pids.map(ended)]);
    expect(readdirSync(scratch)).to.have.length(1);
    await vonk(submit(), { cwd: dir, files: job("return 1") });
    expect(readdirSync(scratch)).to.deep.equal([]);
  });

  it("are freed as their RDDs become unreachable", async () => {
    const { stdout, stderr } = await vonk(submit(), {
      files: job(`const kept = sc.range(0, 9).repartition(2);
        await kept.count();
        for (let i = 0; i < 25; i++) await sc.range(0, 100).map(() => "x".repeat(1e5)).repartition(2).cache().count();
        const names = fs.readdirSync("scratch/" + fs.readdirSync("scratch")[0]);
        return [names.length < 50, names.includes("shuffle-0-0-0"), await kept.count()].join();`),
    });
    expect({ stdout, stderr }).to.deep.equal({ stdout: "true,true,9\n", stderr: "" });
  });

  it("name spark.local.dir when it cannot be written", async () => {
    const { status, stderr } = await vonk(submit(), {
      files: { ...job("return 1"), scratch: "a file" },
    });
    expect(status).to.equal(1);
    expect(stderr).to.match(/scratch.*spark.local.dir/);
  });

  const GROWTH = {
    "the heap": "const all = []; for (;;) all.push(new Array(1e5).fill(all.length + 0.5));",
    buffers: "const all = []; for (;;) all.push(Buffer.alloc(1e6, 1));",
  };
  for (const [what, growth] of Object.entries(GROWTH)) {
    it(`end in advice, and no crash dump, when a function outgrows ${what}`, async () => {
      const files = job(`await sc.range(0, 1, 1, 1).foreach(() => { ${growth} })`);
      const { status, stderr } = await vonk(submit("--executor-memory", "128m"), { files });
      expect(status).to.equal(1);
      expect(stderr).to.match(
        /out of memory in ResultStage 0 \(foreach at job.ts:2\).*--executor-memory/s,
      );
      expect(stderr).to.not.match(/Last few GCs|node::|FATAL/);
    });
  }

  it("name the key of a group that cannot fit", async () => {
    const files = job(
      `await sc.range(0, 2000).map((x) => [x % 9 ? "hot" : x, "x".repeat(1e5)]).groupByKey().count()`,
    );
    const { stderr } = await vonk(submit("--executor-memory", "128m"), { files });
    expect(stderr).to.match(/key 'hot' do not fit.*reduceByKey.*--executor-memory.*stage 1.0/s);
  });

  it("leave no output behind when a save fails", async () => {
    const dir = tempFolder(
      job(
        `await sc.range(0, 1e6, 1, 4).map((x) => x === 300_000 ? process.exit(1) : x).saveAsTextFile("out")`,
      ),
    );
    expect((await vonk(submit(), { cwd: dir })).status).to.equal(1);
    expect([existsSync(join(dir, "out")), readdirSync(dir).sort()]).to.deep.equal([
      false,
      ["job.ts", "scratch"],
    ]);
  });
});
