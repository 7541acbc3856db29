import { expect } from "chai";
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { filesIn, partsIn, snapshot, typesOf } from "../../test/io/saving/files.ts";
import { tempFolder, vonk, writeFiles } from "../../test/support/command.ts";
import { failure } from "../../test/support/context.ts";
import { SETTINGS, until } from "./standalone.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The settings that give Spark the file system faulty:///. */
export function faultyFileSystem() {
  const jar = join(tempFolder(), "faulty.jar");
  execFileSync(
    join(process.env.SPARK_HOME, "bin", "spark-class"),
    [
      "org.codehaus.janino.SimpleCompiler",
      here("../../src/backend/spark/bridge/Build.java"),
      "Build",
      jar,
      here("FaultyFileSystem.java"),
    ],
    { stdio: "pipe" },
  );
  return {
    "spark.driver.extraClassPath": jar,
    "spark.executor.extraClassPath": jar,
    "spark.hadoop.fs.faulty.impl": "FaultyFileSystem",
  };
}

export function describeOverwrites(app) {
  const OLD = { "out/part-00000": "old\n", "out/_SUCCESS": "" };
  const save = (folder, options = {}) =>
    app.sc
      .parallelize(["new"], 1)
      .saveAsTextFile(`faulty://${folder}/out`, { overwrite: true, ...options });
  const read = (folder) => readFileSync(join(folder, "out/part-00000"), "utf8");
  const modeOf = (...path) => (statSync(join(...path)).mode & 0o777).toString(8);

  describe("a dataset through Hadoop", () => {
    const byK = { partitionBy: ["k"] };
    const append = (folder, records, options = {}) =>
      app.sc
        .parallelize(records, 1)
        .saveAsTextFile(`faulty://${folder}/out`, { append: true, ...options });

    it("is saved, added to and replaced in part, with its types and permissions", async () => {
      const out = join(app.mounted, "lake/dataset");
      writeFiles(app.mounted, { "lake/other": "" });
      const target = "viewfs://test/data/lake/dataset";
      const save = (records, options) =>
        app.sc.parallelize(records, 2).saveAsParquet(target, { ...byK, ...options });
      await save(
        [
          { k: "a:b%", v: 1 },
          { k: "", v: 0.5 },
          { k: "a:b%", v: 2 },
        ],
        {},
      );
      const [, first] = partsIn(out);
      chmodSync(dirname(first), 0o750);
      chmodSync(first, 0o640);
      await save([{ k: "c", v: 3 }], { append: true });
      await save([{ k: "a:b%", v: 4 }], { overwrite: "partitions" });
      expect(
        await app.sc
          .parquet(target)
          .map(({ k, v }) => k + v)
          .collect(),
      ).to.eql(["0.5", "a:b%4", "c3"]);
      expect(partsIn(out).map(typesOf)).to.eql(Array(3).fill({ v: "double" }));
      const modes = partsIn(out)
        .slice(1)
        .map((it) => [modeOf(dirname(it)), modeOf(it)]);
      expect(modes.join(" ")).to.equal("750,640 750,640");

      await save([{ k: "d", v: 5 }], { overwrite: true });
      expect(filesIn(out).filter((name) => !name.endsWith(".crc"))).to.eql([
        "_SUCCESS",
        "k=d/part-00001.parquet",
      ]);
      expect(readdirSync(dirname(out))).to.eql(["dataset", "other"]);
    });

    it("takes out the files that it has added when a rename fails", async () => {
      const folder = tempFolder({ "out/k=1/part-00000": "old\n", "out/k=2/part-00000": "old\n" });
      const before = snapshot(folder);
      writeFiles(folder, { "out/k=2/refuse-once": "" });
      const records = [0, 1, 2, 3].map((k) => ({ k, line: "new" }));
      expect((await failure(append(folder, records, byK))).message).to.include("refused to rename");
      expect(snapshot(folder)).to.eql(before);
    });

    it("leaves to the next reader what it cannot undo", async () => {
      const folder = tempFolder({ ...OLD, "out/refuse": "" });
      await failure(append(folder, ["new"]));
      rmSync(join(folder, "out/refuse"));
      expect(await app.sc.textFile(`faulty://${folder}/out`).collect()).to.eql(["old"]);
      expect(snapshot(folder)).to.eql(snapshot(tempFolder(OLD)));
    });
  });

  describe("an overwrite through Hadoop", () => {
    it("puts the old output back when its second rename fails", async () => {
      const folder = tempFolder({ ...OLD, "refuse-once": "" });
      expect((await failure(save(folder))).message).to.include("refused to rename");
      expect([read(folder), readdirSync(folder)]).to.eql(["old\n", ["out"]]);
    });

    it("keeps old output that cannot go back, says where, and puts it back at the next save", async () => {
      const folder = tempFolder({ ...OLD, refuse: "" });
      const { message } = await failure(save(folder));
      const [, kept] = /It is kept in faulty:(\S+)\. /.exec(message);
      expect(readFileSync(join(kept, "part-00000"), "utf8")).to.equal("old\n");
      rmSync(join(folder, "refuse"));
      expect((await failure(save(folder, { overwrite: false }))).message).to.include(
        "already exists",
      );
      expect([read(folder), readdirSync(folder)]).to.eql(["old\n", ["out"]]);
    });

    it("whose JVM dies between the renames is undone by the next save, though that fails", async () => {
      const folder = tempFolder({ ...OLD, halt: "" });
      const settings = Object.entries({ ...SETTINGS, ...app.faulty }).flatMap((pair) => [
        "--conf",
        pair.join("="),
      ]);
      const job = `sc.range(0, 1, 1, 1).saveAsTextFile("faulty://${folder}/out", { overwrite: true })`;
      const { stderr } = await vonk([
        "eval",
        "--master",
        "local-cluster[1,1,1024]",
        ...settings,
        job,
      ]);
      expect(stderr).to.include("spark-submit exited with status 9");
      expect(existsSync(join(folder, "out"))).to.equal(false);
      // Its lock would take 20 s to lapse.
      const lock = readdirSync(folder).find((name) => name.startsWith(".vonk-commit-"));
      utimesSync(join(folder, lock, "_beat"), 1, 1);

      const broken = app.sc.range(0, 1, 1, 1).map(() => JSON.parse("{"));
      await failure(broken.saveAsTextFile(`faulty://${folder}/out`, { overwrite: true }));
      expect([read(folder), readdirSync(folder)]).to.eql(["old\n", ["out"]]);
    });

    it("keeps the permissions of the folder and of its parts", async () => {
      const folder = join(app.mounted, "private");
      writeFiles(folder, OLD);
      chmodSync(join(folder, "out"), 0o750);
      chmodSync(join(folder, "out/part-00000"), 0o640);
      const target = `viewfs://test/data/${basename(folder)}/out`;
      await app.sc.range(0, 2, 1, 2).saveAsTextFile(target, { overwrite: true });
      expect(["", "part-00000", "part-00001"].map((it) => modeOf(folder, "out", it))).to.eql([
        "750",
        "640",
        "640",
      ]);

      chmodSync(join(folder, "out"), 0o700);
      await app.sc.range(0, 2, 1, 2).saveAsTextFile(target, { overwrite: true, singleFile: true });
      expect(modeOf(folder, "out")).to.equal("600");
    });

    it("shows nothing uncommitted to other users, or to a glob", async () => {
      const folder = writeFiles(join(app.mounted, "globbed"), OLD);
      const gate = join(tempFolder(), "open");
      const saved = app.sc
        .range(0, 2, 1, 2)
        .mapAsync(async (n) => {
          while (n === 1 && !existsSync(gate)) await new Promise((done) => setTimeout(done, 20));
          return n;
        })
        .saveAsTextFile("viewfs://test/data/globbed/new");
      const staging = () => readdirSync(folder).find((name) => name.startsWith(".vonk-staging"));
      const written = () =>
        readdirSync(join(folder, staging())).filter(
          (name) => !name.endsWith(".crc") && statSync(join(folder, staging(), name)).size > 0,
        );
      await until(() => staging() && written().length > 0);
      const [names, mode] = [written(), modeOf(folder, staging())];
      const lines = await app.sc.textFile("viewfs://test/data/globbed/*/*").collect();
      writeFileSync(gate, "");
      await saved;
      // Hadoop's input formats pass over the names that start with one of these.
      for (const name of names) expect(name).to.match(/^[_.]/);
      expect([lines, mode]).to.eql([["old"], "700"]);
    });
  });
}
