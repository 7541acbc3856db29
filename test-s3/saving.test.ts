import { expect } from "chai";
import type { SparkContext } from "vonk";
import { startVonk, tempFolder, vonk, writeFiles } from "../test/support/command.ts";
import { failure, newContext } from "../test/support/context.ts";
import { READER_KEYS } from "../test/support/s3-server.ts";
import type { Fault } from "./proxy-process.ts";
import { type Folder, newFolder, nextFault, server, setRule, under } from "./store.ts";

const OLD = ["old 1", "old 2", "old 3"];
const NEW = ["new 1", "new 2"];
const withoutIds = (keys: string[]) =>
  keys.map((key) => key.replace(/(?<=\d{5})-[\da-f-]{36}/, ""));

/** The lines of all parts, as a program sees them that knows nothing of vonk's markers. */
async function storedLines({ path }: Folder): Promise<string[]> {
  const parts = (await server.keys(path)).filter((key) => key.includes("part-"));
  const texts = await Promise.all(parts.map((key) => server.request("GET", `${path}/${key}`)));
  return texts.join("").split("\n").slice(0, -1).sort();
}

async function expectTidy({ path }: Folder, why = ""): Promise<void> {
  expect(await server.keys(path, "uploads"), why).to.eql([]);
  expect(
    (await server.keys(path)).filter((key) => key.includes("_vonk")),
    why,
  ).to.eql([]);
}

