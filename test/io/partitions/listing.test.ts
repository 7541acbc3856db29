import { expect } from "chai";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join, relative } from "node:path";
import { FileSystems } from "../../../src/io/fs/file-systems.ts";
import { listFiles } from "../../../src/io/fs/listing.ts";
import { LocalFileSystem } from "../../../src/io/fs/local.ts";
import { tempFolder, writeFiles } from "../../support/command.ts";

describe("listing a dataset", () => {
  it("starts again if a save is committed meanwhile", () => {
    const root = tempFolder({ "k=1/old": "1", "k=2/old": "1" });
    let save: Record<string, string> = { "k=1/new": "2", "k=2/new": "2", _SUCCESS: "" };
    class Busy extends LocalFileSystem {
      override list(folder: string) {
        if (folder.endsWith("k=2")) {
          writeFiles(root, save);
          save = {};
        }
        return super.list(folder);
      }
    }
    const files = listFiles(new FileSystems({ local: new Busy() }), root, {
      entersPartitions: true,
    });
    const names = files.map(({ path }) => relative(root, path));
    expect(names).to.deep.equal(["k=1/new", "k=1/old", "k=2/new", "k=2/old"]);
  });

  it("starts again if a save straight into one partition is committed meanwhile", () => {
    const root = tempFolder({ _SUCCESS: "", ".vonk-staging-1/_": "", "k=1/old": "1" });
    let save: Record<string, string> = { "k=1/new": "2", "k=1/_SUCCESS": "" };
    class Busy extends LocalFileSystem {
      override list(folder: string) {
        const entries = super.list(folder);
        if (folder.endsWith("k=1")) {
          writeFiles(root, save);
          save = {};
        }
        return entries;
      }
    }
    const files = listFiles(new FileSystems({ local: new Busy() }), root, { recursive: true });
    expect(files.map(({ path }) => relative(root, path))).to.deep.equal(["k=1/new", "k=1/old"]);
  });

  it("does not list the parent again for each folder that is named", () => {
    const names = Array.from({ length: 50 }, (_, k) => `k=${k}`);
    const root = tempFolder(Object.fromEntries(names.map((name) => [`${name}/part`, "1"])));
    const { readdirSync } = fs;
    let count = 0;
    fs.readdirSync = (path, options: any): any => {
      if (path === root) count++;
      return readdirSync(path, options);
    };
    syncBuiltinESMExports();
    try {
      const paths = names.map((name) => join(root, name));
      expect(listFiles(new FileSystems(), paths)).to.have.length(50);
    } finally {
      fs.readdirSync = readdirSync;
      syncBuiltinESMExports();
    }
    expect(count).to.be.within(1, 4);
  });
});
