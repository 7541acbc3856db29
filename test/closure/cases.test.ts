import { expect } from "chai";
import { transformSync } from "esbuild";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import {
  cases,
  checkOutcome,
  type Outcomes,
  outcomesIn,
  projectOfCases,
  submitCases,
} from "../closure-cases/cases.ts";
import { writeFiles } from "../support/command.ts";

describe("functions under vonk submit", () => {
  let outcomes: Outcomes;
  before(async () => {
    outcomes = await submitCases(["--master", "local[2]"]);
  });
  for (const each of cases) it(each.name, () => checkOutcome(each, outcomes));
});

describe("functions in a library", () => {
  const imports = `import { SparkConf, SparkContext } from "vonk"; import runAll from "./run-all.ts";`;
  const run = `async () => {
    const sc = new SparkContext(new SparkConf().setMaster("local[1]"));
    await runAll(sc);
    await sc.stop();
  }`;
  const script = `${imports} (${run})();`;
  const test = `it("runs", ${run});`;
  const esModules = { "package.json": `{ "type": "module" }` };
  const mocha = fileURLToPath(new URL("../../node_modules/mocha/bin/mocha.js", import.meta.url));

  async function check(cwd: string, files: Record<string, string>, args: string[]) {
    await promisify(execFile)(process.execPath, args, { cwd: writeFiles(cwd, files) });
    const outcomes = outcomesIn(cwd);
    const failures = cases.flatMap((each) => {
      if (each.mayFailAsLibrary && outcomes[each.name].error?.includes(each.mayFailAsLibrary)) {
        return [];
      }
      try {
        checkOutcome(each, outcomes);
        return [];
      } catch {
        return `${each.name}: ${JSON.stringify(outcomes[each.name])}`;
      }
    });
    expect(failures, failures.join("\n")).to.have.length(0);
  }

  it("give the same answer or name a way out under plain node", () => {
    const toJavaScript = (name: string, text: string) => {
      if (!name.endsWith(".ts")) return [name, text];
      const { code } = transformSync(text, { loader: "ts" });
      return [name.replace(/ts$/, "js"), code.replaceAll('.ts"', '.js"')];
    };
    const files = { ...esModules, "main.js": toJavaScript("main.ts", script)[1] };
    return check(projectOfCases(toJavaScript), files, ["main.js"]);
  });

  it("do so under tsx, in a CommonJS project", () =>
    check(projectOfCases(), { "main.ts": script }, ["--import=tsx", "main.ts"]));

  it("do so under mocha with tsx", () => {
    const files = { ...esModules, "job.test.ts": imports + test };
    const args = ["--import=tsx", mocha, "--no-config", "--timeout=0", "job.test.ts"];
    return check(projectOfCases(), files, args);
  });

  it("do so under Vitest", () => {
    const files = {
      ...esModules,
      "job.test.ts": `import { it } from "vitest"; ${imports} ${test}`,
    };
    const args = ["node_modules/vitest/vitest.mjs", "run", "--testTimeout=0"];
    return check(projectOfCases(), files, args);
  });
});