describe("saving to S3", () => {
  let sc: SparkContext;
  before(() => (sc = newContext({ "spark.master": "local[2,1]" })));
  after(() => sc.stop());

  const save = (lines: string[], { uri }: Folder, options = {}) =>
    sc.parallelize(lines, lines.length).saveAsTextFile(uri, { overwrite: true, ...options });
  const read = async ({ uri }: Folder) => (await sc.textFile(uri).collect()).sort();
  const withOld = async () => {
    const folder = await newFolder();
    await save(OLD, folder);
    return folder;
  };

  it("sends each part once, to its final key, and copies nothing", async () => {
    const folder = await newFolder();
    const [, log] = await under({}, () => save(OLD, folder));
    expect(withoutIds(await server.keys(folder.path))).to.eql([
      "_SUCCESS",
      "part-00000",
      "part-00001",
      "part-00002",
    ]);
    expect(await storedLines(folder)).to.eql(OLD);
    expect(log.filter(({ headers }) => headers["x-amz-copy-source"])).to.eql([]);
    const ofParts = log.filter(({ line }) => /^\w+ [^?]*part-/.test(line));
    expect(
      ofParts
        .map(({ line }) => line.split(" ")[0])
        .sort()
        .join(),
    ).to.equal("POST,POST,POST,POST,POST,POST,PUT,PUT,PUT");
    await expectTidy(folder);
  });

  for (const singleFile of [false, true]) {
    it(`saves every format ${singleFile ? "as one file" : "as parts"}, also where tasks disagree on columns`, async () => {
      const folder = await newFolder();
      // Large enough for tasks to rewrite the parts, and small enough for the driver to.
      for (const count of [40_000, 40]) {
        const rows = sc.range(0, count, 1, 4).map((id) => ({
          id,
          text: (id * 2654435761).toString(36).repeat(2),
          ...(id > count * 0.6 && { late: id / 2 }),
        }));
        const expected = (await rows.collect()).map(({ id, late }) => `${id} ${late ?? ""}`).join();
        for (const [method, reader, name] of [
          ["saveAsCsv", "csv", "t.csv"],
          ["saveAsJsonLines", "jsonLines", "t.jsonl.gz"],
          ["saveAsParquet", "parquet", "t.parquet"],
        ]) {
          await rows[method](`${folder.uri}/${name}`, { singleFile, overwrite: true });
          const found = await sc[reader](`${folder.uri}/${name}`).collect();
          expect(
            found.map(({ id, late }) => `${id} ${late ?? ""}`).join() === expected,
            name,
          ).to.equal(true);
        }
      }
      expect(await server.keys(folder.path)).to.have.length(singleFile ? 3 : 15);
      await expectTidy(folder);
    });
  }

  it("uploads a large file in parts, and an empty one", async () => {
    const folder = await newFolder();
    const lines = sc.range(0, 200_000, 1, 1).map((n) => String(n).padStart(99));
    const [, log] = await under({}, () =>
      lines.union(sc.parallelize([], 1)).saveAsTextFile(folder.uri),
    );
    expect(log.filter(({ line }) => line.includes("partNumber"))).to.have.length(3);
    expect(await sc.textFile(folder.uri).map(Number).sum()).to.equal(19_999_900_000);
    expect(await server.keys(folder.path)).to.have.length(3);
  });

  it("replaces partitions, and appends to them", async () => {
    const folder = await newFolder();
    const saveDays = (n: number, days: string[], options: object) =>
      sc
        .parallelize(
          days.map((day) => ({ day, n })),
          2,
        )
        .saveAsParquet(folder.uri, { partitionBy: ["day"], ...options });
    const found = async () =>
      (await sc.parquet<any>(folder.uri).collect()).map(({ day, n }) => `${day}:${n}`).sort();
    await saveDays(1, ["01", "a/b", "50% +", ".."], {});
    await saveDays(2, ["01", "new"], { overwrite: "partitions" });
    await saveDays(3, ["a/b"], { append: true });
    expect(await found()).to.eql(["..:1", "01:2", "50% +:1", "a/b:1", "a/b:3", "new:2"]);
    await saveDays(4, ["01"], { overwrite: true });
    expect(await found()).to.eql(["01:4"]);
    expect(withoutIds(await server.keys(folder.path))).to.eql([
      "_SUCCESS",
      "day=01/part-00001.parquet",
    ]);
    await expectTidy(folder);
  });

  it("never starts two uploads to one key, since S3 may lose one when the other is removed", async () => {
    const folder = await newFolder();
    const rows = sc.range(0, 4, 1, 4).map((n) => ({ value: n === 3 ? 0.5 : n }));
    const [, log] = await under({}, () => rows.saveAsParquet(folder.uri));
    const starts = log.map(({ line }) => line).filter((line) => /^POST.*\?uploads/.test(line));
    expect(starts).to.have.length.above(4);
    expect(new Set(starts).size).to.equal(starts.length);
  });

  it("keeps the old output if its marker is removed just before it commits", async () => {
    const folder = await withOld();
    await setRule({ fault: "500", match: "^PUT.*outcome" });
    const held = nextFault();
    const job = `sc.range(0, 2, 1, 2).saveAsTextFile("${folder.uri}", { overwrite: true })`;
    const result = vonk(["eval", job]);
    await held;
    const marker = (await server.keys(folder.path)).find((key) => key.endsWith(".running"));
    await server.request("DELETE", `${folder.path}/${marker}`);
    await setRule();
    expect((await result).stderr).to.include("The old output is as it was");
    expect(await storedLines(folder)).to.eql(OLD);
    await expectTidy(folder);
  });

  it("saves and reads many small partitions without a round trip for each", async () => {
    const folder = await newFolder();
    // The last row's type has every part read back and rewritten.
    const rows = sc.range(0, 200, 1, 1).map((key) => ({ key, value: key === 199 ? 0.5 : 1 }));
    const [, saving] = await under({}, () =>
      rows.saveAsParquet(folder.uri, { partitionBy: ["key"] }),
    );
    expect(saving.filter(({ line }) => line.includes("partNumber")).length).to.be.below(40);
    expect(await server.keys(folder.path)).to.have.length(201);
    const [sum, reading] = await under({ delayMs: 30 }, () =>
      sc
        .parquet<any>(folder.uri)
        .map((row) => row.value)
        .sum(),
    );
    expect(sum).to.equal(199.5);
    expect(reading.filter(({ beside }) => beside === 0).length).to.be.below(60);
    await expectTidy(folder);
  });

  it("refuses what exists, what is not a job's output, and a save without the right, before any work", async () => {
    const folder = await newFolder({ "thesis.txt": "mine" });
    expect((await failure(save(NEW, folder, { overwrite: false }))).message).to.include(
      "already exists",
    );
    expect((await failure(save(NEW, folder))).message).to.include("it holds thesis.txt");
    expect((await failure(save(NEW, { uri: "s3://missing/a", path: "" }))).message).to.include(
      'bucket "missing" does not exist',
    );
    const env = {
      AWS_ACCESS_KEY_ID: READER_KEYS.accessKey,
      AWS_SECRET_ACCESS_KEY: READER_KEYS.secretKey,
    };
    const { stderr } = await vonk(["eval", `sc.range(0, 1).saveAsTextFile("${folder.uri}/out")`], {
      env,
    });
    expect(stderr).to.include(`Cannot save to ${folder.uri}/out: access is denied`);
    expect(await server.keys(folder.path)).to.eql(["thesis.txt"]);
  });

  it("aborts the uploads of a job that fails, and of a task whose executor dies", async () => {
    const folder = await withOld();
    for (const dies of [false, true]) {
      const lines = sc.range(0, 600_000, 1, 3).map((n) => {
        if (n === 350_000 && dies) process.kill(process.pid, "SIGKILL");
        if (n === 350_000) throw new Error("a bad record");
        return String(n).padStart(99);
      });
      await failure(lines.saveAsTextFile(folder.uri, { overwrite: true }));
      expect(await storedLines(folder)).to.eql(OLD);
      await expectTidy(folder);
    }
  });

  for (const fault of [
    "500",
    "slowDown",
    "drop",
    "lostReply",
    "cutBody",
    "errorIn200",
  ] satisfies Fault[]) {
    it(`saves the same when every request first meets the fault ${fault}`, async () => {
      const folder = await withOld();
      const match = fault === "errorIn200" ? "^POST|^GET /lake\\?" : "";
      await under({ fault, match, once: true }, async () => {
        await save(NEW, folder);
        await save(
          NEW,
          { uri: `${folder.uri}-file/one`, path: "" },
          { singleFile: true, overwrite: false },
        );
      });
      expect(await storedLines(folder)).to.eql(NEW);
      expect(await server.request("GET", `${folder.path}-file/one`)).to.equal("new 1\nnew 2\n");
      await expectTidy(folder);
      await expectTidy({ uri: "", path: `${folder.path}-file` });
    });
  }

  it("leaves the old output or the new when each request in turn is refused", async () => {
    for (let nth = 0; ; nth++) {
      const folder = await withOld();
      const [error, log] = await under({ fault: "denied", nth }, () =>
        save(NEW, folder).catch((it) => it),
      );
      const failed = log.find((it) => it.failed)?.line;
      if (failed === undefined) return expect(nth).to.be.above(15);
      const isCommitted = error === undefined || error.message.includes("is committed");
      if (!isCommitted) expect(error.message, failed).to.include("access is denied");
      if (!isCommitted) expect(await storedLines(folder), failed).to.eql(OLD);
      expect(await read(folder), failed).to.eql(isCommitted ? NEW : OLD);
      expect(await storedLines(folder), failed).to.eql(isCommitted ? NEW : OLD);
    }
  });

  it("shows the old output or the new wherever the driver is killed, and the next use tidies up", async () => {
    const seen = new Set<string>();
    const job = (uri: string) =>
      `sc.parallelize(${JSON.stringify(NEW)}, 2).saveAsTextFile("${uri}", { overwrite: true })`;
    // Before the tasks have finished, and then at each request of the commit that changes something.
    const changes = "^PUT.*partNumber=1|^PUT.*(lock|outcome|_SUCCESS)|^POST.*uploadId|^DELETE";
    for (let nth = 1; ; nth++) {
      const folder = await withOld();
      await setRule({ fault: "blackout", match: changes, nth });
      const cutOff = nextFault();
      const { child, result } = startVonk(["eval", job(folder.uri)]);
      const hasEnded = await Promise.race([result.then(() => true), cutOff.then(() => false)]);
      child.kill("SIGKILL");
      await result;
      // A reader that may not write can only look past what was left.
      const [untidied] = await under({ fault: "denied", match: "^(PUT|POST|DELETE)" }, () =>
        read(folder),
      );
      expect([OLD, NEW], `request ${nth}`).to.deep.include(untidied);
      expect(await read(folder)).to.eql(untidied);
      expect(await storedLines(folder)).to.eql(untidied);
      seen.add(untidied[0]);
      await save(["next"], folder);
      await expectTidy(folder, `request ${nth}`);
      if (hasEnded) return expect(seen.size).to.equal(2);
    }
  });

  it("leaves a running save alone, and undoes one whose driver has gone silent, which then fails", async () => {
    const folder = await withOld();
    const job = `sc.range(0, 2, 1, 2).mapAsync(async (n) => {
      if (n === 1) console.log("waiting");
      while (n === 1 && !require("node:fs").existsSync("go")) await new Promise((done) => setTimeout(done, 20));
      return n;
    }).saveAsTextFile("${folder.uri}", { overwrite: true })`;
    const { printed, dir, result } = startVonk(["eval", "--master", "local[1]", job]);
    await printed("waiting");
    expect(await read(folder)).to.eql(OLD);
    expect(await server.keys(folder.path, "uploads")).to.have.length(1);
    await under({ laterMs: 180_000 }, () => read(folder));
    await expectTidy(folder);
    writeFiles(dir, { go: "" });
    expect((await result).stderr).to.include("silent for two minutes");
    expect(await storedLines(folder)).to.eql(OLD);
    await expectTidy(folder);
  });

  it("saves into the one partition that a policy allows", async () => {
    const { uri } = await newFolder();
    await setRule({ fault: "denied", match: "^(?!.*day%3D2)" });
    await sc.parallelize([{ n: 1 }], 1).saveAsParquet(`${uri}/day=2`);
    expect(await sc.parquet(`${uri}/day=2`).collect()).to.eql([{ n: 1 }]);
  });

  it("does not append again what a resumed run has appended", async () => {
    const folder = await withOld();
    const job = `export default (sc) => sc.parallelize(${JSON.stringify(NEW)}, 2).saveAsTextFile("${folder.uri}", { append: true });`;
    const cwd = tempFolder({ "job.ts": job });
    for (let run = 0; run < 2; run++) {
      const { status, stderr } = await vonk(["submit", "--resume", "kept", "job.ts"], { cwd });
      expect(status, stderr).to.equal(0);
      expect(await storedLines(folder)).to.eql([...NEW, ...OLD]);
    }
    await expectTidy(folder);
  });

  it("never shows a reader a mix of partitions while saves are committed", async () => {
    const { uri } = await newFolder();
    const saving = (n: number) =>
      `await sc.range(0, 4, 1, 2).map((day) => ({ day, n: ${n} })).saveAsJsonLines("${uri}", { partitionBy: ["day"], overwrite: true });`;
    await vonk(["eval", saving(0)]);
    await setRule({ delayMs: 5 });
    let isSaving = true;
    const saved = vonk(["eval", [1, 2, 3].map(saving).join("\n")]).finally(
      () => (isSaving = false),
    );
    while (isSaving) {
      const rows = await sc
        .jsonLines<any>(uri)
        .collect()
        .catch((error) => error as Error);
      if (rows instanceof Error) expect(rows.message).to.include("after the input was listed");
      else expect(rows).to.eql([0, 1, 2, 3].map((day) => ({ n: rows[0].n, day })));
      await new Promise((done) => setImmediate(done));
    }
    expect((await saved).status).to.equal(0);
  });

  it("aborts its uploads on Ctrl-C", async () => {
    const folder = await withOld();
    await setRule({ fault: "stall", match: "^POST.*uploadId", nth: 1 });
    const stalled = nextFault();
    const { child, result } = startVonk([
      "eval",
      `sc.range(0, 4, 1, 2).saveAsTextFile("${folder.uri}", { overwrite: true })`,
    ]);
    await stalled;
    child.kill("SIGINT");
    expect((await result).status).to.equal(130);
    expect(await storedLines(folder)).to.eql(OLD);
    await expectTidy(folder);
  });

  it("leaves none of its small files if Ctrl-C comes while it stores them", async () => {
    const folder = await withOld();
    await setRule({ fault: "stall", match: "^PUT[^?]*part-[^?]*$", nth: 0 });
    const storing = nextFault();
    const { child, result } = startVonk([
      "eval",
      `sc.range(0, 400, 1, 1).map((k) => ({ k, line: "new" }))
        .saveAsTextFile("${folder.uri}", { partitionBy: ["k"], overwrite: true })`,
    ]);
    await storing;
    child.kill("SIGINT");
    expect((await result).status).to.equal(130);
    expect(await storedLines(folder)).to.eql(OLD);
    await expectTidy(folder);
  });

  it("keeps bad records in a folder that only a later run with saveTo replaces", async () => {
    const [{ uri }, saved] = [await newFolder({ "in/a": "1\nx\n" }), await withOld()];
    const job = (saveTo: string) => [
      "eval",
      `sc.jsonLines("${uri}/in", { onBadRecord: { saveTo: "${saveTo}" } }).count()`,
    ];
    for (const run of [1, 2]) expect((await vonk(job(`${uri}/bad`))).status, `${run}`).to.equal(0);
    expect(
      await sc
        .jsonLines<any>(`${uri}/bad`)
        .map(({ text }) => text)
        .collect(),
    ).to.eql(["x"]);
    expect((await vonk(job(saved.uri))).stderr).to.include("which saveTo did not write");
  });

  for (const fault of [undefined, "basicStore"] as const) {
    it(`lets saves at once take turns${fault ? ", also without conditional writes" : ""}`, async () => {
      const [added, replaced, created] = [await withOld(), await withOld(), await newFolder()];
      await setRule({ fault, delayMs: 10 });
      const job = (name: string) => `
        const lines = sc.parallelize(["${name} 1", "${name} 2"], 2);
        await lines.saveAsTextFile("${added.uri}", { append: true });
        await lines.saveAsTextFile("${replaced.uri}", { overwrite: true });
        await lines.saveAsTextFile("${created.uri}");`;
      const results = await Promise.all(["a", "b"].map((name) => vonk(["eval", job(name)])));
      const [a, b] = [
        ["a 1", "a 2"],
        ["b 1", "b 2"],
      ];
      expect(await storedLines(added)).to.eql([...a, ...b, ...OLD]);
      expect([a, b]).to.deep.include(await storedLines(replaced));
      expect(await storedLines(created)).to.eql(results[0].status === 0 ? a : b);
      expect(results[results[0].status === 0 ? 1 : 0].stderr).to.include("already exists");
      for (const folder of [added, replaced, created]) await expectTidy(folder);
    });
  }
});
