import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vonk } from "../support/command.ts";
import { expectNoLeaks } from "../support/leaky-job.ts";

describe("a run with secrets and bad records", () => {
  it("shows secrets nowhere, and the records only on stderr", () =>
    expectNoLeaks(["--master", "local[1,2]", "--progress", "dashboard"]));

  it("keeps them out of a failed save's report, and of errors after the context has stopped", async () => {
    const script = `import { perExecutor, SparkConf, SparkContext } from "vonk";
      const sc = new SparkContext(new SparkConf().setExecutorEnv("PLAIN", "made-up-variable"));
      sc.longAccumulator("calls with made-up-variable").add(1);
      await sc.parallelize([{ id: "Ada Byron" }], 1)
        .saveAsParquet("out", { schema: { id: "int64" } })
        .catch((error) => console.error(error.message));
      const client = perExecutor(() => 1, () => { throw new Error("closing " + process.env.PLAIN) });
      await sc.range(0, 1, 1, 1).foreach(() => void client());
      await sc.stop().catch((error) => console.error(error.stack));
      throw new Error("later " + sc.getConf().get("spark.executorEnv.PLAIN"));`;
    const { stderr, dir } = await vonk(["submit", "--master=local", "--report=r.html", "job.ts"], {
      files: { "job.ts": script },
    });
    expect(stderr).to.match(/'Ada Byron'[^]*closing \*{9}[^]*later \*{9}/);
    expect(stderr).not.to.include("made-up");
    const report = readFileSync(join(dir, "r.html"), "utf8");
    expect(report.includes("the column id holds")).to.equal(true);
    expect(report.includes("calls with *********")).to.equal(true);
    expect(report.includes("made-up")).to.equal(false);
    expect(report.includes("Byron")).to.equal(false);
  });
});
