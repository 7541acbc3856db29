import { expect } from "chai";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { writeFiles } from "../test/support/command.ts";
import { S3Server } from "../test/support/s3-server.ts";
import { CHECKOUT, env, freshClone, newFolder, run } from "./machine.ts";
import { COUNTS, PROJECT } from "./project.ts";

const TSC = join(CHECKOUT, "node_modules/typescript/bin/tsc");

let store: S3Server;
before(async () => {
  if (!process.env.WEED) throw new Error("Set WEED to the path of SeaweedFS's program, weed.");
  store = await S3Server.start(process.env.WEED, ["lake"]);
  env.AWS_ENDPOINT_URL = store.endpoint;
});
after(() => store?.stop());

describe("a fresh clone", () => {
  it("names no registry in its lock file", () => {
    expect(readFileSync(join(CHECKOUT, "package-lock.json"), "utf8")).not.to.include('"resolved"');
  });

  it("sets itself up for npm start, which prints only the counts", async () => {
    const clone = await freshClone();
    const stdout = await run(clone, "npm", "start");
    // npm itself names each script that it runs, after "> ".
    const lines = stdout.split("\n").filter((line) => line !== "" && !line.startsWith("> "));
    expect(lines).to.include("fire,4");
    for (const line of lines) expect(line).to.match(/^\w+,\d+$/);
    expect(await run(clone, "npm", "start", "--silent")).to.equal(`${lines.join("\n")}\n`);
    expect(await run(clone, "git", "status", "--porcelain")).to.equal("");
  });

  it("sets itself up for npm test", async () => {
    const stdout = await run(await freshClone(), "npm", "test", "--", "-f", "jobs/wordcount.ts");
    expect(stdout).to.match(/\b[1-9]\d* passing/);
  });
});

describe("the tarball", () => {
  let tarball: string;
  let project: string;

  before(async () => {
    const clone = await freshClone();
    tarball = join(clone, (await run(clone, "npm", "pack", "--silent")).trim());
    project = newFolder(PROJECT);
    await run(project, "npm", "install", tarball);
  });

  it("holds only what runs, one file of types, the README and the licence", async () => {
    const names = (await run(project, "tar", "-tzf", tarball)).trim().split("\n");
    const isBuilt = (name) =>
      /^package\/dist\/([^/]+\.(c?js|css|wasm)|bridge\/\w+\.java)$/.test(name);
    expect(names.filter((name) => !isBuilt(name))).to.have.members(
      [
        "LICENSE",
        "README.md",
        "package.json",
        "bin/vonk.js",
        "dist/licences.txt",
        "dist/types/index.d.ts",
      ].map((name) => `package/${name}`),
    );
  });

  describe("in a project", () => {
    worksInProject(() => project);

    it("brings every library that the formats and the console load", async () => {
      const options = ["--format", "table", "--progress", "dashboard", "--report", "run.html"];
      const stdout = await run(project, "npx", "--no", "vonk", "submit", ...options, "formats.ts");
      expect(stdout).to.include("name").and.include("é");
      expect(readFileSync(join(project, "run.html"), "utf8")).to.include("formats.ts");
    });
  });

  describe("installed globally", () => {
    let vonk: string;

    before(async () => {
      const prefix = newFolder();
      await run(prefix, "npm", "install", "--global", "--prefix", prefix, tarball);
      vonk = join(prefix, "bin", "vonk");
    });

    it("runs a job from a folder with no package.json and no install", async () => {
      const folder = newFolder(PROJECT);
      rmSync(join(folder, "package.json"));
      expect(await run(folder, vonk, "submit", "job.ts", "book.txt")).to.equal(COUNTS);
      expect(await run(folder, vonk, "eval", "lines.count()", "book.txt")).to.equal("2\n");
      expect(existsSync(join(folder, "node_modules"))).to.equal(false);
    });

    it("uses only itself where the job's folder has another install", async () => {
      expect(await run(project, vonk, "submit", "job.ts", "book.txt")).to.equal(COUNTS);
      expect(await run(project, vonk, "submit", "script.js")).to.equal("10,21\n");
      expect(await run(project, vonk, "submit", "script.cjs")).to.equal("20\n");
    });

    it("gives itself to a package that imports or requires vonk", async () => {
      const partition = "() => TaskContext.get().partitionId()";
      writeFiles(project, {
        "node_modules/modern/package.json": `{ "type": "module", "exports": "./index.js" }`,
        "node_modules/modern/index.js": `import { TaskContext } from "vonk"; export const a = ${partition};`,
        "node_modules/classic/index.js": `const { TaskContext } = require("vonk"); exports.b = ${partition};`,
        "packages.ts": `
          import { a } from "modern";
          import { b } from "classic";
          export default (sc) => sc.range(0, 2, 1, 2).map(() => [a(), b()]);`,
      });
      expect(await run(project, vonk, "submit", "packages.ts")).to.equal("0,0\n1,1\n");
    });

    it("takes a partitioner that such a package made", async () => {
      writeFiles(project, {
        "node_modules/halves/package.json": `{ "type": "module", "exports": "./index.js" }`,
        "node_modules/halves/index.js": `import { HashPartitioner } from "vonk"; export const halves = new HashPartitioner(2);`,
        "halves.ts": `
          import { halves } from "halves";
          import { defineJob } from "vonk";
          export default defineJob((sc) =>
            sc.range(0, 4).keyBy((n) => n).partitionBy(halves).values().glom());`,
      });
      expect(await run(project, vonk, "submit", "halves.ts")).to.equal("0,2\n1,3\n");
    });
  });
});

describe("a git URL", () => {
  let project: string;

  before(async () => {
    project = newFolder(PROJECT);
    await run(project, "npm", "install", `git+${pathToFileURL(await freshClone())}`);
  });

  worksInProject(() => project);
});

function worksInProject(project: () => string) {
  it("runs a job with npx", async () => {
    const stdout = await run(project(), "npx", "--no", "vonk", "submit", "job.ts", "book.txt");
    expect(stdout).to.equal(COUNTS);
  });

  it("saves and reads Parquet on disk and on S3, and resumes that job", async () => {
    const paths = ["days", `s3://lake/${crypto.randomUUID()}`];
    writeFiles(project(), {
      "days.ts": `export default async (sc, paths) => {
        const rows = sc.range(0, 4, 1, 1).map((n) => (n || console.log("computed"), { day: n % 2, n }));
        for (const path of paths) await rows.saveAsParquet(path, { partitionBy: ["day"] });
        return sc.parquet(paths).filter((row) => row.day === 1).map((row) => row.n).sum();
      };`,
    });
    const submit = (...options: string[]) =>
      run(project(), "npx", "--no", "vonk", "submit", ...options, "days.ts", ...paths);
    expect(await submit("--resume", "kept")).to.equal("computed\ncomputed\n8\n");
    expect(await submit("--resume", "kept")).to.equal("8\n");
  });

  it("can be imported and required under plain node", async () => {
    expect(await run(project(), "node", "script.js")).to.equal("10,21\n");
    expect(await run(project(), "node", "script.cjs")).to.equal("20\n");
  });

  for (const [module, resolution] of [
    ["nodenext", "nodenext"],
    ["preserve", "bundler"],
  ]) {
    it(`has types that compile, without skipLibCheck, for ${resolution}`, async () => {
      const options = `--noEmit --strict --target es2022 --lib es2022 --module ${module} --moduleResolution ${resolution}`;
      const files = ["types.ts", "job.ts", "formats.ts"];
      expect(await run(project(), "node", TSC, ...options.split(" "), ...files)).to.equal("");
    });
  }
}
