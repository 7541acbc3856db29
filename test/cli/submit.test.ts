import { expect } from "chai";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { vonk } from "../support/command.ts";
import { Terminal } from "../support/terminal.ts";

const WORD_COUNT = `import { defineJob } from "vonk";
export default defineJob((sc, [file = "-"]) =>
  sc.textFile(file)
    .flatMap((line: string) => line.split(" "))
    .map((word) => [word, 1])
    .reduceByKey((a, b) => a + b));`;

/** Tasks run in the driver, which spares a test about the command two more processes. */
const submit = (source: string, ...args: string[]) =>
  vonk(["submit", "-c", "spark.vonk.inProcess=true", "job.ts", ...args], {
    files: { "job.ts": source },
  });

describe("vonk submit", () => {
  it("loads none of Node's slow modules for a plain job, in the driver or an executor", async () => {
    const spy = `const Module = require("node:module"), load = Module._load;
      Module._load = function (name, parent, ...rest) {
        if (/^node:(crypto|https?|util)$/.test(name) && /vonk[.]cjs/.test(new Error().stack))
          process._rawDebug(name);
        return load.call(this, name, parent, ...rest);
      };`;
    const { stdout, stderr } = await vonk(["submit", "--master", "local[1]", "job.ts"], {
      files: { "job.ts": WORD_COUNT, "spy.cjs": spy },
      input: "a",
      env: { NODE_OPTIONS: "--require ./spy.cjs" },
    });
    expect(stdout).to.include("a");
    // That one is always needed, and shows that the spy works.
    expect([...new Set(stderr.match(/node:\w+/g))]).to.deep.equal(["node:util"]);
  });

  it("counts the words of a pipe, with results on stdout and all else on stderr", async () => {
    const { status, stdout, stderr } = await vonk(
      ["submit", "--master", "local[2]", "--top", "3", "--limit", "2", "--log-lineage", "job.ts"],
      { files: { "job.ts": WORD_COUNT }, input: "a b c a\nb a d\n" },
    );
    expect([status, stdout]).to.eql([0, "a,3\nb,2\n"]);
    expect(stderr).to.include("(2) ShuffledRDD[4] at reduceByKey at job.ts:6 []\n");
    expect(stderr).to.match(/showing 2 of 3 results; --limit all shows every one\n$/);
  });

  it("shows a terminal ten results, with control characters as text", async () => {
    const files = {
      "job.ts": `export default (sc) => sc.range(0, 25).map((i) => i + "\\x1b[2J");`,
    };
    const terminal = new Terminal(["submit", "job.ts"], { files });
    expect(await terminal.exited).to.equal(0);
    expect(terminal.screen.split("\n")).to.eql([
      ...Array.from({ length: 10 }, (_, i) => `${i}\\u001b[2J`),
      "showing 10 of 25 results; --limit all shows every one",
    ]);
  });

  it("gives the job all that follows its file, with a hint about an option of vonk's", async () => {
    const { stdout, stderr } = await submit(
      "export default (sc, args) => args",
      "--top",
      "1",
      "--",
      "--limit",
    );
    expect(stdout).to.equal("--top\n1\n--limit\n");
    expect(stderr).to.match(/^hint: --top comes after the job file[^\n]*\n$/);
  });

  it("runs a script to its end, with the command line's settings as its defaults", async () => {
    const files = {
      "job.ts": `import { SparkConf, SparkContext } from "vonk";
        const sc = new SparkContext(new SparkConf().set("my.a", "code"));
        console.log(process.argv.slice(2), sc.appName, sc.master, sc.getConf().getAllWithPrefix("my.").join(" "));
        setTimeout(async () => (process.exitCode = await sc.range(0, 7).count()));`,
      "my.conf":
        "\ufeff# saved on Windows\r\nmy.a file\r\nmy.b = file\r\nmy.c: file \r\nspark.master local[9]\r\n",
    };
    const options = [
      "--properties-file",
      "my.conf",
      "-c",
      "my.b=conf",
      "-c",
      "spark.master=local[8]",
      "--master",
      "local",
    ];
    const { status, stdout, stderr } = await vonk(["submit", ...options, "job.ts", "x"], { files });
    expect({ status, stdout, stderr }).to.eql({
      status: 7,
      stdout: "[ 'x' ] job.ts local a,code b,conf c,file\n",
      stderr: "",
    });
  });

  it("finishes an action that lacks its await", async () => {
    const { status, stderr, dir } = await submit(
      `export default (sc) => { sc.range(0, 3, 1, 1).saveAsTextFile("out"); }`,
    );
    expect(status).to.equal(0);
    expect(stderr).to.include("hint: saveAsTextFile at job.ts:1 is still running");
    expect(readFileSync(join(dir, "out/part-00000"), "utf8")).to.equal("0\n1\n2\n");
    expect(existsSync(join(dir, "out/_SUCCESS"))).to.equal(true);
  });

  it("says so when a job builds an RDD and does nothing with it", async () => {
    const { status, stdout, stderr } = await submit("export default (sc) => { sc.range(0, 3); }");
    expect([status, stdout]).to.eql([0, ""]);
    expect(stderr).to.match(/^hint: Nothing was computed/);
  });

  const mistakes: [string, string, RegExp][] = [
    [
      "a promise used as its value",
      "export default (sc) =>\n sc.range(0, 3).collect().join()",
      /^error: TypeError: .*join is not a function\n {4}at .*job\.ts:2:\d+\nhint: collect at job.ts:2 gives a promise.*\n$/,
    ],
    [
      "a save that is read before it has ended",
      `export default (sc) => { sc.range(0, 3).saveAsTextFile("out");\n return sc.textFile("out").getNumPartitions(); }`,
      /^error: .*does not exist.*\n(.*\n)*hint: saveAsTextFile at job.ts:1 gives a promise.*\n$/,
    ],
    [
      "an array's method on an RDD",
      "export default (sc) => sc.range(0, 3).forEach(console.log)",
      /\nhint: An RDD has no forEach. Did you mean foreach\?\n$/,
    ],
    [
      "a package that is not installed",
      `import pad from "@acme/pad/left.js"; export default () => pad("a")`,
      /\nhint: .*npm install @acme\/pad\n$/,
    ],
    [
      "a default import of vonk",
      `import vonk from "vonk"; export default vonk.defineJob(() => 1)`,
      /\nhint: Import by name.*\n$/,
    ],
    [
      "a missing input",
      `export default (sc) =>\n sc.textFile("nope.txt")\n .map(String)`,
      /^error: textFile at job.ts:2: Input path does not exist: .*nope.txt\n$/,
    ],
    [
      "an error in a task",
      `export default (sc) => sc.range(0, 3, 1, 1).map(() => {\n throw new RangeError("bad"); })`,
      /^error: RangeError: bad\n {4}at .*job\.ts:2:\d+\n {4}in partition 0 of map at job.ts:1\n {2}record: 0\nJob aborted .*: RangeError: bad\n$/,
    ],
    [
      "no default export",
      "export const job = () => 1",
      /^error: job.ts has no default export.*add: export default job\n$/,
    ],
    [
      "a default export that is no function",
      "export default 5",
      /^error: .* is 5, not a function.*\n$/,
    ],
    [
      "an sc that comes from nowhere",
      "sc.range(0, 3)",
      /\nhint: A job gets sc as an argument.*\n$/,
    ],
    [
      "a promise that never settles",
      "await new Promise(() => {})",
      /^error: The job never finished.*\n$/,
    ],
  ];
  it("says what to do when a task in an executor imports TypeScript", async () => {
    const job = `export default (sc) => sc.range(0, 1).foreach(() => import("./view.tsx"))`;
    const { stderr } = await vonk(["submit", "job.ts"], {
      files: { "job.ts": job, "view.tsx": "" },
    });
    expect(stderr).to.include("hint: A task's import() cannot compile TypeScript");
  });

  for (const [mistake, source, message] of mistakes) {
    it(`fails with a short message for ${mistake}`, async () => {
      const { status, stdout, stderr } = await submit(source);
      expect(stderr).to.match(message);
      expect([status, stdout]).to.eql([1, ""]);
    });
  }
});
