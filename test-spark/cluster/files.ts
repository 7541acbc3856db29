import { expect } from "chai";
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parquetTypes } from "../../src/io/formats/parquet/column-types.ts";
import { describeFileSystem } from "../../test/io/fs/suite.ts";
import { sourceOf } from "../../test/io/harness.ts";
import { tempFolder, writeFiles } from "../../test/support/command.ts";
import { failure } from "../../test/support/context.ts";

/** Hadoop's own ViewFs, which Node can reach only through the JVM, as it would HDFS or S3. */
const DATA = "viewfs://test/data";

export function describeFiles(app) {
  const namesIn = (folder) =>
    readdirSync(join(app.mounted, folder))
      .filter((it) => !it.endsWith(".crc"))
      .sort();
  const rows = [
    { id: "1", note: 'a "b"\nc' },
    { id: "2", note: "één" },
    { id: "3", note: "", extra: "x" },
  ];
  const filled = rows.map((row) => ({ extra: "", ...row }));

  describeFileSystem("Hadoop's file system", () => {
    // The built package has its own copy of the symbol.
    const internals = Object.getOwnPropertySymbols(Object.getPrototypeOf(app.sc)).find(
      ({ description }) => description === "internals",
    );
    return [app.sc[internals]().engine.backend.fileSystems, `${DATA}/suite`];
  });

  describe("on the cluster's own file system", () => {
    it("reads folders, globs and lists, gzipped or not, and leaves hidden files out", async () => {
      writeFiles(app.mounted, {
        "logs/a.txt": "1\n2\n",
        "logs/b b.gz": gzipSync("3\n"),
        "logs/_SUCCESS": "no",
      });
      const read = (path) => app.sc.textFile(path).collect();
      expect(await read(`${DATA}/logs`)).to.eql(["1", "2", "3"]);
      expect(await read(`${DATA}/logs/*`)).to.eql(["1", "2", "3"]);
      expect(await read(`${DATA}/logs/b b.gz,${app.mounted}/logs/a.txt`)).to.eql(["3", "1", "2"]);
      expect(await app.sc.wholeTextFiles(`${DATA}/logs/a.txt`).collect()).to.eql([
        [`${DATA}/logs/a.txt`, "1\n2\n"],
      ]);
    });

    it("splits a large file, also inside a quoted cell", async () => {
      const lines = Array.from({ length: 400_000 }, (_, i) => `${i},"line one\nline two"\n`);
      writeFiles(app.mounted, { "large.csv": `id,text\n${lines.join("")}` });
      const table = app.sc.csv(`${DATA}/large.csv`, 5);
      expect(table.getNumPartitions()).to.equal(5);
      expect(await table.map((row) => Number(row.id)).sum()).to.equal((400_000 * 399_999) / 2);
    });

    it("reads partitions, skips those that a filter rejects, and saves bad records", async () => {
      writeFiles(app.mounted, {
        "dated/day=1/a.jsonl": '{"n":1}\nno\n',
        "dated/day=2/a.jsonl": Buffer.from([0xff]),
      });
      const onBadRecord = { saveTo: `${DATA}/bad` };
      const first = app.sc.jsonLines(`${DATA}/dated`, { onBadRecord }).filter((row) => row.day < 2);
      expect(await first.collect()).to.eql([{ n: 1, day: 1 }]);
      expect(await first.count()).to.equal(1);
      const bad = app.sc.jsonLines(`${DATA}/bad`).map(({ file, line, text }) => [file, line, text]);
      expect(await bad.collect()).to.eql([[`${DATA}/dated/day=1/a.jsonl`, 2, "no"]]);
    });

    it("reads subfolders only when asked to", async () => {
      writeFiles(app.mounted, { "tree/a": "1", "tree/deep/b": "2" });
      expect((await failure(app.sc.textFile(`${DATA}/tree`).count())).message).to.include(
        "{ recursive: true }",
      );
      expect(await app.sc.textFile(`${DATA}/tree`, { recursive: true }).collect()).to.eql([
        "1",
        "2",
      ]);
    });

    it("takes _day=1 for data, and enters no hidden folder with a glob", async () => {
      writeFiles(app.mounted, {
        "days/_day=1/a": "1",
        "days/_temporary/b": "no",
        "days/.staging/c": "no",
      });
      const read = (path, options?) => app.sc.textFile(`${DATA}/${path}`, options).collect();
      expect(await read("days", { recursive: true })).to.eql(["1"]);
      expect(await read("days/*/*")).to.eql(["1"]);
      expect(await read("days/_t*/*")).to.eql(["no"]);
    });

    it("refuses Delta, Hudi and Iceberg tables", async () => {
      writeFiles(app.mounted, {
        "delta/_delta_log/00000000000000000000.json": "{}",
        "delta/day=1/part-0.parquet": "",
        "hudi/.hoodie/hoodie.properties": "",
        "hudi/a.parquet": "",
        "iceberg/metadata/v1.metadata.json": "{}",
        "iceberg/data/a.parquet": "",
      });
      for (const [path, kind] of [
        ["delta", "a Delta table"],
        ["delta/*/*.parquet", "a Delta table"],
        ["hudi", "a Hudi table"],
        ["iceberg/data", "an Iceberg table"],
      ]) {
        const { message } = await failure(app.sc.parquet(`${DATA}/${path}`).count());
        expect(message, path).to.include(`is ${kind}`);
      }
    });

    it("names a path that is missing, and a scheme that Spark has no connector for", async () => {
      const messageOf = async (path) => (await failure(app.sc.textFile(path).count())).message;
      expect(await messageOf(`${DATA}/none`)).to.include(`Input path does not exist: ${DATA}/none`);
      expect(await messageOf(`${DATA}/none*`)).to.include("matches 0 files");
      expect(await messageOf("nosuch:///x")).to.include("Add that file system's connector");
    });

    it("saves text in Spark's layout, and replaces it only when told to", async () => {
      const save = (end, options?) =>
        app.sc.range(0, end, 1, 2).saveAsTextFile(`${DATA}/saved/text`, options);
      await save(4);
      expect(namesIn("saved/text")).to.eql(["_SUCCESS", "part-00000", "part-00001"]);
      expect((await failure(save(2))).message).to.include("already exists");
      await save(6, { overwrite: true });
      expect(readFileSync(join(app.mounted, "saved/text/part-00001"), "utf8")).to.equal(
        "3\n4\n5\n",
      );
      expect(namesIn("saved")).to.eql(["text"]);
    });

    it("will not overwrite what is not a job's output", async () => {
      writeFiles(app.mounted, { "mine/thesis.txt": "x" });
      const error = await failure(
        app.sc.range(0, 1).saveAsTextFile(`${DATA}/mine`, { overwrite: true }),
      );
      expect(error.message).to.include("it holds thesis.txt");
    });

    it("leaves nothing of a save that fails", async () => {
      const broken = app.sc.range(0, 2, 1, 1).map((n) => (n === 1 ? JSON.parse("{") : n));
      await failure(broken.saveAsTextFile(`${DATA}/failed/out`));
      expect(namesIn("failed")).to.eql([]);
    });

    it("keeps a checkpoint", async () => {
      app.sc.setCheckpointDir(`${DATA}/checkpoints`);
      const rdd = app.sc.range(0, 6, 1, 2).map((n) => n * n);
      rdd.checkpoint();
      await rdd.count();
      expect(await rdd.collect()).to.eql([0, 1, 4, 9, 16, 25]);
      const folder = `${app.sc.getCheckpointDir().slice(DATA.length)}/rdd-${rdd.id}`;
      expect(namesIn(folder)).to.eql(["part-0", "part-1"]);
      rmSync(join(app.mounted, folder, "part-1"));
      expect((await failure(rdd.count())).message).to.match(
        /The checkpoint file .*part-1 is missing/,
      );
    });
  });

  for (const [where, folder] of [
    ["the cluster's own file system", DATA],
    ["a shared folder", tempFolder()],
  ]) {
    it(`saves every format to ${where}, and reads it back`, async () => {
      const { sc } = app;
      const rdd = sc.parallelize(rows, 2);
      await rdd.saveAsJsonLines(`${folder}/json`, { compression: "gzip" });
      await rdd.saveAsCsv(`${folder}/csv`);
      await rdd.saveAsCsv(`${folder}/one.csv`, { singleFile: true });
      await sc.parallelize(filled, 2).saveAsParquet(`${folder}/parquet`);
      expect(await sc.jsonLines(`${folder}/json`).collect()).to.eql(rows);
      expect(await sc.csv(`${folder}/csv`).collect()).to.eql(filled);
      expect(await sc.csv(`${folder}/one.csv`).collect()).to.eql(filled);
      expect(await sc.parquet(`${folder}/parquet`).collect()).to.eql(filled);
    });

    it(`keeps Parquet's types on ${where}, and has tasks rewrite a part that differs`, async () => {
      const { sc } = app;
      await sc
        .range(0, 200_000, 1, 2)
        .map((id) => ({ id, day: new Date(0) }))
        .saveAsParquet(`${folder}/typed`, { schema: { id: "int32", day: "date" } });
      await sc
        .parquet(`${folder}/typed`)
        .map((row) => ({ ...row, id: row.id === 0 ? 0.5 : row.id }))
        .saveAsParquet(`${folder}/widened`);
      expect(
        await sc
          .parquet(`${folder}/widened`)
          .map((row) => row.id)
          .sum(),
      ).to.equal(199_999 * 100_000 + 0.5);
      const widened = join(folder.replace(DATA, app.mounted), "widened");
      for (const part of ["part-00000.parquet", "part-00001.parquet"]) {
        const { fields } = parquetTypes(sourceOf(readFileSync(join(widened, part))), {});
        expect(Object.fromEntries(fields)).to.eql({
          id: { kind: "double" },
          day: { kind: "date" },
        });
      }
    });
  }

  for (const [where, prefix] of [
    ["the cluster's own file system", DATA],
    ["a shared folder", app.mounted],
  ]) {
    describe(`a file on ${where} that changes after it was listed`, () => {
      const path = join(app.mounted, "changing.txt");
      const text = (letter, lines) => `${letter.repeat(99)}\n`.repeat(lines);
      const listed = (content) => {
        writeFileSync(path, content);
        const lines = app.sc.textFile(`${prefix}/changing.txt`, 1);
        lines.getNumPartitions();
        return lines;
      };
      const expectRefused = async (job) =>
        expect((await failure(job)).message).to.include("after the input was listed");

      it("is read as it was if it has grown", async () => {
        const lines = listed(text("a", 1000));
        appendFileSync(path, text("b", 10));
        expect(await lines.count()).to.equal(1000);
      });

      it("is refused if it was cut short, or rewritten at any size", async () => {
        const sameEnds = text("a", 500) + text("b", 1) + text("a", 499);
        for (const content of [text("a", 10), text("b", 2000), sameEnds]) {
          const lines = listed(text("a", 1000));
          writeFileSync(path, content);
          await expectRefused(lines.count());
        }
      });

      it("is refused if it is rewritten while a task reads it", async () => {
        const lines = listed(text("a", 60_000)).map((line) => {
          if (!/^(a+|b+)$/.test(line)) throw new Error("A line of two versions");
          return line;
        });
        const job = lines.foreachPartition((records) => {
          let hasWritten = false;
          for (const line of records) {
            if (!hasWritten) writeFileSync(path, `${"b".repeat(line.length - 1)}\n`.repeat(70_000));
            hasWritten = true;
          }
        });
        await expectRefused(job);
      });
    });
  }

  it("says what to do about a local path that a worker does not have", async () => {
    const path = join(tempFolder({ "in.txt": "a" }), "in.txt");
    const lines = app.sc.textFile(path);
    lines.getNumPartitions();
    rmSync(path);
    expect((await failure(lines.count())).message).to.match(
      /does not have that path.*every machine has mounted/,
    );
  });
}
