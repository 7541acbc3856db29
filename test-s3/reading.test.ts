import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import type { SparkContext } from "vonk";
import { startVonk, tempFolder } from "../test/support/command.ts";
import { failure, newContext, withContext } from "../test/support/context.ts";
import type { Fault, Logged } from "./proxy-process.ts";
import { newFolder, nextFault, server, setRule, under } from "./store.ts";

const numbered = (count: number) =>
  Array.from({ length: count }, (_, n) => `line ${n} of the text`);
const isRanged = ({ headers }: Logged) => headers.range !== undefined;
const bytesOf = (log: Logged[]) => log.filter(isRanged).reduce((sum, { bytes }) => sum + bytes, 0);

describe("reading from S3", () => {
  let sc: SparkContext;
  // A task's second attempt must not be what mends a fault.
  before(() => (sc = newContext({ "spark.master": "local[2,1]" })));
  after(() => sc.stop());

  it("gives what the same files give on a disk, with every reader", async () => {
    const files = {
      "a.txt": numbered(40_000).join("\n"),
      "b.txt.gz": gzipSync(numbered(40_000).join("\n")),
      "empty.txt": "",
      "c.csv": `id,note\n${numbered(20_000)
        .map((it, n) => `${n},"${it}\nand more"`)
        .join("\n")}`,
      "d.jsonl": numbered(20_000)
        .map((text) => JSON.stringify({ text }))
        .join("\n"),
    };
    const [disk, { uri }] = [tempFolder(files), await newFolder(files)];
    const readers = [
      (at) => sc.textFile(`${at}/*.txt*`, 7),
      (at) => sc.textFile([`${at}/b.txt.gz`, `${at}/empty.txt,${at}/a.txt`]),
      (at) => sc.csv(`${at}/c.csv`, { minPartitions: 5 }),
      (at) => sc.jsonLines(`${at}/d.jsonl`, { minPartitions: 3 }),
      (at) => sc.wholeTextFiles(`${at}/{a,empty}.txt`).values(),
      (at) => sc.binaryFiles(`${at}/`).map(([, bytes]) => bytes.length),
      (at) =>
        sc
          .binaryRecords(`${at}/a.txt`, 1)
          .filter(([byte]) => byte === 10)
          .map(() => 1),
    ];
    for (const read of readers) {
      const expected = JSON.stringify(await read(disk).glom().collect());
      expect(JSON.stringify(await read(uri).glom().collect()) === expected, String(read)).to.equal(
        true,
      );
    }
  });

  it("takes keys with any characters, and passes over the markers of folders", async () => {
    const names = ["a b", "a+b", "50%", "%20", "x&<y>", "é日", "q?#=", "it's (1)*"];
    const { uri, path } = await newFolder(Object.fromEntries(names.map((it) => [it, it])));
    await server.put(path, { "sub/": "", old_$folder$: "" });
    const found = await sc
      .textFile(uri.replace("s3:", "s3a:"), { recursive: true, withPath: true })
      .collect();
    expect(found).to.eql(names.toSorted().map((it) => [`s3a://${path}/${it}`, it]));
    for (const name of names) expect(await sc.textFile(`${uri}/${name}`).collect()).to.eql([name]);
  });

  it("lists past 1,000 keys, and fetches small objects side by side", async () => {
    const lines = numbered(1010).sort();
    const { uri } = await newFolder(Object.fromEntries(lines.map((it) => [it, it])));
    const [found, log] = await under({ delayMs: 30 }, () => sc.textFile(uri).collect());
    expect(found).to.eql(lines);
    expect(log.filter(isRanged)).to.have.length(lines.length);
    expect(Math.max(...log.map(({ beside }) => beside))).to.be.above(16);
    const [, narrowed] = await under({}, () => sc.textFile(`${uri}/line 100*`).count());
    expect(narrowed.filter(({ line }) => line.includes("continuation-token"))).to.eql([]);
  });

  it("fetches each byte about once, and little of a large object for first()", async () => {
    const text = Buffer.alloc(30_000_000, "a line of thirty characters..\n");
    const rdd = sc.textFile(`${(await newFolder({ text })).uri}/text`);
    const [count, log] = await under({}, () => rdd.count());
    expect(count).to.equal(1_000_000);
    expect(bytesOf(log)).to.be.within(text.length, 1.03 * text.length);
    expect(log.filter(isRanged).every(({ headers }) => headers["if-match"])).to.equal(true);
    expect(bytesOf((await under({}, () => rdd.first()))[1])).to.be.below(text.length / 3);
  });

  it("does not search far back for a quote in a large CSV object, unless a larger record is allowed", async () => {
    const row = `1,${"x".repeat(997)}\n`;
    const { uri } = await newFolder({ plain: `a,b\n${row.repeat(100_000)}` });
    const [count, log] = await under({}, () => sc.csv(`${uri}/plain`).count());
    expect(count).to.equal(100_000);
    expect(bytesOf(log)).to.be.below(130_000_000);
    expect(log.filter(isRanged).length).to.be.below(45);

    const cell = `2,"${row.repeat(10_000)}"\n`;
    const long = await newFolder({
      long: `a,b\n${row.repeat(24_000)}${cell}${row.repeat(40_000)}`,
    });
    expect((await failure(sc.csv(long.uri).count())).message).to.include(
      "spark.vonk.maxRecordSize",
    );
    await sc.stop();
    sc = newContext({ "spark.master": "local[2,1]", "spark.vonk.maxRecordSize": "16m" });
    expect(await sc.csv(long.uri).count()).to.equal(64_001);
  });

  it("fetches only the columns and row groups of Parquet that the job uses", async () => {
    const local = join(tempFolder(), "t.parquet");
    await sc
      .range(0, 160_000, 1, 8)
      .map((id) => ({ id, small: id % 7, wide: crypto.randomUUID() + crypto.randomUUID() }))
      .saveAsParquet(local, { singleFile: true });
    const bytes = readFileSync(local);
    const rows = sc.parquet<any>(`${(await newFolder({ "t.parquet": bytes })).uri}/t.parquet`);
    const [sum, ofColumn] = await under({}, () => rows.map((row) => row.small).sum());
    expect(sum).to.equal(479_997);
    expect(bytesOf(ofColumn)).to.be.below(bytes.length / 8);
    const [found, ofGroup] = await under({}, () =>
      rows.filter((row) => row.id === 70_000).collect(),
    );
    expect(found).to.eql(
      await sc
        .parquet<any>(local)
        .filter((row) => row.id === 70_000)
        .collect(),
    );
    expect(bytesOf(ofGroup)).to.be.below(bytes.length / 4);
  });

  it("fetches small row groups side by side", async () => {
    const local = join(tempFolder(), "t.parquet");
    await sc
      .range(0, 120_000, 1, 60)
      .map((id) => ({ id, text: crypto.randomUUID() }))
      .saveAsParquet(local, { singleFile: true });
    const bytes = readFileSync(local);
    const { uri } = await newFolder({ "t.parquet": bytes });
    const [rows, log] = await under({ delayMs: 30 }, () => sc.parquet(uri).collect());
    expect(JSON.stringify(rows) === JSON.stringify(await sc.parquet(local).collect())).to.equal(
      true,
    );
    expect(Math.max(...log.map(({ beside }) => beside))).to.be.above(12);
    expect(bytesOf(log)).to.be.below(1.3 * bytes.length);
  });

  it("tells no access, no bucket and no match apart", async () => {
    const { uri } = await newFolder({ a: "a" });
    const error = (path: string) => failure(sc.textFile(path).count());
    for (const path of ["s3://missing/a", "s3://missing", "s3://missing/*/a"]) {
      expect((await error(path)).message).to.include('the bucket "missing" does not exist');
    }
    expect((await error(`${uri}/b`)).message).to.include(`does not exist: ${uri}/b`);
    expect((await error(`${uri}/b*`)).message).to.include("matches 0 files");
    for (const path of [uri, `${uri}/a`, `${uri}/*`]) {
      const [denied] = await under({ fault: "denied" }, () => error(path));
      expect(denied.message).to.include("access is denied (AccessDenied)");
    }
  });

  it("reads an object without the right to list its bucket", async () => {
    const { uri } = await newFolder({ a: "a" });
    await setRule({ fault: "denied", match: "list-type" });
    expect(await sc.textFile(`${uri}/a`).collect()).to.eql(["a"]);
  });

  it("fails if an object was replaced or removed after the listing", async () => {
    const { uri, path } = await newFolder({ a: "old" });
    const rdd = sc.textFile(uri);
    await rdd.count();
    await server.put(path, { a: "new" });
    expect((await failure(rdd.count())).message).to.include(`${uri}/a was replaced`);
    await server.request("DELETE", `${path}/a`);
    expect((await failure(rdd.count())).message).to.include(`${uri}/a was replaced`);
  });

  for (const fault of ["500", "slowDown", "drop", "lostReply", "cutBody"] satisfies Fault[]) {
    it(`gives the same records when each request in turn meets the fault ${fault}`, async () => {
      const lines = numbered(20_000);
      const { uri } = await newFolder({ a: lines.join("\n"), b: "last" });
      for (let nth = 0; ; nth++) {
        const [found, log] = await under({ fault, nth }, () => sc.textFile(uri).collect());
        expect(found.join() === [...lines, "last"].join(), `request ${nth}`).to.equal(true);
        if (!log.some(({ failed }) => failed)) return expect(nth).to.be.above(4);
      }
    });
  }

  it("goes on where a download stopped", async () => {
    const text = numbered(100).join("\n");
    const { uri } = await newFolder({ text });
    const rdd = sc.textFile(uri, 1);
    const [found, log] = await under({ fault: "cutBody", match: "GET.*/text$", once: true }, () =>
      rdd.collect(),
    );
    expect(found.join("\n")).to.equal(text);
    const ranges = log.filter(isRanged).map(({ headers }) => headers.range);
    expect(ranges).to.eql([0, text.length >> 1].map((at) => `bytes=${at}-${text.length - 1}`));
  });

  it("follows a bucket to its region", async () => {
    const { uri } = await newFolder({ a: "a" }, "public");
    await setRule({ fault: "otherRegion" });
    expect(await sc.textFile(uri).collect()).to.eql(["a"]);
  });

  it("refuses keys in a path without showing them, and checkpoints", async () => {
    const { message } = await failure(sc.textFile("s3a://id:hidden/key@lake/a").count());
    expect(message).to.include("s3a://lake/a with keys in its path").and.not.include("hidden");
    expect(() => sc.setCheckpointDir("s3://lake/c")).to.throw(
      "Checkpoints cannot be kept in s3://lake/c",
    );
  });
});

describe("a server that does not answer", () => {
  const settings = {
    "spark.hadoop.fs.s3a.connection.timeout": "1s",
    "spark.hadoop.fs.s3a.retry.limit": 3,
  };

  it("is asked again after a time-out, and is given up in the end", async () => {
    const { uri } = await newFolder({ a: "a" });
    await withContext(settings, async (sc) => {
      await setRule({ fault: "stall", match: "GET.*/a$", nth: 0 });
      expect(await sc.textFile(uri).collect()).to.eql(["a"]);
      await setRule({ fault: "slowDown" });
      const { message } = await failure(sc.textFile(uri).count());
      expect(message).to.include("SlowDown (503), in each of 4 attempts");
    });
  });

  for (const [who, match] of [
    ["driver", "list-type"],
    ["task", "GET.*/a$"],
  ]) {
    it(`does not keep Ctrl-C from ending a ${who} that waits`, async () => {
      const { uri } = await newFolder({ a: "a" });
      await setRule({ fault: "stall", match });
      const stalled = nextFault();
      const { child, result } = startVonk(["eval", `sc.textFile("${uri}").count()`]);
      await stalled;
      child.kill("SIGINT");
      expect((await result).status).to.equal(130);
    });
  }
});
