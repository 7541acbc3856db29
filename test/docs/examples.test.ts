import { expect } from "chai";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import ts from "typescript";
import { createProgram } from "../../src/cli/program.ts";
import { project } from "../closure-cases/cases.ts";
import { tempFolder, VONK, vonk, type Files } from "../support/command.ts";
import { blocksOf, PAGES } from "./pages.ts";

const [WORD_COUNT] = blocksOf("README.md", "ts");

/** The files that the examples name. */
const FILES = {
  "package.json": `{ "type": "module" }`,
  "wordcount.ts": WORD_COUNT.replace("// wordcount.ts\n", ""),
  "job.ts": "export default (sc) => sc.range(0, 5).sum();",
  "steps.ts": "sc.range(0, 4).sum()",
  "text.ts": "export const clean = (text: string) => text.trim();",
  "version.ts": `export class Version {
    #text: string;
    constructor(text: string) { this.#text = text; }
    parts() { return this.#text.split(".").map(Number); }
    toString() { return this.#text; }
  }`,
  "book.txt": `${"whale ".repeat(392)}ship\nthe ship\n`,
  "dates.txt": "2024-12-31T23:30:00-02:00\n",
  "app.log": "ERROR a\nINFO b\nERROR c\n",
  "access.log.gz": gzipSync("192.0.2.1 /\n192.0.2.2 /\n192.0.2.1 /docs\n"),
  "events.jsonl": `{"id":1,"ms":20}\n{"id":2,"ms":900}\n`,
  "reviews.jsonl": `{"text":" good ","stars":5}\n{"text":"bad","stars":1}\n`,
  "visits/day=2026-03-01/country=NL/a.jsonl": "{\n",
  "visits/day=2026-03-02/country=NL/a.jsonl": `{"page":"/"}\n`,
  "orders/1.csv.gz": gzipSync("country,amount\nnl,2\nnl,3.5\nnl,lots\n"),
};

/** Makes a job of a block that is only some lines of one. Its imports stay at the top. */
function asJob(block: string, lastLine = ""): string {
  if (/from "vonk"/.test(block)) return block;
  const imports = /^import .*\n/gm;
  return `
    ${block.match(imports)?.join("") ?? ""}
    import { defineJob, perExecutor } from "vonk";
    export default defineJob(async (sc) => {
      const lines = sc.textFile("dates.txt");
      const orders = sc.parallelize([{ id: 1, price: "2.50", tags: ["a"], at: { x: 0.5 } }]);
      {
        ${block.replace(imports, "")}
        ${lastLine}
      }
    });`;
}

function newFolder(files: Files = {}): string {
  const folder = tempFolder({ ...FILES, ...files });
  mkdirSync(join(folder, "node_modules"));
  for (const name of ["zod", "dayjs", "vitest"]) {
    symlinkSync(resolve("node_modules", name), join(folder, "node_modules", name), "junction");
  }
  return folder;
}

/** A block that is a whole file has its name in the first line. */
const nameOf = (block: string) => /^\/\/ (\S+\.ts)\n/.exec(block)?.[1];

const sorted = (text: string) => text.split("\n").filter(Boolean).sort();
const COUNTS = ["ship,2", "the,1", "whale,392"];

describe("the manual's TypeScript", () => {
  it("has the right types", () => {
    const jobs = PAGES.flatMap((page) =>
      blocksOf(page, "ts").map((block, i) => [
        nameOf(block) ?? `${page.replace("/", "-")}-${i}.ts`,
        asJob(block),
      ]),
    );
    const folder = newFolder(Object.fromEntries(jobs));
    const paths = jobs.map(([name]) => join(folder, name));
    const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
    const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, resolve());
    const program = ts.createProgram(paths, {
      ...options,
      rootDir: undefined,
      paths: { vonk: [resolve("src/index.ts")] },
    });
    const problems = paths.flatMap((path) => [
      ...program.getSyntacticDiagnostics(program.getSourceFile(path)),
      ...program.getSemanticDiagnostics(program.getSourceFile(path)),
    ]);
    expect(paths).to.have.length.above(5);
    expect(ts.formatDiagnostics(problems, ts.createCompilerHost(options))).to.equal("");
  });

  /** For each block of a page, in order. `then` is a line that shows what a fragment did. */
  const outcomes = {
    "README.md": [
      { args: ["book.txt"], prints: COUNTS },
      { then: "return totals", prints: ["nl,5.5"] },
    ],
    "docs/command.md": [{ args: ["book.txt"], prints: COUNTS }],
    "docs/from-spark.md": [{ prints: ["a,2"] }],
    "docs/files.md": [{ writes: ["totals.csv", "country,total\nnl,5.5\n"] }],
    "docs/datasets.md": [{ prints: ["NL,1"] }, { then: "return sundays", prints: ["{"] }],
    "docs/saving.md": [
      { then: `return sc.parquet("events").map((it) => it.day)`, prints: ["2026-03-01"] },
      {
        then: `return sc.parquet("orders.parquet").map((it) => [it.id, it.tags])`,
        prints: [`1,["a"]`],
      },
    ],
    "docs/functions.md": [
      { args: ["reviews.jsonl"], prints: ["good"] },
      { then: "return years", prints: ["2025"] },
      { args: ["1.9", "1.10"], prints: ["1.10"] },
      { files: { "dates.txt": "a\n\nb\n\n" }, then: "return blank.value", prints: ["2"] },
      { then: "return scores", prints: ["25"] },
      { prints: ["4950"] },
    ],
  };

  for (const [page, expected] of Object.entries(outcomes)) {
    it(`runs as ${page} says`, async () => {
      const blocks = blocksOf(page, "ts");
      expect(blocks, "blocks with an outcome in this test").to.have.length(expected.length);
      await Promise.all(
        expected.map(async ({ args = [], files = {}, then, prints = [], writes }, i) => {
          const cwd = newFolder({ ...files, "example.ts": asJob(blocks[i], then) });
          const { status, stdout, stderr } = await vonk(["submit", "example.ts", ...args], { cwd });
          expect(status, stderr).to.equal(0);
          expect(sorted(stdout)).to.deep.equal(prints);
          if (writes) expect(readFileSync(join(cwd, writes[0]), "utf8")).to.equal(writes[1]);
        }),
      );
    });
  }
});

