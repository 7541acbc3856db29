import { expect } from "chai";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { OutputCommitter, type Receipt } from "../../../src/io/output.ts";
import { tempFolder } from "../../support/command.ts";
import { read, refusal, save, writePart } from "../harness.ts";
import { partsIn, snapshot, typesOf } from "./files.ts";

describe("a save that a later run may repeat", () => {
  let out: string, keepIn: string, receipts: Receipt[];
  beforeEach(() => ([out, keepIn, receipts] = [join(tempFolder(), "out"), tempFolder(), []]));
  const committerOf = (options, format: any = "csv") =>
    new OutputCommitter("save", out, format, options, undefined, () => receipts);

  /** With `parts`, it commits those in place of `records`. */
  async function run(options, records: unknown[][], parts?, format?) {
    const committer = committerOf(options, format);
    const spec = committer.begin({}, keepIn);
    parts ??= await Promise.all(records.map((it, index) => writePart(spec, index, it)));
    const beforePublish = (receipt) => void receipts.push(receipt);
    await committer.commit(parts, undefined, { replacing: [...receipts], beforePublish });
    return parts;
  }

  it("commits the kept files of an earlier run, in place of that run's own output", async () => {
    for (const options of [{}, { singleFile: true }, { append: true }, { partitionBy: ["k"] }]) {
      [out, receipts] = [join(tempFolder(), "out"), []];
      const parts = await run(options, [[{ k: "x", a: 1, b: 2 }], [{ k: "x", b: 3 }]]);
      const kept = snapshot(keepIn);
      expect(committerOf(options).isPublished(receipts[0])).to.equal(true);
      await run(options, [], parts);
      expect(snapshot(keepIn)).to.eql(kept);
      expect(await read("csv", out)).to.eql([
        { k: "x", a: "1", b: "2" },
        { k: "x", a: "", b: "3" },
      ]);
    }
  });

  it("replaces neither a file that has been edited nor another job's", async () => {
    await run({}, [[{ a: 1 }]]);
    await save("csv", [[{ a: 2 }]], { append: true }, out);
    expect(() => committerOf({})).to.throw("already exists");
    writeFileSync(partsIn(out)[0], "a\n3\n");
    expect(committerOf({ append: true }).isPublished(receipts[0])).to.equal(false);
    expect(await refusal(run({ append: true }, [[{ a: 1 }]]))).to.include("has changed");
  });

  it("checks kept values against the types that the dataset has by now", async () => {
    const parts = await run({ append: true }, [[{ n: 0.1 }]], undefined, "parquet");
    const again = async (type: string) => {
      [out, receipts] = [await save("parquet", [[{ n: 1 }]], { schema: { n: type } }), []];
      await run({ append: true }, [], parts, "parquet");
    };
    expect(await refusal(again("float"))).to.include("column n is float");
    await again("decimal(5,2)");
    expect(partsIn(out).map(typesOf)).to.eql(Array(2).fill({ n: "decimal" }));
  });
});
