import { expect } from "chai";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { seededRandom } from "../../src/operators/random.ts";
import { startVonk, tempFolder, vonk, writeFiles } from "../support/command.ts";
import { filesUnder, savedLines, takeLog } from "./runs.ts";

/** How many moments are tried. With more than the job has operations, each is tried in turn. */
const MOMENTS = Number(process.env.VONK_TEST_RUNS ?? 2);
const SUBMIT = ["submit", "--master", "local[1]", "--resume", "data/resume", "job.ts"];

const JOB = `export default async function (sc) {
  sc.setCheckpointDir("data/checkpoints");
  const lines = sc.longAccumulator();
  const words = sc.textFile("in").flatMap((line) => (lines.add(1), line.split(" ")));
  words.checkpoint();
  const counts = words.keyBy(() => Math.random()).partitionBy(2).map(([, word]) => [word, 1]).reduceByKey((a, b) => a + b);
  await counts.saveAsTextFile("data/counts");
  await words.saveAsTextFile("data/words", { append: true });
  return [await words.count(), lines.value];
}`;

describe("a job with --resume", () => {
  const dir = tempFolder({ "job.ts": JOB, "in/a": "x y\nx\n", "in/b": "z x\n" });
  const [data, counter] = [join(dir, "data"), join(dir, "counter")];

  function run(fault?: string, at?: number) {
    rmSync(counter, { force: true });
    const preload = fileURLToPath(new URL("./faults.cjs", import.meta.url));
    const env = { FAULT: fault, FAULT_AT: `${at}`, FAULT_UNDER: data, FAULT_COUNTER: counter };
    return vonk(SUBMIT, {
      cwd: dir,
      env: { ...env, NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
    });
  }
  function startAfresh() {
    rmSync(data, { recursive: true, force: true });
    writeFiles(data, { "words/part-00000": "older\n", "words/_SUCCESS": "" });
  }
  function expectAnswer({ status, stdout, stderr }, moment: string) {
    expect({ status, stdout }, `${moment}: ${stderr}`).to.deep.equal({
      status: 0,
      stdout: "5\n3\n",
    });
    expect(savedLines(join(data, "counts")).sort().join(" "), moment).to.equal("x,3 y,1 z,1");
    expect(savedLines(join(data, "words")).sort().join(" "), moment).to.equal("older x x x y z");
  }

  let operations: number;
  before(async () => {
    startAfresh();
    expectAnswer(await run(), "with no fault");
    operations = statSync(counter).size;
  });

  for (const fault of ["kill", "fail"]) {
    it(`gives the answer of a clean run after a file operation that ${fault}s`, async function () {
      this.timeout(MOMENTS * 60_000);
      const random = seededRandom(19, fault.charCodeAt(0));
      const count = Math.min(MOMENTS, operations);
      for (let n = 0; n < count; n++) {
        const at = 1 + Math.floor(((n + random()) * operations) / count);
        startAfresh();
        const first = await run(fault, at);
        if (first.status === 0) expectAnswer(first, `during ${at}`);
        else if (fault === "fail")
          expect(first.stderr, `during ${at}`).to.include(data).and.not.include("    at node:");
        expectAnswer(await run(), `after ${at}`);
        expect(filesUnder(join(data, "checkpoints")), `after ${at}`).to.deep.equal([]);
      }
    });
  }

  it("does only the missing tasks after a kill, and clears the killed run's checkpoints", async () => {
    // A task's id is no part of its input, and that of the third task differs in the second run.
    const job = `import { appendFileSync } from "node:fs";
      import { TaskContext } from "vonk";
      export default (sc) => {
        sc.setCheckpointDir("checkpoints");
        const numbers = sc.textFile("-", 4).map((line) => {
          appendFileSync("log", line + "\\n");
          if (TaskContext.get().taskAttemptId() === 2) for (console.error("hanging"); ; );
          return Number(line);
        });
        numbers.checkpoint();
        return numbers.sum();
      };`;
    const input = "1\n2\n3\n4\n";
    const { child, printed, result, dir: cwd } = startVonk(SUBMIT, { files: { "job.ts": job } });
    child.stdin.end(input);
    await printed("hanging");
    child.kill("SIGKILL");
    await result;
    const before = takeLog(join(cwd, "log"));
    expect(filesUnder(join(cwd, "checkpoints"))).to.not.deep.equal([]);
    const { stdout, stderr } = await vonk(SUBMIT, { cwd, input });
    expect(stdout).to.equal("10\n");
    expect(stderr).to.include("reused 2 of 4 tasks; 2 to run: no earlier run finished it.");
    expect(takeLog(join(cwd, "log"))).to.deep.equal(before.slice(-1));
    expect(readdirSync(join(cwd, "checkpoints"))).to.deep.equal([]);
  });
});
