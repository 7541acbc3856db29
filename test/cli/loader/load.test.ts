import { expect } from "chai";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { tempFolder, vonk } from "../../support/command.ts";

const submit = (files: Record<string, string>, job = Object.keys(files)[0]) =>
  vonk(["submit", "--master", "local[1]", job], { files });

async function output(files: Record<string, string>): Promise<string> {
  const { stdout, stderr } = await submit(files);
  expect(stderr).to.equal("");
  return stdout.trim();
}

describe("the loader", () => {
  it("follows the paths of tsconfig.json, also from another folder and in a task", async () => {
    const printed = await output({
      "app/jobs/job.ts": `
        import { a } from "@/lib";
        import { b } from "shared/b.js";
        import { c } from "c";
        export { a as again } from "@/lib";
        const { d } = await import("@/" + "d");
        export default (sc) =>
          sc.parallelize([0], 1).mapAsync(async () => a() + b + c + d + (await import("@/e")).e);`,
      "app/tsconfig.json": `{ "extends": "./base.json", /* a comment */ }`,
      "app/base.json": JSON.stringify({
        compilerOptions: { baseUrl: ".", paths: { "@/*": ["none/*", "src/*"], c: ["c.d.ts"] } },
      }),
      "app/src/lib/index.ts": `import { letter } from "@/letter.cts"; export const a = () => letter;`,
      "app/src/letter.cts": `exports.letter = require("@/a.json");`,
      "app/src/a.json": `"a"`,
      "app/shared/b.ts": `export const b: string = "b";`,
      "app/c.d.ts": `export declare const c: string;`,
      "app/node_modules/c/index.js": `exports.c = "c";`,
      "app/src/d/index.tsx": `export const d = "d";`,
      "app/src/e.mjs": `export const e = "e";`,
    });
    expect(printed).to.equal("abcde");
  });

  it("blames a broken tsconfig.json only when an import is not found", async () => {
    const project = {
      "tsconfig.json": `{ "extends": "@tsconfig/missing" }`,
      "node_modules/c/index.js": `exports.c = "c";`,
    };
    const job = (name) => `import { c } from "${name}"; export default () => c;`;
    expect(await output({ "job.ts": job("c"), ...project })).to.equal("c");
    const { stderr } = await submit({ "job.ts": job("@/c"), ...project });
    expect(stderr).to.match(/hint: The tsconfig.json .* could not be read: .*@tsconfig\/missing/);
  });

  it("finds siblings however they are written, in a folder that says CommonJS", async () => {
    const printed = await output({
      "job.ts": `
        import { a } from "./a";
        import { b } from "./b.js";
        import { c } from "./c";
        import { d } from "./d.mjs";
        import e from "./e.json";
        import f from "./f.cts";
        import type { Missing } from "./missing";
        const { g } = await import("./g.ts");
        export default (sc) => sc.parallelize([0], 1).map(() => a + b + c + d + e + f.f + g);`,
      "package.json": `{ "type": "commonjs" }`,
      "a.ts": `export const a: string = "a";`,
      "b.ts": `export enum B { b = "b" } export const b = B.b;`,
      "c/index.ts": `export { c } from "../c.js";`,
      "c.js": `export const c = "c";`,
      "d.mts": `export const d = "d" as const;`,
      "e.json": `"e"`,
      "f.cts": `const f: string = "f"; module.exports = { f };`,
      "g.ts": `export const g = "g";`,
    });
    expect(printed).to.equal("abcdefg");
  });

  it("runs a CommonJS job that requires vonk and TypeScript", async () => {
    const printed = await output({
      "job.js": `
        const { defineJob } = require("vonk");
        const { Scaler } = require("./scaler");
        module.exports = defineJob((sc) => sc.parallelize([2], 1).map(new Scaler().scale));`,
      "scaler.ts": `export class Scaler { #by = 3; scale = (x: number) => x * this.#by; }`,
    });
    expect(printed).to.equal("6");
  });

  it("runs a script once, as Windows saves it, with a first line for the shell and an await", async () => {
    const lines = [
      "\uFEFF#!/usr/bin/env vonk",
      `import { SparkContext } from "vonk";`,
      `console.log("once");`,
      "const sc = new SparkContext();",
      "console.log(await sc.parallelize(['é'], 1).map((x) => `${x}\r\n`.length).first());",
    ];
    expect(await output({ "job.ts": lines.join("\r\n") })).to.equal("once\n2");
  });

  it("treats a linked workspace package as the user's own TypeScript", async () => {
    const cwd = tempFolder({
      "job.ts": `import { add } from "shared"; export default (sc) => sc.parallelize([1], 1).map(add);`,
      "shared/package.json": `{ "name": "shared", "main": "main.ts" }`,
      "shared/main.ts": `console.log("loaded"); export const add = (x: number) => x + 1;`,
      "node_modules/.keep": "",
    });
    symlinkSync(join(cwd, "shared"), join(cwd, "node_modules/shared"));
    expect((await vonk(["submit", "job.ts"], { cwd })).stdout).to.equal("loaded\n2\n");
  });

  it("carries classes with decorators, and functions with using", async () => {
    const printed = await output({
      "job.ts": `
        const twice = (method) => function (x) { return method.call(this, method.call(this, x)); };
        class Adder { step = 2; @twice add(x: number) { return x + this.step; } }
        const adder = new Adder();
        export default (sc) => sc.parallelize([1], 1).map((x) => {
          const log = [];
          { using _ = { [Symbol.dispose]: () => log.push("disposed") }; }
          return [adder.add(x), new Adder().add(x), ...log];
        });`,
    });
    expect(printed).to.equal("5,5,disposed");
  });

  const says = (name: string, head = "") =>
    `${head}\nconsole.log("${name}"); export const ${name} = 1;`;
  const orders: [string, Record<string, string>, string][] = [
    [
      "shared by two",
      {
        "a.ts": says("a", `import "./c";`),
        "b.ts": says("b", `import "./c.js";`),
        "c.ts": says("c"),
      },
      "c a b",
    ],
    [
      "in a cycle",
      { "a.ts": says("a", `import "./b";`), "b.ts": says("b", `import "./a";`) },
      "b a",
    ],
    [
      "that await",
      { "a.ts": `console.log("early"); await null; ${says("a")}`, "b.ts": says("b") },
      "early b a",
    ],
    [
      "around a package",
      {
        "a.ts": says("a"),
        "b.ts": says("b", `import "noisy"; import "./c";`),
        "c.ts": says("c"),
        "node_modules/noisy/index.js": `console.log("noisy");`,
      },
      "a noisy c b",
    ],
    [
      "that import later",
      { "a.ts": `export const a = () => import("./c");`, "b.ts": says("b"), "c.ts": says("c") },
      "b c",
    ],
  ];
  for (const [kind, files, order] of orders) {
    it(`runs files ${kind} once each, in Node's order`, async () => {
      const job = `import { a } from "./a"; import "./b"; if (typeof a === "function") await a(); export default () => "job";`;
      expect((await output({ "job.ts": job, ...files })).split("\n").join(" ")).to.equal(
        `${order} job`,
      );
    });
  }

  for (const [importer, start] of [
    [
      "a package",
      `import { load } from "plugins"; await load(new URL("./a.ts", import.meta.url));`,
    ],
    [
      "a required file",
      `import { createRequire } from "node:module"; await createRequire(import.meta.url)("./b");`,
    ],
  ]) {
    it(`compiles a file that ${importer} imports for the job`, async () => {
      const printed = await output({
        "job.ts": `${start} export default () => "job";`,
        "a.ts": says("a"),
        "b.cjs": `module.exports = import("./a.ts");`,
        "node_modules/plugins/index.js": "exports.load = (url) => import(url);",
      });
      expect(printed).to.equal("a\njob");
    });
  }

  it("names an export that a sibling lacks, and the line of a sibling's error", async () => {
    const job = `import { nope } from "./other"; export default () => nope;`;
    const missing = await submit({ "job.ts": job, "other.ts": "export const yes = 1;" });
    expect(missing.stderr).to.match(/other.*does not provide an export named 'nope'/);
    const other = `type A = 1;\n\nexport const nope = 1;\nthrow new Error("early");`;
    const thrown = await submit({ "job.ts": job, "other.ts": other });
    expect(thrown.stderr).to.match(/early\n.*other\.ts:4:7/);
  });

  it("points at a syntax error in a sibling", async () => {
    const { status, stderr } = await submit({
      "job.ts": `import "./other";`,
      "other.ts": `\nconst é: = 1;`,
    });
    expect(status).to.equal(1);
    expect(stderr).to.include(`other.ts:2:10: Unexpected "="\n  const é: = 1;\n           ^`);
  });

  it("names the TypeScript line of an error in the driver", async () => {
    const { stderr } = await submit({ "job.ts": `type A = 1;\n\nthrow new Error("early");` });
    expect(stderr).to.match(/early\n.*job\.ts:3:7/);
  });
});
