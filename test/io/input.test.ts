import { expect } from "chai";
import {
  appendFileSync,
  existsSync,
  readFileSync,
  renameSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkReadOptions, type InputFormat } from "../../src/io/formats/table.ts";
import { type Cursor, iterate } from "../../src/records/cursor.ts";
import { tempFolder, writeFiles } from "../support/command.ts";
import { type Options, partitionsOf, read, refusal, readPartition, Task } from "./harness.ts";

/** A folder of files that each hold their own name. */
const folderOf = (...names: string[]) => tempFolder(Object.fromEntries(names.map((n) => [n, n])));

describe("an input path", () => {
  const odd = ["a, b.txt", "[1].txt", "1.txt", "{x,y}.txt", "é (2).txt", "[a],b/c d.txt"];
  let dir: string;
  before(() => {
    const usual = [
      "in/b.log",
      "in/a.log",
      "in/_SUCCESS",
      "in/.a.crc",
      "deep/x.log",
      "deep/er/y.log",
    ];
    dir = folderOf(...usual, "deep/_temporary/z.log", "deep/.git/z.log", ...odd);
  });
  const names = (path: string, options?: Options) =>
    read("text", path.replace(/^|(?<=,)(?=in\/|deep\/)/g, `${dir}/`), options);

  it("may be a folder, whose visible files come by name", async () => {
    expect(await names("in")).to.deep.equal(["in/a.log", "in/b.log"]);
  });

  it("may be a list or an array, which keep their order", async () => {
    const expected = ["in/b.log", "deep/x.log", "in/b.log"];
    expect(await names(expected.join(","))).to.deep.equal(expected);
    expect(
      await read(
        "text",
        expected.map((name) => join(dir, name)),
      ),
    ).to.deep.equal(expected);
  });

  it("may be a glob", async () => {
    expect(await names("in/*")).to.deep.equal(["in/a.log", "in/b.log"]);
    expect(await names("in/{b,c}.log,deep/?.log")).to.deep.equal(["in/b.log", "deep/x.log"]);
    expect(await names("in/[!a].log")).to.deep.equal(["in/b.log"]);
    expect(await names("i*")).to.deep.equal(["in/a.log", "in/b.log"]);
  });

  it("reaches into subfolders only on request, and reads each file once", async () => {
    const all = ["deep/er/y.log", "deep/x.log"];
    expect(await refusal(names("deep"))).to.match(/deep.er is a directory.*recursive: true/);
    expect(await names("deep", { recursive: true })).to.deep.equal(all);
    expect(await names("deep/**")).to.deep.equal(all);
    expect(await names("deep/**/*.log")).to.deep.equal(all);
  });

  it("is taken as it is if it exists, whatever characters it has", async () => {
    for (const name of odd) {
      expect(await names(name)).to.deep.equal([name]);
      expect(await names(`${name},in/a.log`)).to.deep.equal([name, "in/a.log"]);
    }
    expect(await names("[a],b/*.txt")).to.deep.equal(["[a],b/c d.txt"]);
    expect(await names("é (2)*")).to.deep.equal(["é (2).txt"]);
  });

  it("may be a file: URI in either spelling", async () => {
    const path = join(dir, "é (2).txt");
    expect(await read("text", [`file:${path}`, pathToFileURL(path).href])).to.have.length(2);
  });

  it("follows links, but not round in circles", async () => {
    const linked = folderOf("sub/a");
    symlinkSync(join(dir, "in"), join(linked, "in"));
    symlinkSync(linked, join(linked, "sub/up"));
    const expected = ["in/a.log", "in/b.log", "sub/a"];
    expect(await read("text", linked, { recursive: true })).to.deep.equal(expected);
    expect(await read("text", join(linked, "**"))).to.deep.equal(expected);
    expect(await read("text", join(linked, "i*"))).to.deep.equal(["in/a.log", "in/b.log"]);
  });

  it("is refused if one of its files cannot be read", async () => {
    const broken = folderOf("a.log");
    symlinkSync("gone", join(broken, "b.log"));
    for (const path of [broken, join(broken, "*.log")]) {
      expect(await refusal(read("text", path))).to.include(`Cannot read ${broken}/b.log`);
    }
  });

  it("is refused if it names nothing", async () => {
    expect(await refusal(names("nope"))).to.equal(`read: Input path does not exist: ${dir}/nope`);
    expect(await refusal(names("in/a.log,in/nope"))).to.include(`not exist: ${dir}/in/nope`);
    expect(await refusal(names("in/*.csv"))).to.include("matches 0 files");
    expect(await refusal(read("text", ""))).to.include("The input path is empty");
    expect(await refusal(read("text", "gs://bucket/key"))).to.include("not gs:// ones");
  });
});

