import { expect } from "chai";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempFolder, vonk, writeFiles } from "../../support/command.ts";
import { failure, newContext } from "../../support/context.ts";
import { filesIn, partsIn, snapshot, typesOf } from "./files.ts";

describe("a save beside existing files", () => {
  let sc, out: string;
  before(() => (sc = newContext()));
  after(() => sc.stop());
  beforeEach(() => (out = join(tempFolder(), "out")));

  const saver =
    (method: string) =>
    (records: unknown[], options = {}, path = out) =>
      sc.parallelize(records, 2)[method](path, options);
  const [parquet, csv, json] = ["saveAsParquet", "saveAsCsv", "saveAsJsonLines"].map(saver);
  const texts = (folder = out) => partsIn(folder).map((path) => readFileSync(path, "utf8"));
  const append = { append: true };
  const byK = { partitionBy: ["k"] };
  const partitions = { ...byK, overwrite: "partitions" };

  async function expectRefusal(save: () => Promise<void>, message: string) {
    const before = snapshot(dirname(out));
    expect((await failure(save())).message.replaceAll('"', "'")).to.include(message);
    expect(snapshot(dirname(out))).to.eql(before);
  }

  describe("with append", () => {
    it("adds files after the old ones, in their compression, and none that is empty", async () => {
      await json([1, 2], { compression: "gzip" });
      await json([3], append);
      await json([], append);
      await sc
        .jsonLines(out)
        .map((n) => 10 * n)
        .saveAsJsonLines(out, append);
      expect(await sc.jsonLines(out).collect()).to.eql([1, 2, 3, 10, 20, 30]);
      expect(filesIn(out).slice(2, 4)).to.eql(["part-00001.jsonl.gz", "part-00003-ID.jsonl.gz"]);
    });

    it("gives Parquet the dataset's columns and types", async () => {
      const schema = { v: "double", n: "int32", d: "date", at: { x: "float", y: "string" } };
      await parquet([{ v: 0.5 }], { schema });
      await parquet([{ at: { x: 1 }, n: 2, v: 10 }], append);
      const types = partsIn(out).map((path) => JSON.stringify(typesOf(path)));
      expect(types).to.eql(Array(3).fill('{"v":"double","n":"int32","d":"date","at":"struct"}'));
      expect((await sc.parquet(out).collect())[1]).to.eql({
        v: 10,
        n: 2,
        d: null,
        at: { x: 1, y: null },
      });
      await expectRefusal(() => parquet([{ n: 0.4 }], append), "column n is int32 in");
      await expectRefusal(() => parquet([{ at: { x: 0.1 } }], append), "column at.x is float in");
      await expectRefusal(() => parquet([{ other: 1 }], append), "other is not in the files");
    });

    it("warns where nulls decide a column's type, which then binds", async () => {
      const job = `sc.parallelize([{ v: null }]).saveAsParquet(${JSON.stringify(out)}, { append: true })`;
      expect((await vonk(["eval", job])).stderr).to.include("only nulls in [ 'v' ]");
      await expectRefusal(() => parquet([{ v: 0.4 }], append), "a string, with only nulls");
    });

    it("refuses a schema that conflicts before any function runs", async () => {
      await parquet([{ n: 1 }]);
      const broken = sc.range(0, 1).map(() => JSON.parse("{"));
      const save = () => broken.saveAsParquet(out, { ...append, schema: { n: "string" } });
      await expectRefusal(save, "column n is int64");
    });

    it("takes the place of an output without records, whose types were a guess", async () => {
      await sc
        .range(0, 0)
        .map((n) => ({ name: n }))
        .saveAsParquet(out);
      await parquet([{ name: true }, { name: false }], append);
      expect(partsIn(out).map(typesOf)).to.eql(Array(2).fill({ name: "boolean" }));
    });

    it("keeps the types that an output without records was given", async () => {
      await parquet([], { schema: { v: "double" } });
      await parquet([{ v: 1 }, { v: 2 }], append);
      expect(partsIn(out).map(typesOf)).to.eql(Array(2).fill({ v: "double" }));
    });

    it("gives CSV the dataset's header", async () => {
      await csv([{ a: 1, b: 2 }]);
      await csv([{ b: 3 }, { b: 4, a: 5 }], append);
      expect(texts()).to.eql(["a,b\n", "a,b\n1,2\n", "a,b\n,3\n", "a,b\n5,4\n"]);
      await expectRefusal(() => csv([{ c: 1 }], append), "the records have also [ 'c' ]");
      await expectRefusal(() => csv([{ a: 1 }], { ...append, delimiter: ";" }), "and delimiter");
      await expectRefusal(() => csv([[1, 2]], append), "have a header");
    });

    it("keeps the order and the count of columns that have no header", async () => {
      const options = { ...append, header: false };
      await csv([{ a: 1, b: 1 }], options);
      await csv([{ b: 3, a: 2 }], options);
      await csv([[4, 5]], append);
      expect(texts().join("")).to.equal("1,1\n2,3\n4,5\n");
      await expectRefusal(() => csv([[1, 2, 3]], append), "3 unnamed value(s)");
      await expectRefusal(() => csv([{ a: 1, b: 1 }], append), "have no header");
    });

    it("adds to CSV files without a header, though _SUCCESS does not say so", async () => {
      writeFiles(out, { _SUCCESS: "", "part-00000.csv": "a,1\n", "part-00001.csv": "b,2\n" });
      await csv([["c", 3]], { ...append, header: false });
      expect(texts().join("")).to.equal("a,1\nb,2\nc,3\n");
    });

    it("keeps the dataset's format and partition columns", async () => {
      await json([{ k: 1, j: 1, n: 1 }], byK);
      await expectRefusal(
        () => csv([{ k: 1, n: 1 }], { ...byK, ...append }),
        "holds JSON Lines files",
      );
      await expectRefusal(() => json([{ k: 1 }], append), "this save is not partitioned");
      const deeper = { ...append, partitionBy: ["k", "j"] };
      await expectRefusal(() => json([{ k: 1, j: 1 }], deeper), "it is partitioned by [ 'k' ]");
      await expectRefusal(() => json([{ k: "2" }], { ...byK, ...append }), "of the type number");
      await json([{ k: null }], { ...byK, ...append });
      expect(readFileSync(join(out, "_SUCCESS"), "utf8")).to.include('"type":"number"');
    });

    it("refuses a single file and a table", async () => {
      await json([1], { singleFile: true });
      await expectRefusal(() => json([1], append), "it is a single file");
      const table = tempFolder({ "_delta_log/00000000000000000000.json": "" });
      await expectRefusal(() => parquet([{ n: 1 }], append, table), "is a Delta table");
    });

    it("lands all of several saves at once, in a folder that none of them found", async () => {
      out = join(out, "a/b");
      await Promise.all([1, 2, 3].map((n) => json([{ k: n % 2, n }], { ...byK, ...append })));
      expect(texts().sort().join("")).to.equal('{"n":1}\n{"n":2}\n{"n":3}\n');
      expect(readdirSync(dirname(out))).to.eql(["b"]);
    });

    it("fails one of two saves at once whose types conflict", async () => {
      const saves = [1, "one"].map((n) => parquet([{ n }], append));
      const states = (await Promise.allSettled(saves)).map(({ status }) => status);
      expect(states.sort()).to.eql(["fulfilled", "rejected"]);
      expect(await sc.parquet(out).count()).to.equal(1);
    });
  });

  describe('with overwrite: "partitions"', () => {
    it("replaces only what the job has records for, and tells null from the empty string", async () => {
      await json(
        ["a", "b", "", null].map((k) => ({ k, old: k })),
        partitions,
      );
      await json(
        ["b", "c", ""].map((k) => ({ k, new: k })),
        partitions,
      );
      await json([], partitions);
      expect(texts().map((it) => it.trim())).to.have.members([
        ...['{"old":"a"}', '{"old":null}', '{"new":"b"}', '{"new":"c"}', '{"new":""}'],
      ]);
    });

    it("finds a partition that another program has spelled otherwise", async () => {
      for (const k of ["a%20b", "c", ""]) writeFiles(out, { [`k=${k}/part-00000.json`]: "{}\n" });
      await json([{ k: "a b" }, { k: "" }], partitions);
      expect(readdirSync(out)).to.eql(["_SUCCESS", "k=__HIVE_DEFAULT_PARTITION__", "k=a b", "k=c"]);
    });

    it("replaces the partitions of DuckDB and pyarrow", async () => {
      writeFiles(out, { "k=1/data_0.csv": "a\n1\n", [`k=2/${"e5".repeat(16)}-0.csv`]: "a\n2\n" });
      await csv(
        [1, 2].map((k) => ({ k, a: 9 })),
        partitions,
      );
      expect(await sc.csv(out).collect()).to.eql([1, 2].map((k) => ({ k, a: "9" })));
    });

    it("keeps the types, unless no file with them stays", async () => {
      await parquet(
        [
          { k: 1, v: 1 },
          { k: 2, v: 2 },
        ],
        byK,
      );
      await expectRefusal(() => parquet([{ k: 2, v: 0.4 }], partitions), "column v is int64");
      await parquet(
        [
          { k: 1, v: 1 },
          { k: 2, v: 0.4 },
        ],
        partitions,
      );
      await parquet([{ k: 1, v: 10 }], partitions);
      expect(partsIn(out).map(typesOf)).to.eql(Array(2).fill({ v: "double" }));
    });

    it("never removes what is not a job's output, nor does a whole overwrite", async () => {
      await json([{ k: 1 }, { k: 2 }], byK);
      writeFiles(out, { "k=1/notes.md": "mine" });
      await json([{ k: 2 }], partitions);
      for (const overwrite of ["partitions", true]) {
        await expectRefusal(() => json([{ k: 1 }], { ...byK, overwrite }), "it holds k=1/notes.md");
      }
    });

    it("gives no one more access, nor do append and a whole overwrite", async () => {
      for (const options of [partitions, append, { overwrite: true }]) {
        out = join(tempFolder(), "out");
        await json([{ k: 1 }, { k: 2 }], byK);
        chmodSync(join(out, "k=1"), 0o750);
        chmodSync(partsIn(out)[0], 0o640);
        await json([{ k: 1 }, { k: 2 }, { k: 3 }], { ...byK, ...options });
        const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);
        const modes = [1, 2, 3]
          .map((k) => join(out, `k=${k}`))
          .map((it) => [it, partsIn(it).at(-1)].map(modeOf));
        expect(modes.join(" ")).to.equal("750,640 755,644 750,640");
      }
    });
  });

  describe("straight into a partition's folder", () => {
    const day = (n: number) => join(out, `day=${n}`);

    it("adopts its siblings' types, and leaves their files and their other columns", async () => {
      await parquet([{ v: 0.4, s: 1, old: 1 }], {}, day(1));
      const before = snapshot(day(1));
      await parquet([{ v: 10, s: null, added: "x" }], {}, day(2));
      await parquet([{ v: 10 }], { singleFile: true }, join(day(3), "data.parquet"));
      expect(typesOf(partsIn(day(2))[0])).to.eql({ v: "double", s: "int64", added: "string" });
      expect(typesOf(join(day(3), "data.parquet"))).to.eql({ v: "double" });
      expect(snapshot(day(1))).to.eql(before);
    });

    it("fails only where a shared column's types conflict", async () => {
      await parquet([{ v: 10 }], {}, day(1));
      await expectRefusal(() => parquet([{ v: 0.4 }], {}, day(2)), "column v is int64");
      await csv([{ v: 0.4 }], {}, day(2));
      await parquet([{ v: "other" }], {}, join(out, "kind=a"));
      await parquet([{ v: 0.4 }], { overwrite: true }, day(1));
    });

    it("is not bound by a column in which its siblings have only nulls", async () => {
      await parquet([{ v: null, list: [], at: null }], {}, day(1));
      await parquet([{ v: 0.4, list: [1], at: { x: 1 } }], {}, day(2));
      await parquet([{ v: 10 }], {}, day(3));
      expect(typesOf(partsIn(day(3))[0])).to.eql({ v: "double" });
      await expectRefusal(() => parquet([{ v: "x" }], {}, day(4)), "column v is double");
    });

    it("looks past a file with only nulls, and is bound by nulls of a number's type", async () => {
      await parquet([{ v: null }, { v: "x" }], { schema: { v: "string", n: "int64" } }, day(1));
      await expectRefusal(() => parquet([{ v: 0.4 }], {}, day(2)), "column v is string");
      await expectRefusal(() => parquet([{ n: 0.4 }], {}, day(2)), "column n is int64");
    });

    it("is bound by the types of a sibling without records, unless they may be a guess", async () => {
      await parquet([], { schema: { n: "int64", s: "string" } }, day(1));
      await expectRefusal(() => parquet([{ n: 0.4 }], {}, day(2)), "column n is int64");
      await parquet([{ n: 1, s: 0.4 }], {}, day(2));
    });

    it("shares a column whose name differs only in case", async () => {
      await parquet([{ n: 10, v: 0.4 }], {}, day(1));
      await expectRefusal(() => parquet([{ N: 0.4 }], {}, day(2)), "column N is int64");
      await parquet([{ V: 10 }], {}, day(2));
      expect(typesOf(partsIn(day(2))[0])).to.eql({ V: "double" });
    });

    it("gives CSV the order of its siblings' columns", async () => {
      await csv([{ a: 1, b: 2 }], {}, day(1));
      await csv([{ b: 4, a: 3 }], {}, day(2));
      expect(texts(day(2))).to.eql(["a,b\n", "a,b\n3,4\n"]);
    });
  });
});
