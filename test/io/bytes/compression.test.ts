import { expect } from "chai";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { tempFolder } from "../../support/command.ts";
import { partitionsOf, read, readContent } from "../harness.ts";

describe("gzip input", () => {
  const lines = Array.from({ length: 3000 }, (_, index) =>
    createHash("sha256").update(String(index)).digest("hex"),
  );
  const large = gzipSync(lines.join("\n"));

  it("is known by its first bytes, whatever the name, and is never split", async () => {
    const dir = tempFolder({ "packed.txt": large, "plain.gz": "a\nb\n" });
    expect(await read("text", join(dir, "packed.txt"), { minPartitions: 4 })).to.deep.equal(lines);
    expect(partitionsOf("text", join(dir, "packed.txt"), { minPartitions: 4 })).to.have.length(1);
    expect(await read("text", join(dir, "plain.gz"))).to.deep.equal(["a", "b"]);
  });

  it("is read through all its members, wherever they end", () => {
    // Stored blocks make the first member's size step across that of one read.
    for (let length = 8160; length < 8180; length++) {
      const first = "x".repeat(length);
      const members = [gzipSync(first, { level: 0 }), gzipSync(""), gzipSync("y\nz")];
      expect(readContent("text", Buffer.concat(members))).to.deep.equal([`${first}y`, "z"]);
    }
  });

  it("serves every text format", () => {
    expect(readContent("csv", gzipSync("\ufeffa;b\n1;2"))).to.deep.equal([{ a: "1", b: "2" }]);
    expect(readContent("jsonLines", gzipSync("1\n2"))).to.deep.equal([1, 2]);
    expect(readContent("wholeText", gzipSync("1\n2"))[0][1]).to.equal("1\n2");
  });

  it("is refused wherever it is cut short", () => {
    const small = gzipSync("one\ntwo\n");
    const cut = Array.from({ length: small.length - 2 }, (_, index) =>
      small.subarray(0, index + 2),
    );
    for (const bytes of [...cut, large.subarray(0, 16384), large.subarray(0, -1)]) {
      expect(() => readContent("text", bytes)).to.throw("input is a gzip file that is cut short");
    }
  });

  it("is refused if a byte has changed or something else follows it", () => {
    const changed = [large.length >> 1, large.length - 6].map((at) =>
      large.map((byte, index) => (index === at ? byte ^ 1 : byte)),
    );
    for (const bytes of [...changed, Buffer.concat([large, Buffer.from("more text")])]) {
      expect(() => readContent("text", bytes)).to.throw(/^input is a gzip file .* corrupt/);
    }
  });
});

describe("a binary file given as text", () => {
  const heads = {
    "a zip archive": "PK\x03\x04\x14\0",
    "a bzip2 file": "BZh91AY&SY",
    "an xz file": "\xfd7zXZ\0",
    "a zstd file": "\x28\xb5\x2f\xfd",
    "a Parquet file": "PAR1\x15\x04",
    "a tar archive": `${"notes.txt".padEnd(257, "\0")}ustar\0`,
  };
  for (const [kind, head] of Object.entries(heads)) {
    it(`is refused as ${kind}, also inside gzip`, () => {
      const bytes = Buffer.from(head, "latin1");
      for (const format of ["text", "csv", "jsonLines", "wholeText"] as const) {
        expect(() => readContent(format, bytes)).to.throw(`input is ${kind}, not text.`);
        expect(() => readContent(format, gzipSync(bytes))).to.throw(`input is ${kind}`);
      }
    });
  }

  it("is told from text that only starts alike", () => {
    for (const line of ["PK,name", "BZh9 is a code", "PAR1,PAR2", "Object", "%PDF-like"]) {
      expect(readContent("text", line)).to.deep.equal([line]);
    }
  });
});