describe("the partitions of an input", () => {
  it("are as many as Spark's", () => {
    const dir = tempFolder({ a: "one\ntwo\nthree\nfour\nfive\nsix\nseven\n", empty: "" });
    const count = (minPartitions: number) => partitionsOf("text", dir, { minPartitions }).length;
    expect([1, 2, 3, 4, 5, 10, 100].map(count)).to.deep.equal([1, 2, 3, 5, 6, 12, 34]);
  });

  it("have at most 32 MB", () => {
    const dir = tempFolder({ sparse: "" });
    truncateSync(join(dir, "sparse"), 100 * 2 ** 20);
    const sizes = partitionsOf("text", dir).map(({ bytes }) => bytes / 2 ** 20);
    expect(sizes).to.deep.equal([32, 32, 32, 4]);
  });

  it("hold many files each once there are over a thousand", async () => {
    const names = Array.from({ length: 1001 }, (_, index) => String(1000 + index));
    const dir = folderOf(...names);
    expect(partitionsOf("text", dir, { minPartitions: 4 })).to.have.length(4);
    expect(await read("text", dir, { minPartitions: 4 })).to.deep.equal(names);
  });

  it("give the same records after the file has grown, and refuse one that was replaced", () => {
    const dir = tempFolder({ log: "a\nb\n" });
    const path = join(dir, "log");
    const [partition] = partitionsOf("text", path);
    const lines = () => {
      const flow = readPartition({ format: "text", options: {} }, partition, new Task());
      return [...iterate(flow as Cursor)];
    };
    appendFileSync(path, "c\n");
    expect(lines()).to.deep.equal(["a", "b"]);
    renameSync(join(writeFiles(dir, { next: "x\ny\nz\n" }), "next"), path);
    expect(lines).to.throw(`${path} was replaced, cut short`);
  });
});

describe("files that only seem hidden or empty", () => {
  it("include a name that starts with _ and holds =, but no file that is being uploaded", async () => {
    const dir = tempFolder({
      "_day=1/a": "a",
      "_day=1/b._COPYING_": "b",
      "_tmp/c": "c",
      ".d=1/d": "d",
    });
    expect(await read("text", dir, { recursive: true })).to.deep.equal(["a"]);
    expect(await read("text", join(dir, "*/*"))).to.deep.equal(["a"]);
  });

  it("include those of /proc and /sys, which report a wrong size", async function () {
    const paths = ["/proc/version", "/sys/devices/system/cpu/possible"].filter(existsSync);
    if (paths.length === 0) this.skip();
    for (const path of paths) {
      const line = readFileSync(path, "utf8").trimEnd();
      expect(await read("text", path, { withPath: true })).to.deep.equal([[path, line]]);
      expect(await read("text", `${path.slice(0, -1)}[${path.at(-1)}]`)).to.deep.equal([line]);
    }
  });
});

describe("whole files and fixed-length records", () => {
  it("come with Hadoop's URI, exactly as they are, empty ones too", async () => {
    const dir = tempFolder({ "a é": "one\r\ntwo\n", b: "" });
    expect(await read("wholeText", dir)).to.deep.equal([
      [`file:${dir}/a é`, "one\r\ntwo\n"],
      [`file:${dir}/b`, ""],
    ]);
    const bytes = Buffer.from([0x1f, 0x8b, 8, 0xff]);
    const [[, content]] = await read("binary", tempFolder({ bytes }));
    expect(content).to.deep.equal(bytes);
  });

  it("have parse applied to their content", async () => {
    const dir = tempFolder({ a: "[1]", b: "{" });
    const options = { parse: JSON.parse, onBadRecord: "skip", withPath: true } as const;
    expect(await read("wholeText", dir, options)).to.deep.equal([[`file:${dir}/a`, [1]]]);
  });

  it("are refused past the size limit", async () => {
    const dir = tempFolder({ large: "x".repeat(101) });
    for (const format of ["wholeText", "binary"] as const) {
      expect(await refusal(read(format, dir, { task: new Task(100) }))).to.include(
        `${dir}/large is larger than the limit of 100 bytes`,
      );
    }
  });

  it("are cut at the record length, which must divide the file", async () => {
    const words = Array.from({ length: 20_000 }, (_, index) => String(index).padStart(7));
    const dir = tempFolder({ words: words.join("") });
    const records = await read("binaryRecords", dir, { recordLength: 7, minPartitions: 3 });
    expect(records.map(String)).to.deep.equal(words);
    expect(await refusal(read("binaryRecords", dir, { recordLength: 9 }))).to.include(
      "no whole number of records of 9 bytes",
    );
  });
});

describe("read options", () => {
  it("give every format withPath and recursive", async () => {
    const dir = tempFolder({ "sub/file": "1\n2\n" });
    const formats: [InputFormat, Options, unknown][] = [
      ["text", {}, "1"],
      ["csv", { header: true }, { 1: "2" }],
      ["jsonLines", {}, 1],
      ["binaryRecords", { recordLength: 2 }, Buffer.from("1\n")],
    ];
    for (const [format, options, record] of formats) {
      const [first] = await read(format, dir, { ...options, recursive: true, withPath: true });
      expect(first).to.deep.equal([join(dir, "sub/file"), record]);
    }
  });

  it("are refused with the call, the value and what is expected", () => {
    const refusals: [InputFormat, unknown, string][] = [
      ["csv", { delimeter: ";" }, "Did you mean delimiter?"],
      ["csv", { delimiter: "" }, "delimiter must be"],
      ["text", { lineSep: "" }, "lineSep must be text of one or more characters"],
      ["wholeText", { invalidBytes: "skip" }, 'invalidBytes must be "fail" or "replace"'],
      ["csv", { header: ["a", "a"] }, "header must be true, false or an array"],
      ["csv", { skipLines: -1 }, "skipLines must be a whole number, 0 or more, but got -1"],
      ["text", { minPartitions: 0 }, "call: minPartitions must be a whole number, 1 or more"],
      ["text", { encoding: "utf-9" }, "but got 'utf-9'"],
      ["jsonLines", { onBadRecord: "ignore" }, 'must be "fail", "skip" or'],
      ["parquet", { encoding: "utf8" }, "call has no option encoding"],
      ["parquet", "id", "the options must be an object"],
    ];
    for (const [format, options, message] of refusals) {
      expect(() => checkReadOptions("call", format, options as object)).to.throw(message);
    }
  });
});
