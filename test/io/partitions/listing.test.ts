import { expect } from "chai";
import { relative } from "node:path";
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
});
