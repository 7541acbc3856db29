import { expect } from "chai";
import { statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { type Files, tempFolder, vonk, writeFiles } from "../support/command.ts";
import { takeLog } from "./runs.ts";

/** Each case is an RDD of one record that says which version, "old" or "new", it has seen. */
interface Case {
  top?: (version: string) => string;
  /** A function of one record, or with `rdd` the whole RDD. */
  f?: string | ((version: string) => string);
  rdd?: string;
  files?: (version: string) => Files;
  env?: (version: string) => Record<string, string>;
}

const text = (name: string) => (version: string) => ({ [name]: version });
const npmPackage = (name: string, version: string, code: string, extra = {}) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, version, ...extra }),
  [`node_modules/${name}/index.js`]: code,
});

const CASES: Record<string, Case> = {
  "a function": { f: (v) => `() => "${v}"` },
  "a captured value": {
    top: (v) => `const deep = new Map([[1, { a: ["${v}"] }]]);`,
    f: "() => deep.get(1).a[0]",
  },
  "a broadcast": {
    top: (v) => `const table = sc.broadcast({ v: "${v}" });`,
    f: "() => table.value.v",
  },
  "a helper in another file": {
    f: "() => helper()",
    files: (v) => ({
      "helper.ts": `const inner = () => "${v}"; export const helper = () => inner();`,
    }),
  },
  "the method of a record's class": {
    top: (v) => `class Row { say() { return "${v}"; } }`,
    rdd: "sc.parallelize([new Row()], 1).map((row) => row.say())",
  },
  "an input with its size and time kept": {
    rdd: "sc.textFile('input.txt', 1)",
    files: text("input.txt"),
  },
  "a file": { f: "() => readFileSync('sync.txt', 'utf8')", files: text("sync.txt") },
  "a file that is read by fs itself": {
    rdd: "sc.parallelize(['direct.txt'], 1).mapAsync(readFile).map(String)",
    files: text("direct.txt"),
  },
  "a stream": {
    rdd: "one.mapAsync(async () => (await fs.createReadStream('stream.txt').toArray()).join())",
    files: text("stream.txt"),
  },
  "a file that was missing": {
    f: "() => (fs.existsSync('flag') ? 'new' : 'old')",
    files: (v) => (v === "new" ? { flag: "" } : {}),
  },
  "a folder": { f: "() => fs.readdirSync('folder')[0]", files: (v) => ({ [`folder/${v}`]: "" }) },
  "a file that an earlier task read for perExecutor": {
    top: () => "const loaded = perExecutor(() => readFileSync('once.txt', 'utf8'));",
    rdd: "sc.parallelize([1, 2], 2).map((n) => [n, loaded()]).filter(([n]) => n === 2).values()",
    files: text("once.txt"),
  },
  "an added file": {
    top: () => "sc.addFile('added.txt');",
    f: "() => readFileSync(SparkFiles.get('added.txt'), 'utf8')",
    files: text("added.txt"),
  },
  "an added file that the driver has found": {
    top: () => "sc.addFile('found.txt'); const found = SparkFiles.get('found.txt');",
    f: "() => readFileSync(found, 'utf8')",
    files: text("found.txt"),
  },
  "a named variable": { f: "() => process.env.NAMED", env: (v) => ({ NAMED: v }) },
  "a variable with a computed name": {
    top: () => "const { env } = process, names = ['COMPUTED'];",
    rdd: "sc.range(0, 1, 1, 1).map((n) => env[names[n]])",
    env: (v) => ({ COMPUTED: v }),
  },
  "a local property": {
    top: (v) => `sc.setLocalProperty("which", "${v}");`,
    f: "() => TaskContext.get().getLocalProperty('which')",
  },
  "a piped script": {
    rdd: "one.pipe(['sh', 'say.sh'])",
    files: (v) => ({ "say.sh": `echo ${v}` }),
  },
  "a script that a piped script runs, and its data": {
    rdd: "one.pipe(['sh', 'bin/outer.sh'])",
    files: (v) => ({
      "bin/outer.sh": '. "$(dirname "$0")/inner.sh"',
      "bin/inner.sh": "cat data.txt",
      "data.txt": v,
    }),
  },
  "a module that was missing": {
    rdd: "one.mapAsync(() => import('./optional.mjs').then(() => 'new', () => 'old'))",
    files: (v) => (v === "new" ? { "optional.mjs": "" } : {}),
  },
  "the home folder": {
    f: "() => process.getBuiltinModule('os').homedir().slice(-3)",
    env: (v) => ({ HOME: `/nowhere/${v}` }),
  },
  "a variable with a computed name like a terminal's": {
    top: () => "const setting = (name) => process.env[name];",
    f: "() => setting('TERM_LIST')",
    env: (v) => ({ TERM_LIST: v }),
  },
  "a file that the task made because it was missing": {
    f: "() => (fs.existsSync('made') || fs.writeFileSync('made', 'old'), readFileSync('made', 'utf8'))",
    files: (v) => (v === "new" ? { made: v } : {}),
  },
  "a linked package": {
    f: "() => linked()",
    files: (v) => ({
      "linked/index.js": `export const linked = () => "${v}";`,
      "linked/package.json": '{"type":"module"}',
    }),
  },
  "a package's dependency": {
    f: "() => outer.say()",
    files: (v) => ({
      ...npmPackage("outer", "1.0.0", "exports.say = () => require('inner');", {
        dependencies: { inner: "*" },
      }),
      ...npmPackage("inner", v === "old" ? "1.0.0" : "1.0.1", `module.exports = "${v}";`),
    }),
  },
  "the set-up of a package": {
    top: (v) => `settable.configure("${v}");`,
    f: "() => settable.say()",
    files: () =>
      npmPackage(
        "settable",
        "1.0.0",
        "let it; exports.configure = (v) => { it = v; }; exports.say = () => it;",
      ),
  },
  "a file that a package reads when it loads": {
    f: "() => reader.say()",
    files: (v) => ({
      ...npmPackage(
        "reader",
        "1.0.0",
        "const it = require('fs').readFileSync('config.txt', 'utf8'); exports.say = () => it;",
      ),
      "config.txt": v,
    }),
  },
  "a module that a task imports": {
    rdd: "one.mapAsync(async () => (await import('./lazy.mjs')).it)",
    files: (v) => ({
      "lazy.mjs": `export { it } from "./lazier.mjs";`,
      "lazier.mjs": `export const it = "${v}";`,
    }),
  },
};

