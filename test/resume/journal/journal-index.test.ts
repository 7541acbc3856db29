import { expect } from "chai";
import { createHash } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeEntry, prefixOf, SegmentReader } from "../../../src/resume/journal/entries.ts";
import { JournalIndex } from "../../../src/resume/journal/journal-index.ts";
import { ROW, SortedRuns } from "../../../src/resume/journal/sorted-runs.ts";
import { tempFolder } from "../../support/command.ts";

const keyOf = (record: string) =>
  createHash("md5")
    .update(record)
    .digest("latin1" as never);

/** A result's text is its record, and then its name. */
function segmentOf(...results: string[]): Buffer {
  const entries = results.map((text, position) =>
    encodeEntry({ kind: "result", position, lastRead: 0, key: keyOf(text[0]), text }),
  );
  return Buffer.concat(entries);
}

describe("the index of a journal", () => {
  function open(files) {
    const folder = tempFolder(files);
    const index = new JournalIndex(folder, tempFolder());
    const begin = (action, partition, segment = `new.${partition}.results`) =>
      index.begin(action, `step ${partition}`, partition, segment);
    const take = async (attempt, records: string) => {
      const prefixes = Float64Array.from(records, (record) => prefixOf(keyOf(record)));
      const { segments, places } = await index.take(attempt, prefixes);
      return [...records].map((_, i) => {
        if (places[2 * i] < 0) return undefined;
        const reader = new SegmentReader(join(folder, segments[places[2 * i]]), 64);
        const { text } = reader.entryAt(places[2 * i + 1]);
        reader.close();
        return text;
      });
    };
    return { folder, index, begin, take };
  }
  const files = { "1.0.results": segmentOf("a1", "b1", "a2"), "1.1.results": segmentOf("a3") };

  it("gives a result to one record of an action, and a partition its own first", async () => {
    const { begin, take } = open(files);
    expect(await take(begin("first", 1), "aac")).to.eql(["a3", "a1", undefined]);
    expect(await take(begin("first", 0), "aab")).to.eql(["a2", undefined, "b1"]);
    expect(await take(begin("second", 0), "aaa")).to.eql(["a1", "a2", "a3"]);
  });

  it("gives a retried task what its earlier attempt took and wrote", async () => {
    const { folder, index, begin, take } = open(files);
    const failed = begin("action", 0, "2.0.results");
    await take(failed, "b");
    writeFileSync(join(folder, "2.0.results"), segmentOf("c1"));
    index.end(failed);
    expect(await take(begin("action", 1), "bc")).to.eql([undefined, undefined]);
    expect(await take(begin("action", 0), "bc")).to.eql(["b1", "c1"]);
  });

  it("loses only the entry that a damaged byte or the end of the file falls in", async () => {
    const results = ["a1", `b${"VJ1R".repeat(20)}`, "c1"];
    const whole = segmentOf(...results);
    const ends = results.map((_, i) => segmentOf(...results.slice(0, i + 1)).length);
    const { folder } = open({});
    const found = (bytes) => {
      writeFileSync(join(folder, "segment"), bytes);
      const [reader, texts] = [new SegmentReader(join(folder, "segment"), 64), []];
      reader.scan(0, Infinity, (_, __, offset) => texts.push(reader.entryAt(offset).text));
      reader.close();
      return texts;
    };
    for (let at = 0; at < whole.length; at++) {
      const hit = ends.findIndex((end) => at < end);
      expect(found(whole.with(at, whole[at] ^ 0x90))).to.eql(results.toSpliced(hit, 1));
      expect(found(whole.subarray(0, at))).to.eql(results.slice(0, hit));
    }
  });

  it("finds every row among runs that were merged on disk, and removes their files", async () => {
    const scratch = tempFolder();
    const sorted = new SortedRuns(scratch);
    const [batches, size] = [20, 3001];
    for (let batch = 0; batch < batches; batch++) {
      const ids = Array.from({ length: size }, (_, i) => batch * size + i);
      await sorted.add(Float64Array.from(ids.flatMap((id) => [(id * 7919) % 1000, id, -id, 0])));
    }
    await sorted.compact();
    expect(readdirSync(scratch)).to.have.length(1);
    for (let id = 0; id < batches * size; id += 7) {
      const rows = sorted.runs.map((run) => {
        const row = run.lowerBound((id * 7919) % 1000, id);
        const at = row < run.size ? run.load(row) : NaN;
        return run.rows[at + ROW - 2];
      });
      expect(rows).to.include(-id);
    }
    sorted.close();
    expect(readdirSync(scratch)).to.eql([]);
  });
});
