import { expect } from "chai";
import fc from "fast-check";
import iconv from "iconv-lite";
import { join } from "node:path";
import { CHUNK_BYTES } from "../../../src/io/bytes/bytes.ts";
import { tempFolder } from "../../support/command.ts";
import {
  expectAtEverySplit,
  read,
  readContent,
  readSource,
  seeded,
  sourceOf,
  Task,
} from "../harness.ts";

describe("lines of text", () => {
  it("are the same wherever the file is split", () => {
    const unit = fc.constantFrom("a", "é", "日", "😀", " ", "\n", "\r", "\r\n");
    const property = fc.property(fc.string({ unit, maxLength: 14 }), fc.boolean(), (text, bom) => {
      const lines = text.split(/\r\n?|\n/);
      if (lines.at(-1) === "") lines.pop();
      expectAtEverySplit("text", (bom ? "\ufeff" : "") + text, lines);
    });
    fc.assert(property, seeded(150));
  });

  it("end only at \\n, \\r\\n and \\r", () => {
    const line = "a\u2028b\u2029c\u0085d\ve\ff\0g\x1ah";
    expect(readContent("text", `${line}\n`)).to.deep.equal([line]);
  });

  it("keep a character or a \\r\\n that straddles two reads", () => {
    for (let length = CHUNK_BYTES - 7; length <= CHUNK_BYTES + 1; length++) {
      const line = `${"x".repeat(length)}😀`;
      expect(readContent("text", `${line}\r\n\r\nlast`)).to.deep.equal([line, "", "last"]);
    }
  });

  it("may be far longer than a read, and a split may lie wholly inside one", () => {
    const lines = ["a", "x".repeat(5 * CHUNK_BYTES), "b", "y".repeat(CHUNK_BYTES)];
    const cuts = [1, 2, 3, 4, 5].map((count) => count * CHUNK_BYTES);
    expect(readSource("text", sourceOf(lines.join("\r")), {}, cuts)).to.deep.equal(lines);
  });

  it("count every byte and record once", () => {
    const task = new Task();
    readSource("text", sourceOf("one\ntwo\nthree\n"), { task }, [3, 9]);
    expect(task.metrics).to.include({ bytesRead: 14, recordsRead: 3 });
  });

  describe("past the size limit", () => {
    it("are refused with their place and the setting", () => {
      const options = { task: new Task(100) };
      const longest = "x".repeat(100);
      expect(readContent("text", `a\r\n${longest}\r\n`, options)).to.deep.equal(["a", longest]);
      expect(() => readContent("text", `a\nb\n${longest}${longest}\n`, options)).to.throw(
        /^input, line 3: the line is larger than the limit of 100 bytes.*spark.vonk.maxRecordSize/,
      );
    });

    it("are refused without reading the rest", () => {
      const task = new Task(2 ** 20);
      const endless = {
        name: "huge",
        size: 2 ** 40,
        read: (into: Uint8Array) => into.fill(120).length,
      };
      expect(() => readSource("text", endless, { task })).to.throw("limit of 1 MB");
      expect(task.metrics.bytesRead).to.be.below(2 ** 21);
    });
  });

  describe("in another encoding", () => {
    const samples = {
      "windows-1252": ["€5 “café”", "œuf"],
      shift_jis: ["日本語", "ポンプ表"],
      "utf-16le": ["\u0a0a😀", "é"],
      "utf-16be": ["\u0a0d😀", "é"],
      "utf-16": ["😀", "é"],
    };
    for (const [encoding, lines] of Object.entries(samples)) {
      it(`are decoded from ${encoding}`, async () => {
        const file = iconv.encode(lines.join("\r\n"), encoding, { addBOM: true });
        const path = join(tempFolder({ file }), "file");
        expect(await read("text", path, { encoding, minPartitions: 9 })).to.deep.equal(lines);
      });
    }

    it("keep a surrogate pair that straddles two reads", () => {
      const line = `${"x".repeat(CHUNK_BYTES / 2 - 1)}😀`;
      const bytes = Buffer.from(line, "utf16le");
      expect(readContent("text", bytes, { encoding: "utf-16le" })).to.deep.equal([line]);
    });

    it("get U+FFFD and a warning if it is not named", () => {
      const task = new Task();
      const bytes = Buffer.from("caf\xe9\nok\n", "latin1");
      expect(readContent("text", bytes, { task })).to.deep.equal(["caf\ufffd", "ok"]);
      expect([...task.warnings.values()].join()).to.match(/^input .* not UTF-8.*encoding option/);
    });

    it("get no warning for a U+FFFD that is really there", () => {
      const task = new Task();
      expect(readContent("text", "\ufffd", { task })).to.deep.equal(["\ufffd"]);
      expect(task.warnings.size).to.equal(0);
    });
  });
});