describe("the manual's unit tests", () => {
  it("pass under Vitest", async () => {
    const blocks = blocksOf("docs/testing.md", "ts");
    const cwd = project(Object.fromEntries(blocks.map((block) => [nameOf(block), block])));
    const args = ["node_modules/vitest/vitest.mjs", "run", "--testTimeout=0", "--no-color"];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd });
    expect(stdout).to.match(/Tests +2 passed/);
  });
});

describe("the manual's commands", () => {
  const commandsOf = (page: string) =>
    blocksOf(page, "sh")
      .flatMap((block) => block.replaceAll("\\\n", " ").split("\n"))
      .map((line) => line.replace(/ +# .*/, ""))
      .filter((line) => /(^|\| )vonk /.test(line));

  it("use only options that exist", () => {
    const { commands } = createProgram();
    for (const line of PAGES.flatMap(commandsOf)) {
      const [, name, ...words] = line.slice(line.search(/(?<=^|\| )vonk /)).split(/ +/);
      const { options } = commands.find((command) => command.name() === name);
      const flags = words.filter((word) => /^--?[a-z][a-z-]*$/.test(word));
      expect(
        options.flatMap((it) => [it.long, it.short]),
        line,
      ).to.include.members(flags);
    }
  });

  /** What each command of a page prints, in order. Those for a cluster are not run. */
  const outputs = {
    "README.md": [COUNTS, ["1"], []],
    "docs/command.md": [["2"], ["192.0.2.1,2", "192.0.2.2,1"], ["2,900", "id,ms"]],
    "docs/shell.md": [["6"]],
    "docs/monitoring.md": [["10"], ["10"], []],
  };

  for (const [page, expected] of Object.entries(outputs)) {
    it(`run as ${page} says`, async () => {
      const commands = commandsOf(page);
      expect(commands, "commands with an output in this test").to.have.length(expected.length);
      const env = { ...process.env, NODE: process.execPath, VONK };
      await Promise.all(
        commands.map(async (command, i) => {
          const cwd = newFolder({
            events: readFileSync("test/events/log/fixtures/format-1.jsonl"),
          });
          // macOS's zcat reads only .Z files.
          const script = `vonk() { "$NODE" "$VONK" "$@"; }; zcat() { gzip -dc "$@"; }
            ${command.replace(/\S*spark-events\S*/, "events")}`;
          const running = promisify(execFile)("sh", ["-c", script], { cwd, env });
          running.child.stdin.end();
          expect(sorted((await running).stdout), command).to.deep.equal(expected[i]);
          expect(existsSync(join(cwd, "run.html")), command).to.equal(command.includes("run.html"));
        }),
      );
    });
  }

  it("explain the word count as shown", async () => {
    const shown = blocksOf("docs/command.md", "").find((it) => it.startsWith("$ vonk explain"));
    const [command, ...output] = shown.split("\n");
    const [name, ...args] = command.split(" ").slice(2);
    const cwd = newFolder({ "book.txt": "whale".repeat(19) });
    const { stdout } = await vonk([name, "--master", "local[2]", ...args], { cwd });
    expect(stdout).to.equal(output.join("\n"));
  });

  it("give the shell's last answer as shown", async () => {
    const lines = blocksOf("docs/shell.md", "")[0].trimEnd().split("\n");
    const input = lines.flatMap((line) => /^vonk> (.*)/.exec(line)?.[1] ?? []).join("\n");
    const { stdout } = await vonk(["shell"], { cwd: newFolder(), input });
    expect(stdout.trimEnd().split("\n").at(-1)).to.equal(lines.at(-1));
  });
});
