// npm run bench. Markdown goes to stdout and progress to stderr; results are saved as they come.
import { appendFileSync, mkdirSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join } from "node:path";
import "../test/support/aws-environment.ts";
import { MASTER, SPARK_HEAP } from "./harness/contenders.ts";
import { seconds } from "./harness/figures.ts";
import { findPeer, type Peer } from "./harness/installed.ts";
import type { Measurement } from "./harness/measure.ts";
import { parseOptions } from "./harness/options.ts";
import { race, type Race } from "./harness/race.ts";
import { SUITES } from "./harness/suites.ts";

const options = parseOptions();
const { data: root, scale, runs } = options;
const resultsFolder = join(root, "results");
const results = join(resultsFolder, new Date().toISOString().replaceAll(":", "-"));

// Exiting, unlike dying of the signal, ends the process being measured and the cluster.
process.on("SIGINT", () => process.exit(130)).on("SIGTERM", () => process.exit(143));

mkdirSync(resultsFolder, { recursive: true });
console.error(`Saving the tables in ${results}.md, and each run in ${results}.jsonl`);
const peers = introduce();
for (const name of options.suites) await runSuite(name);

function publish(paragraph: string): void {
  console.log(`${paragraph}\n`);
  appendFileSync(`${results}.md`, `${paragraph}\n\n`);
}

/** Says what is measured and on what, and returns the peers that are installed. */
function introduce(): Peer[] {
  const searches = options.peers.map((peer) => ({ peer, ...findPeer(peer) }));
  const found = searches.filter((search) => "version" in search);
  const versions = new Set([
    `Node.js ${process.versions.node}`,
    ...found.map(({ version }) => version),
  ]);
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  publish(`${machine}. ${[...versions].join(", ")}.`);
  publish(
    `Inputs at scale ${scale}, on \`${MASTER}\`; Spark has a heap of ${SPARK_HEAP} and the parallel collector. ` +
      `Runs of each: ${runs}, but one for the warm JVM, memory and limits. ` +
      "Figures are medians, with the fastest and slowest run in brackets.",
  );
  for (const search of searches) {
    if ("missing" in search) publish(`Left out: ${search.peer} (${search.missing}).`);
  }
  return found.map(({ peer }) => peer);
}

async function runSuite(name: string): Promise<void> {
  const suite = SUITES[name];
  const workloads = suite.workloads.filter(
    (workload) => options.workloads?.includes(workload.name) ?? true,
  );
  if (workloads.length === 0) return;
  const field = await suite.open({ peers, root, baseline: options.baseline });
  if ("missing" in field) return publish(`Left out: the ${name} suite (${field.missing}).`);

  const onRun = (workload: string, engine: string, outcome: Measurement | Error): void => {
    const failed = outcome instanceof Error;
    const run = {
      suite: name,
      workload,
      engine,
      ...(failed ? { error: outcome.message } : outcome),
    };
    appendFileSync(`${results}.jsonl`, `${JSON.stringify(run)}\n`);
    console.error(
      `${name}, ${workload}, ${engine}: ${failed ? outcome.message : `${seconds(outcome.wholeSeconds)} s`}`,
    );
  };
  const races: Race[] = [];
  try {
    for (const workload of workloads) {
      races.push(await race(workload, field.contenders, { root, scale, runs, onRun }));
    }
  } finally {
    await field.close?.();
  }
  if (races.some(({ entries }) => entries.some(({ fault }) => fault))) process.exitCode = 1;
  publish([`### ${suite.title}`, ...suite.tables(races).filter(Boolean)].join("\n\n"));
}
