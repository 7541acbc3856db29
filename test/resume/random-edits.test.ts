import { expect } from "chai";
import {
  appendFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { seededRandom } from "../../src/operators/random.ts";
import { tempFolder, writeFiles } from "../support/command.ts";
import { clean, filesUnder, resumed } from "./runs.ts";

const JOBS = Number(process.env.VONK_TEST_RUNS ?? 2);
const EDITS = 5;

/** Each takes and gives pairs of integers. `K` becomes a number, in the text or captured. */
const STEPS = [
  "map(([k, v]) => [k, v + K])",
  "map(([k, v]) => (seen.add(1), [(k * K) % 7, v]))",
  "map(([k, v]) => [k, v + Number(fs.readFileSync(table, 'utf8'))])",
  "map(([k, v]) => [k, v + shared.value])",
  "map(([k, v]) => [k, v + TaskContext.get().partitionId()])",
  "map(([k, v]) => [k, new Box(v)]).partitionBy(2).mapValues((box) => box.open())",
  "filter(([k, v]) => (k + v) % (K + 1) > 0)",
  "reduceByKey((a, b) => (a + b) % 1000)",
  "groupByKey().mapValues((values) => values[0] + values.length)",
  "sortByKey()",
  "repartition(K)",
  "coalesce(K)",
  "cache()",
  "checkpointed()",
  "counted()",
  "sample(false, 0.8, K)",
  "zipWithIndex().map(([[k, v], index]) => [k, v + index])",
  "zipWithUniqueId().map(([[k, v], id]) => [k, v + id])",
  "mapPartitionsWithIndex((index, pairs) => [...pairs].map(([k, v]) => [k, v + index]))",
  "union(sc.parallelize([[1, K], [1, K]], 2))",
  "leftOuterJoin(sc.range(0, K).keyBy((n) => n)).mapValues(([v, n]) => v + (n ?? 0))",
];
const SOURCES = [
  "sc.textFile(input, 4)",
  "sc.textFile(input)",
  "sc.wholeTextFiles(input, 2).flatMap(([, text]) => text.trim().split('\\n'))",
];
const ACTIONS = ["collect()", "glom().collect()", "take(3)", "countByKey()", "toLocalIterator()"];

interface Job {
  source: string;
  steps: { text: string; k: number; isCaptured: boolean }[];
  action: string;
  shared: number;
  boxed: number;
}

function textOf({ source, steps, action, shared, boxed }: Job): string {
  const lines = steps.map(({ text, k, isCaptured }, at) => {
    if (text === "checkpointed()") return "rdd.localCheckpoint();";
    if (text === "counted()") return "results.push(await rdd.count());";
    return `const k${at} = ${k}; rdd = rdd.${text.replace(/\bK\b/g, isCaptured ? `k${at}` : `${k}`)};`;
  });
  return `return async (sc) => {
    class Box { constructor(v) { this.v = v; } open() { return this.v + ${boxed}; } }
    const seen = sc.longAccumulator(), shared = sc.broadcast(${shared}), results = [];
    let rdd = ${source}.map((line) => line.split(",").map(Number));
    ${lines.join("\n")}
    for await (const record of await rdd.${action}) results.push(record);
    return { results, seen: seen.value };
  }`;
}

describe("a job whose code, input and resume folder are edited at random", () => {
  for (let seed = 0; seed < JOBS; seed++) {
    it(`gives the answer of a clean run each time, with seed ${seed}`, async () => {
      const random = seededRandom(seed, 19);
      const below = (bound: number) => Math.floor(random() * bound);
      const pick = <T>(items: T[]) => items[below(items.length)];
      const newStep = () => ({ text: pick(STEPS), k: 1 + below(4), isCaptured: random() < 0.5 });
      const newLines = () =>
        Array.from({ length: 1 + below(30) }, () => `${below(9)},${below(99)}\n`).join("");
      const dir = tempFolder({ "in/m": newLines(), "in/n": newLines(), table: "1" });
      const [input, table] = [join(dir, "in"), join(dir, "table")];
      const anInput = () => join(input, pick(readdirSync(input)));
      const keptFile = () => pick(filesUnder(join(dir, "resume")));
      const job: Job = {
        source: pick(SOURCES),
        steps: [1, 2, 3, 4].map(newStep),
        action: pick(ACTIONS),
        shared: 0,
        boxed: 0,
      };
      const addFile = () => writeFiles(input, { [pick([..."abcxyz"])]: newLines() });
      const edits = [
        addFile,
        addFile,
        () => appendFileSync(anInput(), newLines()),
        () => readdirSync(input).length > 1 && rmSync(anInput()),
        () => job.steps.splice(below(job.steps.length + 1), below(2), newStep()),
        () => pick(job.steps).k++,
        () => (job.action = pick(ACTIONS)),
        () => [job.shared++, job.boxed++, writeFileSync(table, String(below(9)))],
        () => rmSync(keptFile()),
        () => truncateSync(keptFile(), below(20)),
      ];

      const { TaskContext } = await import("vonk");
      const compile = () =>
        new Function("input", "table", "fs", "TaskContext", textOf(job))(
          input,
          table,
          { readFileSync },
          TaskContext,
        );
      const done: string[] = [];
      for (let round = 0; round <= EDITS; round++) {
        const { result } = await resumed(dir, compile());
        expect(result, `${textOf(job)}\nafter ${done.join("\n")}`).to.deep.equal(
          await clean(compile()),
        );
        for (const edit of [pick(edits), pick(edits)].slice(below(2)))
          done.push((edit(), String(edit)));
      }
    });
  }
});
