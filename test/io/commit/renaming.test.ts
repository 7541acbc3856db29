import { expect } from "chai";
import fs, { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { SparkException } from "../../../src/common/errors.ts";
import { watchCommits } from "../../../src/io/commit/summary.ts";
import { FileSystems } from "../../../src/io/fs/file-systems.ts";
import { listFiles } from "../../../src/io/fs/listing.ts";
import { startVonk, tempFolder, vonk } from "../../support/command.ts";
import { withFailingCall } from "../failing-calls.ts";
import { refusal, save } from "../harness.ts";
import { partsIn, snapshot } from "../saving/files.ts";

const OLD = {
  "out/_SUCCESS": '{"partitionBy":[{"name":"k","type":"number"}]}\n',
  "out/k=0/part-00000": "old 0\n",
  "out/k=1/part-00000": "old 1\n",
};
const REPLACED = "old 0\nnew\nnew\n";
const textIn = (dir: string) =>
  partsIn(join(dir, "out"))
    .map((path) => readFileSync(path, "utf8"))
    .join("");
const restore = (path: string) => new FileSystems().of(path).restore!(path);

/** The options of a driver that runs `code` after its nth rename into or out of the dataset. */
function interrupted(cwd: string, nth: number, code: string) {
  const preload = `const fs = require("fs"), { renameSync } = fs;
    let count = 0;
    fs.renameSync = (from, to) => {
      renameSync(from, to);
      if ((from + to).includes(${JSON.stringify(join(cwd, "out/"))}) && ++count === ${nth}) { ${code} }
    };`;
  const hook = join(tempFolder({ "hook.cjs": preload }), "hook.cjs");
  return { cwd, env: { NODE_OPTIONS: `--require ${JSON.stringify(hook)}` } };
}
const driver = () => [
  ...["eval", "--master", "local", "-c", `spark.local.dir=${tempFolder()}`],
  `sc.parallelize([1, 2], 1).map((k) => ({ k, line: "new" }))
    .saveAsTextFile("out", { partitionBy: ["k"], overwrite: "partitions" })`,
];

describe("a commit that adds files to a folder", () => {
  it("ends in the whole old or the whole new data, whichever file operation fails", async () => {
    const records = [1, 2].map((k) => ({ k, line: "new" }));
    const modes = [
      [{ overwrite: "partitions" }, REPLACED],
      [{ append: true }, "old 0\nold 1\nnew\nnew\n"],
      [{ overwrite: true }, "new\nnew\n"],
    ] as const;
    for (const [mode, expected] of modes) {
      for (let nth = 1, metFault = true; metFault; nth++) {
        const dir = tempFolder(OLD);
        const before = snapshot(dir);
        const options = { ...mode, partitionBy: ["k"] };
        const run = await withFailingCall(nth, () =>
          save("text", [records], options, join(dir, "out")),
        );
        if (run.error) {
          expect(run.error).to.be.instanceOf(SparkException);
          expect(snapshot(dir)).to.eql(before);
        } else expect([textIn(dir), readdirSync(dir)]).to.eql([expected, ["out"]]);
        metFault = run.metFault;
        if (nth === 1) expect(metFault).to.equal(true);
      }
    }
  });

  it("is undone by the next use if its driver is killed before the last rename", async () => {
    const kills = [1, 2, 3, 4, 5].map(async (nth) => {
      const dir = tempFolder(OLD);
      const before = snapshot(dir);
      const kill = 'process.kill(process.pid, "SIGKILL")';
      expect((await vonk(driver(), interrupted(dir, nth, kill))).signal).to.equal("SIGKILL");
      restore(join(dir, nth % 2 ? "out" : "out/k=1"));
      if (nth < 5) expect(snapshot(dir)).to.eql(before);
      else expect(textIn(dir)).to.equal(REPLACED);
      await save("text", [[]], { append: true, partitionBy: ["k"] }, join(dir, "out"));
      expect(readdirSync(dir)).to.eql(["out"]);
    });
    await Promise.all(kills);
  });

  it("is undone for a glob or a save that reaches it from above", async () => {
    const uses = [
      async (dir: string) => listFiles(new FileSystems(), join(dir, "*/*/*/part-*")),
      (dir: string) =>
        save(
          "text",
          [[{ a: 1, k: 1, line: "new" }]],
          { append: true, partitionBy: ["a", "k"] },
          join(dir, "out"),
        ),
    ];
    const found = uses.map(async (use) => {
      const dir = tempFolder({ "out/a=1/k=1/part-00000": "old\n" });
      const job = 'sc.range(0, 1, 1, 1).saveAsTextFile("out/a=1/k=1", { overwrite: true })';
      const hook = `if (from.endsWith("k=1")) process.kill(process.pid, "SIGKILL")`;
      const killed = await vonk([...driver().slice(0, -1), job], interrupted(dir, 2, hook));
      expect(killed.signal).to.equal("SIGKILL");
      await use(dir);
      return textIn(dir);
    });
    expect(await Promise.all(found)).to.eql(["old\n", "old\nnew\n"]);
  });

  it("is undone at once if its driver is interrupted", async () => {
    const dir = tempFolder(OLD);
    const before = snapshot(dir);
    const interrupt = 'process.kill(process.pid, "SIGINT"); for (;;);';
    await vonk(driver(), interrupted(dir, 3, interrupt));
    expect(snapshot(dir)).to.eql(before);
  });

  it("shows a reader that it has overlapped a listing", async () => {
    const out = join(tempFolder(OLD), "out");
    const hasChanged = watchCommits(new FileSystems().of(out), join(out, "k=1"));
    expect(hasChanged()).to.equal(false);
    await save("text", [[{ k: 1 }]], { append: true, partitionBy: ["k"] }, out);
    expect(hasChanged()).to.equal(true);
  });

  it("refuses partitions that the file system cannot tell apart", async () => {
    const dir = tempFolder();
    const { mkdirSync } = fs;
    fs.mkdirSync = (path: any, options) => mkdirSync(path.replace("k=A", "k=a"), options);
    syncBuiltinESMExports();
    try {
      const saved = save(
        "text",
        [[{ k: "a" }, { k: "A" }]],
        { partitionBy: ["k"] },
        join(dir, "out"),
      );
      expect(await refusal(saved)).to.include("differs only in case");
      expect(readdirSync(dir)).to.eql([]);
    } finally {
      fs.mkdirSync = mkdirSync;
      syncBuiltinESMExports();
    }
  });

  it("is waited for, and not undone, while its driver is running", async () => {
    const dir = tempFolder(OLD);
    const gate = join(tempFolder(), "open");
    const pause = `fs.writeSync(1, "paused");
      const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      while (!fs.existsSync(${JSON.stringify(gate)})) sleep(10);
      sleep(200);`;
    const running = startVonk(driver(), interrupted(dir, 2, pause));
    await running.printed("paused");
    expect(existsSync(join(dir, "out/_SUCCESS"))).to.equal(false);
    writeFileSync(gate, "");
    restore(join(dir, "out"));
    expect(textIn(dir)).to.equal(REPLACED);
    expect((await running.result).status).to.equal(0);
  });
});
