import { expect } from "chai";
import { appendFileSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join, relative } from "node:path";
import { tempFolder, writeFiles } from "../support/command.ts";
import { failure } from "../support/context.ts";
import { clean, filesUnder, resumed, savedLines } from "./runs.ts";

describe("a resumed save", () => {
  let dir: string, input: string, out: string;
  beforeEach(() => {
    dir = tempFolder({ "in/m": "m\n", "in/n": "n\n" });
    [input, out] = [join(dir, "in"), join(dir, "out")];
  });

  it("leaves its own output alone, makes it again if deleted, and replaces it after a change", async () => {
    const job = (sc) => sc.textFile(input).saveAsTextFile(out);
    await resumed(dir, job);
    const { ino } = statSync(out);
    const modesIn = (folder) => new Set(filesUnder(folder).map((it) => statSync(it).mode & 0o777));
    expect(modesIn(out)).to.deep.equal(modesIn(input));
    expect([...modesIn(join(dir, "resume"))]).to.deep.equal([0o600]);
    await resumed(dir, job);
    expect(statSync(out).ino).to.equal(ino);
    rmSync(out, { recursive: true });
    expect((await resumed(dir, job)).tasks).to.equal(0);
    expect(savedLines(out)).to.deep.equal(["m", "n"]);
    writeFiles(input, { a: "a\n" });
    expect((await resumed(dir, job)).tasks).to.equal(1);
    expect(savedLines(out)).to.deep.equal(["a", "m", "n"]);

    const twice = await failure(resumed(dir, (sc) => job(sc).then(() => job(sc))));
    const ofOtherJob = await failure(resumed(dir, job, { "spark.app.name": "other" }));
    appendFileSync(join(out, "part-00000"), "by hand\n");
    const changed = await failure(resumed(dir, job));
    for (const { message } of [twice, ofOtherJob, changed])
      expect(message).to.include("already exists");
    expect(savedLines(out)).to.deep.equal(["a", "by hand", "m", "n"]);
  });

  it("knows its output by its content once all that was kept is damaged", async () => {
    const job = (sc) => sc.textFile(input).saveAsTextFile(out);
    const damage = () => filesUnder(join(dir, "resume")).forEach((it) => truncateSync(it, 3));
    await resumed(dir, job);
    damage();
    expect((await resumed(dir, job)).tasks).to.equal(2);
    damage();
    appendFileSync(join(out, "part-00000"), "by hand\n");
    expect((await failure(resumed(dir, job))).message).to.include("already exists");
    expect(savedLines(out)).to.deep.equal(["m", "by hand", "n"]);
  });

  it("writes the partitions of a clean run from tasks that have moved", async () => {
    const job = (target) => (sc) =>
      sc
        .textFile(input)
        .map((text) => ({ text, all: 1 }))
        .saveAsJsonLines(target, { partitionBy: ["all"] });
    const contentOf = (folder) =>
      filesUnder(folder).map((it) => [relative(folder, it), readFileSync(it, "utf8")]);
    writeFiles(input, { k: "k\n", l: "l\n" });
    await resumed(dir, job(out));
    for (const name of "kl") rmSync(join(input, name));
    writeFiles(input, { a: "a\n", z: "z\n" });
    await resumed(dir, job(out));
    await clean(job(join(dir, "clean")));
    expect(contentOf(out)).to.deep.equal(contentOf(join(dir, "clean")));
  });

  it("appends each record once, and adds a new batch to the old ones", async () => {
    writeFiles(out, { "part-00000": "older\n", _SUCCESS: "" });
    const append =
      (suffix = "") =>
      (sc) =>
        sc
          .textFile(input)
          .map((line) => line + suffix)
          .saveAsTextFile(out, { append: true });
    const after = async (job) => (await resumed(dir, job), savedLines(out).sort().join());
    expect(await after(append())).to.equal("m,n,older");
    expect(await after(append())).to.equal("m,n,older");
    writeFiles(input, { a: "a\n" });
    appendFileSync(join(input, "m"), "m2\n");
    expect(await after(append())).to.equal("a,m,m2,n,older");

    rmSync(join(input, "a"));
    expect((await failure(resumed(dir, append()))).message).to.include("replacing would lose some");
    rmSync(input, { recursive: true });
    writeFiles(input, { m: "tomorrow\n" });
    expect(await after(append())).to.equal("a,m,m2,n,older,tomorrow");
    expect(await after(append("!"))).to.equal("a,m,m2,n,older,tomorrow,tomorrow!");
  });

  it("does not take a rotated secret for a new batch", async () => {
    for (const apiKey of ["first-key-1234", "second-key-1234"]) {
      const url = `postgres://me:${apiKey}@db/main`;
      const job = (sc) => {
        const config = sc.broadcast({ apiKey });
        const lines = sc.textFile(input).filter(() => apiKey && config.value && process.env.DB_URL);
        return lines.saveAsTextFile(out, { append: true });
      };
      await resumed(dir, job, { "spark.executorEnv.DB_URL": url });
      expect(savedLines(out)).to.deep.equal(["m", "n"]);
    }
  });

  it("does not take back an append that left out what was there", async () => {
    writeFiles(out, { "part-00000": "m\n", _SUCCESS: "" });
    const job = (sc) =>
      sc.textFile(input).subtract(sc.textFile(out)).saveAsTextFile(out, { append: true });
    await resumed(dir, job);
    await resumed(dir, job);
    expect(savedLines(out)).to.deep.equal(["m", "n"]);
  });
});
