import { expect } from "chai";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { vonk } from "../support/command.ts";

const JOB = resolve("jobs/wordcount.ts");
const SAMPLE = resolve("jobs/data/sample.txt");
const COUNTS = "a,5 and,1 fire,4 house,2 keeps,2 spark,2 starts,1 the,3 warms,1".split(" ");

const lines = (text) => text.trimEnd().split("\n");

describe("jobs/wordcount.ts", () => {
  it("counts the words of a file, and logs its lineage when asked", async () => {
    const { status, stdout, stderr } = await vonk([
      "submit",
      "--master",
      "local[2]",
      "--log-lineage",
      JOB,
      SAMPLE,
    ]);
    expect(status).to.equal(0);
    expect(lines(stdout).sort()).to.deep.equal(COUNTS);
    expect(stderr.match(/\w+RDD\[\d+\] at \w+/g)).to.deep.equal([
      "ShuffledRDD[4] at reduceByKey",
      "MapPartitionsRDD[3] at map",
      "MapPartitionsRDD[2] at flatMap",
      "MapPartitionsRDD[1] at textFile",
      "HadoopRDD[0] at textFile",
    ]);
  });

  it("counts every file that it is given", async () => {
    const files = { "a.txt": "x y", "b.txt": "y" };
    const { stdout } = await vonk(["submit", JOB, "a.txt", "b.txt"], { files });
    expect(lines(stdout).sort()).to.deep.equal(["x,1", "y,2"]);
  });

  it("counts piped text", async () => {
    const { stdout, stderr } = await vonk(["submit", JOB], { input: readFileSync(SAMPLE) });
    expect(lines(stdout).sort()).to.deep.equal(COUNTS);
    expect(stderr).to.equal("");
  });

  it("prints ten with --limit 10, and says how many there were", async () => {
    const letters = [..."abcdefghijklmnopqrstuvwxyz"];
    const input = `${letters.join(" ")}\r\n\r\n  ${letters.join("\t")}`;
    const { stdout, stderr } = await vonk(["submit", "--limit", "10", JOB], { input });
    expect(new Set(lines(stdout)).size).to.equal(10);
    expect(letters.map((letter) => `${letter},2`)).to.include.members(lines(stdout));
    expect(stderr).to.include("showing 10 of 26 results; --limit all shows every one");
  });
});
