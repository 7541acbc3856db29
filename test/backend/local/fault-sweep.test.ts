import { expect } from "chai";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { tempFolder, vonk } from "../../support/command.ts";

// Tasks run in the driver, so that one counter numbers the operations of both.
const SWEEP = `
import * as fs from "node:fs";
import { SparkConf, SparkContext } from "vonk";

const root = process.env.FAIL_UNDER;
const conf = new SparkConf().setAll({
  "spark.master": "local[2]",
  "spark.vonk.inProcess": true,
  "spark.log.level": "off",
  "spark.local.dir": root + "/scratch",
  "spark.shuffle.spill.numElementsForceSpillThreshold": 2,
});

async function job(sc) {
  const bonus = sc.broadcast(10);
  const counts = sc.textFile(root + "/in.txt").flatMap((line) => line.split(" "))
    .map((word) => [word, 1]).reduceByKey((a, b) => a + b).cache();
  await counts.join(sc.parallelize([["a", 1], ["b", 2], ["c", 3]]))
    .mapValues(([count, weight]) => count * weight + bonus.value).sortByKey()
    .saveAsTextFile(root + "/out", { overwrite: true });
}

for (let n = 1, metFault = true; metFault; n++) {
  fs.rmSync(root + "/out", { recursive: true, force: true });
  fs.mkdirSync(root + "/out");
  fs.writeFileSync(root + "/out/part-00000", "old");
  globalThis.failAt = n;
  let sc, error;
  try {
    await job((sc = new SparkContext(conf)));
  } catch (thrown) {
    error = String(thrown.name === "SparkException" ? thrown : thrown.stack);
  }
  await sc?.stop();
  metFault = globalThis.failAt <= 0;
  globalThis.failAt = undefined;
  const parts = fs.readdirSync(root + "/out").sort().map((name) => fs.readFileSync(root + "/out/" + name, "utf8"));
  const left = [...fs.readdirSync(root), ...fs.readdirSync(root + "/scratch")].sort();
  console.log(JSON.stringify({ n, error, output: parts.join(""), left }));
}
`;

describe("a job in which each file operation fails in turn", () => {
  it("ends in the right answer or a clean error, and leaves no scratch file", async () => {
    const dir = tempFolder({
      "sweep.ts": SWEEP,
      "data/in.txt": "a b a\nc b a\nd e\n",
      "data/scratch/.keep": "",
    });
    const preload = fileURLToPath(new URL("./failing-files.cjs", import.meta.url));
    const env = {
      FAIL_UNDER: join(dir, "data"),
      NODE_OPTIONS: `--require ${JSON.stringify(preload)}`,
    };
    const { stdout, stderr, status } = await vonk(["submit", "sweep.ts"], { cwd: dir, env });
    expect({ status, stderr }).to.deep.equal({ status: 0, stderr: "" });
    const runs = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    for (const { n, error, output, left } of runs) {
      expect(output, `run ${n}: ${error}`).to.equal(error ? "old" : "a,13\nb,14\nc,13\n");
      expect(left, `run ${n}`).to.deep.equal([".keep", "in.txt", "out", "scratch"]);
      if (error)
        expect(error, error)
          .to.match(/^SparkException: /)
          .and.include(dir);
    }
    const failed = runs.filter(({ error }) => error).length;
    expect(failed, "runs that failed").to.be.above(20);
    expect(runs.length - failed, "runs that recovered").to.be.above(10);
  });
});
