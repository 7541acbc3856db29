import { expect } from "chai";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type SparkContext, TaskContext } from "vonk";
import { tempFolder, writeFiles } from "../../support/command.ts";
import { failure, newContext, withContext } from "../../support/context.ts";

function savedIn(folder: string): any[] {
  const text = readFileSync(join(folder, "part-00000.jsonl"), "utf8");
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

const origins = (folder: string) => savedIn(folder).map(({ line, text }) => [line, text]);

/** An input, and a path for its bad records. */
function setUp(content: string | Uint8Array) {
  const dir = tempFolder({ input: content });
  const saveTo = join(dir, "bad");
  return { dir, input: join(dir, "input"), saveTo, onBadRecord: { saveTo } };
}

/** Every tenth line is bad. */
const NUMBERS = Array.from({ length: 200 }, (_, at) => (at % 10 === 9 ? `é${at}` : at)).join("\n");
const BAD = Array.from({ length: 20 }, (_, at) => [10 * at + 10, `é${10 * at + 9}`]);

describe("onBadRecord: { saveTo }", () => {
  it("is replaced by a later run, also one without bad records, and leaves nothing else", async () => {
    const { dir, input, saveTo, onBadRecord } = setUp("1\n{oops\n");
    const run = () => withContext({}, (sc) => sc.jsonLines(input, { onBadRecord }).count());
    expect(await run()).to.equal(1);
    const [record] = savedIn(saveTo);
    expect(Object.keys(record)).to.deep.equal(["file", "line", "text", "error"]);
    expect(record).to.include({ file: input, line: 2, text: "{oops" });
    expect(record.error).to.include("not valid JSON");
    writeFiles(dir, { input: "1\n2\n" });
    expect(await run()).to.equal(2);
    expect(savedIn(saveTo)).to.deep.equal([]);
    expect(readdirSync(dir)).to.have.members(["input", "bad"]);
    expect(readdirSync(saveTo)).to.have.members(["_SUCCESS", "part-00000.jsonl"]);
  });

  describe("in one context", () => {
    let sc: SparkContext;
    before(() => (sc = newContext({ "spark.master": "local[2,2]" })));
    after(() => sc.stop());

    it("never replaces the output of a save", async () => {
      const { input, saveTo, onBadRecord } = setUp("2\n{oops\n");
      await sc.parallelize([1], 1).saveAsJsonLines(saveTo);
      const error = await failure(sc.jsonLines(input, { onBadRecord }).count());
      expect(error.message).to.include("part-00000.jsonl, which saveTo did not write");
      expect(savedIn(saveTo)).to.deep.equal([1]);
    });

    it("holds each record once, over a take, a sort, retries, several actions and readers", async () => {
      const { input, saveTo, onBadRecord } = setUp(NUMBERS);
      const rdd = sc.jsonLines<number>(input, { onBadRecord, minPartitions: 3 });
      await rdd.take(12);
      expect(origins(saveTo)).to.deep.equal(BAD.slice(0, 1));
      const flaky = rdd.map((n) => {
        if (n === 50 && TaskContext.get().attemptNumber() === 0) throw new Error("once");
        return n;
      });
      expect(
        await flaky
          .sortBy((n) => n)
          .union(rdd)
          .count(),
      ).to.equal(360);
      expect(origins(saveTo)).to.deep.equal(BAD);
      await rdd.take(12);
      const parse = (n: unknown) => (n === 0 ? JSON.parse("") : n);
      await sc
        .jsonLines(input, { onBadRecord: { saveTo: `${saveTo}/` }, minPartitions: 7, parse })
        .count();
      expect(origins(saveTo)).to.deep.equal([[1, "0"], ...BAD]);
    });

    it("is committed when a stream is left early, but not by an action that fails", async () => {
      const { input, saveTo, onBadRecord } = setUp(NUMBERS);
      const rdd = sc.jsonLines(input, { onBadRecord });
      await failure(rdd.map((n) => (n === 198 ? JSON.parse("") : n)).count());
      expect(existsSync(saveTo)).to.equal(false);
      for await (const n of rdd) if (n === 198) break;
      expect(origins(saveTo).slice(0, 9)).to.deep.equal(BAD.slice(0, 9));
    });

    it("has a CSV row as it is written, also across lines and chunks", async () => {
      const long = `x,"${"many\r\n".repeat(100_000)}",z`;
      const { input, saveTo, onBadRecord } = setUp(`a,b\n1,2\n3\n${long}\n4,"5\n6"\nno,7\n8,9\n`);
      const parse = (row: any) => (row.a === 8 ? JSON.parse("") : row);
      const options = { onBadRecord, schema: { a: "int32" }, parse, minPartitions: 1 } as const;
      expect(await sc.csv(input, options).count()).to.equal(2);
      expect(origins(saveTo)).to.deep.equal([
        [3, "3"],
        [4, long],
        [100_007, "no,7"],
        [100_008, "8,9"],
      ]);
    });

    it("has what parse rejects in every other reader", async () => {
      const parse = (it: any) => (/b/.test(String(it.k ?? it)) ? JSON.parse("") : 1);
      const saved = async (content: string, read: (path: string, options: any) => any) => {
        const { dir, input, saveTo, onBadRecord } = setUp(content);
        writeFiles(dir, { other: "aa" });
        await read(`${input},${dir}/other`, { onBadRecord, parse, minPartitions: 9 }).count();
        return origins(saveTo);
      };
      expect(await saved("a\nb\n", (path, it) => sc.textFile(path, it))).to.deep.equal([[2, "b"]]);
      const separated = (path: string, it: any) => sc.textFile(path, { ...it, lineSep: "||" });
      expect(await saved("a|||a||||b||a||b", separated)).to.deep.equal([
        [4, "b"],
        [6, "b"],
      ]);
      expect(await saved("a\nb", (path, it) => sc.wholeTextFiles(path, it))).to.deep.equal([
        [1, "a\nb"],
      ]);
      expect(await saved("b", (path, it) => sc.binaryFiles(path, it))).to.deep.equal([[1, "Yg=="]]);
      expect(await saved("ab", (path, it) => sc.binaryRecords(path, 1, it))).to.deep.equal([
        [2, "Yg=="],
      ]);

      const { dir, saveTo, onBadRecord } = setUp("");
      await sc
        .parallelize(
          [
            { k: "a", n: 1 },
            { k: "b", n: 2 },
          ],
          1,
        )
        .saveAsParquet(join(dir, "rows"));
      const onlyK = (row: any) => (row.k === "b" ? JSON.parse("") : row.k);
      await sc.parquet(join(dir, "rows"), { onBadRecord, parse: onlyK }).count();
      expect(origins(saveTo)).to.deep.equal([[2, '{"k":"b","n":2}']]);
    });

    it("refuses a file, a folder of other files, and the job's own input or output", async () => {
      const dir = tempFolder({ "in/part-00000": "1\n", "mine/notes.txt": "", file: "kept" });
      const read = (name: string) =>
        sc.jsonLines(join(dir, "in"), { onBadRecord: { saveTo: join(dir, name) } });
      expect((await failure(read("file").count())).message).to.include("it is a file");
      expect((await failure(read("mine").count())).message).to.include("not a job's output");
      writeFiles(dir, { "in/_SUCCESS": '{"isSideOutput":true}' });
      expect((await failure(read("in").count())).message).to.include("reads its input");
      const saving = read("out").saveAsJsonLines(join(dir, "out"));
      expect((await failure(saving)).message).to.include("saves its output");
      const around = read("out/_bad").saveAsJsonLines(join(dir, "out"), { overwrite: true });
      expect((await failure(around)).message).to.include("saves its output");
      expect(readFileSync(join(dir, "in/part-00000"), "utf8")).to.equal("1\n");
      expect(() => sc.csv("a", { onBadRecord: { saveto: "b" } as any })).to.throw("{ saveTo:");
    });
  });
});
