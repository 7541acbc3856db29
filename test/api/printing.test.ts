import { expect } from "chai";
import { vonk } from "../support/command.ts";

describe("printing the first results of an RDD", () => {
  it("does not fetch that many from every partition", async () => {
    const job = `export default (sc) =>
      sc.range(0, 200_000, 1, 100).filter((i) => i >= 25_000).map((i) => String(i).padEnd(100));`;
    const options = [
      "--master",
      "local[2]",
      "--limit",
      "2000",
      "-c",
      "spark.driver.maxResultSize=5m",
    ];
    const { stdout, stderr } = await vonk(["submit", ...options, "job.ts"], {
      files: { "job.ts": job },
    });
    expect(stderr).to.match(/^showing 2000 of 175000 results/);
    expect(stdout.trim().split("\n").map(Number)).to.eql(
      Array.from({ length: 2000 }, (_, i) => 25_000 + i),
    );
  });
});
