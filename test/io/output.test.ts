import { expect } from "chai";
import fs, { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { OutputCommitter } from "../../src/io/output.ts";
import { SparkException } from "../../src/common/errors.ts";
import { tempFolder, writeFiles } from "../support/command.ts";
import { withFailingCall } from "./failing-calls.ts";
import { read, refusal, save, writePart } from "./harness.ts";

const OLD_OUTPUT = { "out/part-00000": "old\n", "out/part-00007": "older\n", "out/_SUCCESS": "" };

describe("the output committer", () => {
  it("lays parts out as Spark does, in folders that it makes", async () => {
    const out = await save(
      "text",
      [[], ["één", ["a", 1], { b: 2 }]],
      {},
      join(tempFolder(), "a/b"),
    );
    const files = readdirSync(out).map((name) => [name, readFileSync(join(out, name), "utf8")]);
    expect(files).to.deep.equal([
      ["_SUCCESS", ""],
      ["part-00000", ""],
      ["part-00001", 'één\na,1\n{"b":2}\n'],
    ]);
  });

  it("names parts for their format, and may overwrite each kind", async () => {
    const out = join(tempFolder(), "out");
    const kinds = [
      ["text", { compression: "gzip" }, "part-00000.gz"],
      ["jsonLines", {}, "part-00000.jsonl"],
      ["csv", { compression: "gzip" }, "part-00000.csv.gz"],
      ["parquet", {}, "part-00000.parquet"],
      ["text", {}, "part-00000"],
    ] as const;
    for (const [format, options, name] of kinds) {
      await save(format, [[{ a: 1 }]], { ...options, overwrite: true }, out);
      expect(readdirSync(out)).to.deep.equal(["_SUCCESS", name]);
    }
  });

  it("joins the partitions in order into a single file, gzipped if its name says so", async () => {
    const lines = Array.from({ length: 100_000 }, (_, index) => `línea número ${index}`);
    const parts = [lines, [], ["x".repeat(2 ** 20), "last"]];
    const path = await save("text", parts, { singleFile: true }, join(tempFolder(), "all.txt.gz"));
    expect(gunzipSync(readFileSync(path)).toString()).to.equal(`${parts.flat().join("\n")}\n`);
  });

  it("writes a valid gzip file for no records", async () => {
    for (const parts of [[], [[]]]) {
      const path = await save("text", parts, { singleFile: true, compression: "gzip" });
      expect(readFileSync(path).length).to.be.above(0);
      expect(gunzipSync(readFileSync(path))).to.have.length(0);
    }
  });

  it("shows nothing before the commit, and then only the winning attempts", async () => {
    const dir = tempFolder();
    const committer = new OutputCommitter("save", join(dir, "out"), "text");
    const spec = committer.begin();
    const winner = await writePart(spec, 0, ["winner"]);
    await writePart(spec, 0, ["loser"]);
    expect(await read("text", dir)).to.deep.equal([]);
    await committer.commit([winner]);
    expect(await read("text", dir, { recursive: true })).to.deep.equal(["winner"]);
    expect(readdirSync(dir)).to.deep.equal(["out"]);
  });

  it("leaves nothing behind when it is aborted", async () => {
    const dir = tempFolder();
    const committer = new OutputCommitter("save", join(dir, "new/out"), "csv");
    const part = await writePart(committer.begin(), 0, [{ a: 1 }]);
    committer.abort();
    expect(await refusal(committer.commit([part]))).to.include("cancelled");
    expect(readdirSync(dir)).to.deep.equal([]);
  });

  it("refuses a target that exists before any work, and one that appears meanwhile", async () => {
    const dir = tempFolder(OLD_OUTPUT);
    expect(() => new OutputCommitter("save", join(dir, "out"), "text")).to.throw(
      /^Output directory .*out already exists.*overwrite: true/,
    );
    const committer = new OutputCommitter("save", join(dir, "late"), "text", { singleFile: true });
    committer.begin();
    writeFiles(dir, { late: "theirs" });
    expect(await refusal(committer.commit([]))).to.include("already exists");
    expect(readFileSync(join(dir, "late"), "utf8")).to.equal("theirs");
  });

  it("refuses a wrong path or option", () => {
    const file = join(tempFolder({ file: "" }), "file");
    const committer = (path: any, options?: any) => () =>
      new OutputCommitter("saveAsCsv", path, "csv", options);
    expect(committer(undefined)).to.throw("saveAsCsv needs the path to save to");
    expect(committer(join(file, "out"))).to.throw(`${file} is a file, not a folder`);
    expect(committer(file, { overwite: true })).to.throw("Did you mean overwrite?");
    expect(committer(file, { compression: "zip" })).to.throw('compression must be "gzip"');
  });

  describe("with overwrite", () => {
    const overwrite = true;

    it("lets the job read the old output until the new is whole", async () => {
      const out = join(tempFolder(OLD_OUTPUT), "out");
      const committer = new OutputCommitter("save", out, "text", { overwrite });
      const spec = committer.begin();
      await committer.commit([await writePart(spec, 0, [await read("text", out)])]);
      expect(await read("text", out)).to.deep.equal(["old,older"]);
    });

    it("replaces a folder by a file and back, and Spark's own output", async () => {
      const part = "part-00000-0b8e7c1a-52a3-4a54-9f0e-7d1c2b3a4f5e-c000.snappy.parquet";
      const dir = tempFolder({
        [`out/${part}`]: "",
        [`out/.${part}.crc`]: "",
        "out/._SUCCESS.crc": "",
      });
      for (const singleFile of [true, true, false]) {
        const out = await save("text", [["new"]], { overwrite, singleFile }, join(dir, "out"));
        expect(lstatSync(out).isFile()).to.equal(singleFile);
      }
    });

    it("never removes a folder that holds anything but a job's output", async () => {
      for (const name of ["notes.txt", ".git/config", "part-00001/file", "part-00000.docx"]) {
        const out = join(tempFolder({ ...OLD_OUTPUT, [`out/${name}`]: "mine" }), "out");
        expect(await refusal(save("text", [], { overwrite }, out))).to.include(
          "Will not overwrite",
        );
        expect(existsSync(join(out, name))).to.equal(true);
      }
    });

    it("keeps a link and replaces what it points to", async () => {
      const dir = tempFolder(OLD_OUTPUT);
      symlinkSync("out", join(dir, "link"));
      await save("text", [["new"]], { overwrite }, join(dir, "link"));
      expect(lstatSync(join(dir, "link")).isSymbolicLink()).to.equal(true);
      expect(await read("text", join(dir, "out"))).to.deep.equal(["new"]);
    });

    it("ends in the whole old or the whole new output, whichever file operation fails", async () => {
      const parts = [[{ a: 1 }], [{ b: 2 }]];
      for (const singleFile of [false, true]) {
        const expected = await read("text", await save("csv", parts, { singleFile }));
        for (let nth = 1, metFault = true; metFault; nth++) {
          const dir = tempFolder(OLD_OUTPUT);
          const out = join(dir, "out");
          const run = await withFailingCall(nth, () =>
            save("csv", parts, { overwrite, singleFile }, out),
          );
          if (run.error) expect(run.error).to.be.instanceOf(SparkException);
          expect(await read("text", out)).to.deep.equal(run.error ? ["old", "older"] : expected);
          expect(readdirSync(dir)).to.deep.equal(["out"]);
          metFault = run.metFault;
          if (nth === 1) expect(metFault).to.equal(true);
        }
      }
    });
  });

  it("gives every uncommitted file a hidden name, since Hadoop's globs look at no other", async () => {
    const dir = tempFolder();
    const committer = new OutputCommitter("save", join(dir, "out"), "csv");
    const spec = committer.begin();
    await writePart(spec, 0, [{ a: 1 }]);
    const staged = readdirSync(dir, { recursive: true, withFileTypes: true });
    expect(staged.filter((entry) => entry.isFile())).to.have.length(1);
    for (const { name } of staged) expect(name).to.match(/^[._]/);
    committer.abort();
  });

  describe("when another program locks a file", () => {
    /** Fails the first `times` renames to a path that ends so, as a virus scanner does on Windows. */
    async function withLock(ending: string, times: number, work: () => Promise<unknown>) {
      const original = fs.renameSync;
      fs.renameSync = (from, to) => {
        const isNew = !String(from).includes("_replaced");
        if (!isNew || !String(to).endsWith(ending) || times-- <= 0) return original(from, to);
        throw Object.assign(new Error("operation not permitted"), { code: "EPERM" });
      };
      syncBuiltinESMExports();
      try {
        return await work();
      } finally {
        fs.renameSync = original;
        syncBuiltinESMExports();
      }
    }

    it("waits for the lock to go, and copies a part that stays locked", async () => {
      const out = join(tempFolder(OLD_OUTPUT), "out");
      await withLock(out, 3, () => save("text", [["new"]], { overwrite: true }, out));
      expect(await read("text", out)).to.deep.equal(["new"]);
      await withLock("part-00000", Infinity, () => save("text", [["x"]], { overwrite: true }, out));
      expect(await read("text", out)).to.deep.equal(["x"]);
    });

    it("keeps both the old and the finished output if the lock stays", async () => {
      const out = join(tempFolder(OLD_OUTPUT), "out");
      const message = await withLock(out, Infinity, () =>
        refusal(save("text", [["new"]], { overwrite: true }, out)),
      );
      const [, kept] = /The output is kept in (.*)\. Move it/.exec(message as string)!;
      expect(await read("text", out)).to.deep.equal(["old", "older"]);
      expect(await read("text", kept)).to.deep.equal(["new"]);
    });
  });
});