/** These share the state of an executor's modules, or the whole environment. */
const ENTANGLED = /package|module|piped/;

function jobFor(versionOf: (name: string) => string, preamble = ""): string {
  const cases = Object.entries(CASES).map(([name, { top, f, rdd }]) => {
    const version = versionOf(name);
    const source = rdd ?? `one.map(${typeof f === "function" ? f(version) : f})`;
    const logged = `${source}.map((it) => (fs.appendFileSync("log", "${name}\\n"), it))`;
    return `${top?.(version) ?? ""}\nseen["${name}"] = (await ${logged}.collect()).join();`;
  });
  return `${preamble}
    import fs, { readFileSync } from "node:fs";
    import { readFile } from "node:fs/promises";
    import { perExecutor, SparkFiles, TaskContext } from "vonk";
    import { linked } from "linked";
    import outer from "outer";
    import reader from "reader";
    import settable from "settable";
    import { helper } from "./helper.ts";
    export default async function (sc) {
      const seen = {}, one = sc.parallelize([1], 1);
      ${cases.join("\n")}
      console.log(JSON.stringify(seen));
    }`;
}

describe("a resumed run", () => {
  const names = Object.keys(CASES);
  const dir = tempFolder({ "node_modules/.keep": "", "linked/.keep": "" });
  symlinkSync(join(dir, "linked"), join(dir, "node_modules/linked"));
  const written = new Map<string, string>();

  async function run(changed: string[], preamble?: string) {
    const versionOf = (name: string) => (changed.includes(name) ? "new" : "old");
    const env = {};
    for (const [name, { files, env: envOf }] of Object.entries(CASES)) {
      Object.assign(env, envOf?.(versionOf(name)));
      if (written.get(name) === versionOf(name)) continue;
      written.set(name, versionOf(name));
      writeFiles(dir, files?.(versionOf(name)));
      if (name.includes("time kept")) utimesSync(join(dir, "input.txt"), 1e9, 1e9);
    }
    const files = { "job.ts": jobFor(versionOf, preamble) };
    const options = [
      "--master",
      "local[1]",
      "--resume",
      "resume",
      "-c",
      "spark.vonk.optimizer.minInputSize=0",
    ];
    const { stdout, stderr, status } = await vonk(["submit", ...options, "job.ts"], {
      cwd: dir,
      files,
      env,
    });
    expect(status, stderr).to.equal(0);
    expect(JSON.parse(stdout)).to.deep.equal(
      Object.fromEntries(names.map((it) => [it, versionOf(it)])),
    );
    return { ran: takeLog(join(dir, "log")), stderr };
  }

  before(async () => expect((await run([])).ran).to.deep.equal(names));

  it("runs nothing after comments, new lines and a variable that the compiler must tell apart", async () => {
    const { ran, stderr } = await run(
      [],
      "// A comment.\n\nconst it = 1, n = 2;\nconsole.error(it + n);",
    );
    expect(ran).to.deep.equal([]);
    expect(stderr).to.match(/Reused (\d+) of \1 tasks from /);
    expect(statSync(join(dir, "resume")).mode & 0o777).to.equal(0o700);
  });

  it("notices each change, runs only what it reaches, and says why", async () => {
    const changed: string[] = [];
    let stderr = "";
    for (const half of [0, 1]) {
      const now = names.filter((_, index) => index % 2 === half);
      changed.push(...now);
      const result = await run(changed);
      const apart = (all: string[]) => all.filter((name) => !ENTANGLED.test(name));
      expect(apart(result.ran)).to.deep.equal(apart(now));
      stderr += result.stderr;
    }
    expect(stderr).to.match(/1 to run: a function changed in map at job.ts:\d+\./);
    expect(stderr).to.include(`1 to run: the file ${join(dir, "sync.txt")} changed.`);
    expect(stderr).to.include("1 to run: the environment variable NAMED changed.");
  });
});
