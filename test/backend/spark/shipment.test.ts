import { expect } from "chai";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { placeOf, Shipment } from "../../../src/backend/spark/shipment.ts";
import { tempFolder } from "../../support/command.ts";

function packageAt(folder: string, code: string, dependencies = {}) {
  return {
    [`${folder}/package.json`]: JSON.stringify({ dependencies }),
    [`${folder}/index.js`]: `module.exports = ${code}`,
  };
}

function shipped(project: string, source: string) {
  const shipment = new Shipment();
  shipment.addImportsOf(source, project);
  return shipment.take();
}

/** Evaluates `source` on what is shipped for it, with the project itself gone. */
function onWorker(project: string, source: string): string {
  const root = tempFolder();
  for (const entry of shipped(project, source)) {
    const path = join(root, entry.place);
    mkdirSync(dirname(path), { recursive: true });
    if ("file" in entry) cpSync(entry.file, path, { dereference: true });
    else symlinkSync(join(root, entry.link), path);
  }
  rmSync(project, { recursive: true });
  return execFileSync(process.execPath, ["-p", source], {
    cwd: join(root, placeOf(project)),
    encoding: "utf8",
  }).trim();
}

describe("what is sent to workers", () => {
  it("gives each package its own version of a dependency, also in a cycle", () => {
    const project = tempFolder({
      ...packageAt("node_modules/@team/a", 'require("b")', { b: "1", uninstalled: "1" }),
      ...packageAt("node_modules/@team/a/node_modules/b", "1", { "@team/a": "1" }),
      ...packageAt("node_modules/b", "2"),
    });
    expect(onWorker(project, '[require("@team/a/index.js"), require("b")].join()')).to.equal("1,2");
  });

  it("keeps the links of pnpm, so that a package is loaded once", () => {
    const store = "node_modules/.pnpm";
    const project = tempFolder({
      ...packageAt(`${store}/a@1/node_modules/a`, 'require("b")', { b: "1" }),
      ...packageAt(`${store}/b@1/node_modules/b`, "{}"),
    });
    symlinkSync(".pnpm/a@1/node_modules/a", join(project, "node_modules/a"));
    symlinkSync(".pnpm/b@1/node_modules/b", join(project, "node_modules/b"));
    symlinkSync("../../b@1/node_modules/b", join(project, store, "a@1/node_modules/b"));
    expect(onWorker(project, 'require("a") === require("b")')).to.equal("true");
  });

  it("has the job's own files that a task loads, with what those load", () => {
    const project = tempFolder({
      "lib/rates.js": 'module.exports = require("../rates.json").euro * require("b")',
      "rates.json": '{ "euro": 3 }',
      ...packageAt("node_modules/b", "2"),
    });
    expect(onWorker(project, 'require("./lib/rates")')).to.equal("6");
  });

  it("leaves out packages that are not named, types, and the rest of the job's folder", () => {
    const project = tempFolder({
      ...packageAt("node_modules/a", "1"),
      ...packageAt("node_modules/unused", "1"),
      "node_modules/a/index.d.ts": "",
      "helper.js": "",
      ".env": "",
    });
    const places = shipped(
      project,
      'import a from "a"; import "./helper.js"; import "node:fs";',
    ).map(({ place }) => place);
    expect(places).to.have.members(
      ["index.js", "package.json"].map((it) => placeOf(join(project, "node_modules/a", it))),
    );
  });

  it("is sent once", () => {
    const project = tempFolder(packageAt("node_modules/a", "1"));
    const shipment = new Shipment();
    const counts = [1, 2].map(
      () => (shipment.addImportsOf('require("a")', project), shipment.take().length),
    );
    expect(counts).to.eql([2, 0]);
  });
});
