import { expect } from "chai";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { race } from "../../bench/harness/race.ts";
import { ratiosTable } from "../../bench/harness/tables.ts";
import { tempFolder } from "../support/command.ts";

const answering = (label, digest, more = "") => ({
  label,
  command: () => ({
    argv: [process.execPath, "-e", `console.log("digest=${digest}\\njob_seconds=1"); ${more}`],
  }),
});

async function runRace(contenders, { runs = 1, expected = undefined } = {}) {
  const order = [];
  const workload = { name: "sum", folder: "main", inputs: [], expected };
  const options = { root: tempFolder(), scale: 1, runs, onRun: (_, label) => order.push(label) };
  const printError = console.error;
  console.error = () => {};
  const { entries } = await race(workload, contenders, options).finally(
    () => (console.error = printError),
  );
  return { order, faults: entries.map((entry) => entry.fault) };
}

describe("the benchmark", () => {
  it("compares vonk with the peers that are installed, names the others, and saves its tables", async () => {
    const data = tempFolder();
    const options = [
      "--suites",
      "main",
      "--workloads",
      "tiny",
      "--peers",
      "spark,node",
      "--runs",
      "1",
    ];
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ["--import=tsx", "bench/main.ts", ...options, "--data", data],
      { env: { ...process.env, SPARK_HOME: "" } },
    );
    expect(stdout).to.include("Left out: spark (SPARK_HOME");
    expect(stdout)
      .to.match(/\| tiny +\| vonk +\| +\d/)
      .and.match(/A plain Node script \| +\d/);
    const saved = readdirSync(join(data, "results")).find((name) => name.endsWith(".md"));
    expect(readFileSync(join(data, "results", saved), "utf8")).to.equal(stdout);
  });

  it("takes turns, and drops a contender that fails", async () => {
    const contenders = [
      answering("a", 1),
      answering("b", 1),
      answering("c", 1, "process.exitCode = 1"),
    ];
    expect(await runRace(contenders, { runs: 2 })).to.deep.equal({
      order: ["a", "b", "c", "a", "b"],
      faults: [undefined, undefined, "failed"],
    });
  });

  it("notices an answer that differs from a peer's, or from the expected one", async () => {
    const peers = await runRace([answering("a", 1), answering("b", 2)]);
    expect(peers.faults).to.deep.equal(["answers differ", "answers differ"]);
    const alone = await runRace([answering("a", 1)], { expected: () => "2" });
    expect(alone.faults).to.deep.equal(["answers differ"]);
  });

  it("gives ratios of medians, and their geometric mean without the tiny workload", () => {
    const entry = (label, times) => ({
      label,
      runs: times.map((time) => ({ wholeSeconds: time, jobSeconds: time })),
    });
    const against = (workload, sparkTimes) => ({
      workload,
      entries: [entry("vonk", [9, 1, 2]), entry("Scala Spark", sparkTimes)],
    });
    const table = ratiosTable([
      against("tiny", [40]),
      against("sort", [3, 5]),
      against("join", [16]),
    ]);
    const ratios = table
      .split("\n")
      .slice(2)
      .map((row) => row.split("|")[2].trim());
    expect(ratios).to.deep.equal(["20.0×", "2.0×", "8.0×", "4.0×"]);
  });
});
