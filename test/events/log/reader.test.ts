import { expect } from "chai";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { replayEventLog } from "../../../src/events/log/reader.ts";
import { StatusStore } from "../../../src/events/status-store.ts";
import { totalsOf } from "../../../src/events/totals.ts";
import { tempFolder, type Files } from "../../support/command.ts";

const fixture = (name: string) =>
  readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

/** Written by the first release. Never write it again: it stands for the logs that users keep. */
const FORMAT_1 = fixture("format-1.jsonl");
const LINES = FORMAT_1.trimEnd().split("\n");

async function read(files: Files, name = Object.keys(files)[0]) {
  const store = new StatusStore();
  await replayEventLog(join(tempFolder(files), name), store);
  return store;
}

const refusal = (files: Files, name?: string) =>
  read(files, name).then(
    () => "it was read",
    (error) => error.message,
  );

describe("reading an event log", () => {
  it("opens a log of format 1", async () => {
    const store = await read({ log: FORMAT_1 });
    expect(store.application).to.include({ appName: "job.ts" }).and.have.property("endTime");
    expect(store.jobs().map(({ name, state }) => [name, state])).to.deep.equal([
      ["count at job.ts:14", "succeeded"],
      ["count at job.ts:16", "succeeded"],
      ["foreach at job.ts:17", "failed"],
    ]);
    expect(store.stages().map(({ state }) => state)).to.deep.equal([
      ...["complete", "complete"],
      ...["skipped", "complete", "complete", "complete"],
      "failed",
    ]);
    expect(totalsOf(store.stages())).to.include({ finishedTasks: 13, retries: 2 });
    expect(store.stage(5)!.metrics.shuffleReadMetrics.recordsRead).to.equal(62_000);
    const [cached] = store.stage(1)!.info.rddInfos;
    expect(cached).to.include({ className: "ShuffledRDD", callSite: "reduceByKey at job.ts:11" });
    expect(store.caches.statusOf(cached.id).cachedPartitions).to.equal(2);
  });

  it("opens a log that Apache Spark wrote", async () => {
    const store = await read({ log: fixture("spark-4.1.jsonl") });
    expect(store.jobs()[0]).to.include({ name: "collect at ConsoleProbe.scala:14" });
    const states = store.stages().map(({ state }) => state);
    expect(states).to.deep.equal(["complete", "complete", "skipped", "complete"]);
  });

  it("gives the same run however the log was stored", async () => {
    const clean = await read({ log: FORMAT_1 });
    const unknown = '{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart"}';
    const stores = await Promise.all([
      read({ windows: `\ufeff${LINES.join("\r\n\r\n")}` }),
      read({ "log.gz": gzipSync(FORMAT_1) }),
      read({ log: LINES.toSpliced(4, 0, unknown).join("\n") }),
      read({ "logs/only": FORMAT_1, "logs/.DS_Store": "" }, "logs"),
      read(
        {
          "rolling/events_10_app": LINES.slice(20).join("\n"),
          "rolling/events_9_app": LINES.slice(0, 20).join("\n"),
          "rolling/appstatus_app": "",
        },
        "rolling",
      ),
    ]);
    for (const store of stores) expect(store).to.deep.equal(clean);
  });

  it("reads a log that was cut anywhere, up to its last whole line", async () => {
    const bytes = Buffer.from(FORMAT_1);
    const insideACharacter = bytes.indexOf("日") + 1;
    for (const end of [insideACharacter, bytes.length >> 1, bytes.length - 10]) {
      const store = await read({ log: bytes.subarray(0, end) });
      expect(store.application).to.include({ appName: "job.ts" }).and.not.have.property("endTime");
    }
  });

  const refused: [string, Files, RegExp][] = [
    ["an empty file", { log: "" }, /is empty/],
    ["other text", { log: "a,b\n1,2\n" }, /is not an event log\. In line 1, it is not one JSON/],
    ["other JSON", { log: '{"a":1}' }, /is not an event log\. In line 1, "Event" is missing/],
    ["UTF-16", { log: Buffer.from(`\ufeff${FORMAT_1}`, "utf16le") }, /is not UTF-8 text/],
    ["one of Spark's codecs", { "log.zstd": "x" }, /compressed with zstd\. Unpack it/],
    ["a cut gzip file", { "log.gz": gzipSync(FORMAT_1).subarray(0, 99) }, /unexpected end/],
    ["two runs in one file", { log: FORMAT_1 + FORMAT_1 }, /holds a second run from line \d+/],
    ["a log without its start", { log: LINES.slice(3).join("\n") }, /not hold the start of a run/],
    [
      "a broken line",
      { log: LINES.with(5, LINES[5].slice(0, 30)).join("\n") },
      /is damaged at line 6: it is not one JSON object/,
    ],
    [
      "a field of the wrong kind",
      { log: FORMAT_1.replace('"Job ID":0', '"Job ID":"0"') },
      /is damaged at line \d+: "Job ID" is not a whole number/,
    ],
    [
      "a later format",
      { log: FORMAT_1.replace('"Vonk Log Format":1', '"Vonk Log Format":99') },
      /of format 99, .* Install a newer vonk/,
    ],
  ];
  for (const [what, files, message] of refused) {
    it(`says what is wrong with ${what}`, async () =>
      expect(await refusal(files)).to.match(message));
  }

  it("says when there is no such file, and names the newest of several logs", async () => {
    expect(await refusal({}, "absent")).to.match(/There is no event log at .*absent/);
    const dir = tempFolder({ a: FORMAT_1, b: FORMAT_1 });
    utimesSync(join(dir, "b"), 1, 1);
    const message = await replayEventLog(dir, {}).catch((error) => error.message);
    expect(message).to.include(`the newest is ${join(dir, "a")}`);
  });
});
