import { expect } from "chai";
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { basename } from "node:path";
import { read, save } from "../harness.ts";
import { partsIn } from "./files.ts";

describe("limits on a saved file", () => {
  const noise = (n: number) => createHash("sha256").update(String(n)).digest("base64");
  const LIMIT = 40_000;
  const range = <T>(length: number, f: (n: number) => T) => Array.from({ length }, (_, n) => f(n));

  function expectSizes(out: string) {
    const shares = partsIn(out).map((path) => statSync(path).size / LIMIT);
    expect(shares).to.have.length.above(2);
    expect(shares.pop()).to.be.at.most(1.1);
    for (const share of shares) expect(share).to.be.within(0.9, 1.1);
  }

  for (const format of ["jsonLines", "csv", "parquet"] as const) {
    for (const compression of [undefined, "gzip", "zstd"]) {
      it(`keeps ${format} with ${compression ?? "the default"} compression within 10% of maxFileSize`, async () => {
        // Records that compress very well are followed by some that hardly do.
        const records = range(9000, (n) => ({ text: n < 5000 ? "€".repeat(30) : noise(n) }));
        const out = await save(format, [records], { maxFileSize: LIMIT, compression });
        expectSizes(out);
        expect(await read(format, out)).to.eql(records);
      });
    }
  }

  it("keeps to maxFileSize where one Parquet page is much of a file", async () => {
    const limit = 100_000;
    const records = range(8000, (n) => ({ text: noise(n) }));
    const files = partsIn(await save("parquet", [records], { maxFileSize: limit })).slice(0, -1);
    expect(files).to.have.length.above(1);
    for (const path of files) expect(statSync(path).size / limit).to.be.within(0.9, 1.1);
  });

  it("keeps to maxFileSize where files get more columns afterwards", async () => {
    const last = Object.fromEntries(range(20, (n) => [`column${n}`, "1"]));
    const records = [...range(3000, (n) => ({ text: noise(n) })), last];
    for (const format of ["csv", "parquet"] as const) {
      const out = await save(format, [records], { maxFileSize: LIMIT });
      expectSizes(out);
      const texts = (await read(format, out)).map((it: any) => it.text || undefined);
      expect(texts).to.eql(records.map(({ text }) => text));
    }
  });

  it("starts another file after maxRecordsPerFile, and none that stays empty", async () => {
    const out = await save("csv", [range(4, (n) => ({ n })), [{ n: 4 }]], { maxRecordsPerFile: 2 });
    const files = partsIn(out);
    expect(files.map((path) => basename(path, ".csv"))).to.eql([
      ...["part-00000-c00000", "part-00000-c00001", "part-00001-c00000"],
    ]);
    expect(await read("csv", files[1])).to.eql([{ n: "2" }, { n: "3" }]);
    await save("text", [[]], { overwrite: true }, out);
  });
});
