import { expect } from "chai";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { tempFolder, VONK, vonk } from "../../support/command.ts";
import { read, refusal, save } from "../harness.ts";

const UNSHARE = ["--user", "--map-root-user", "--pid", "--mount-proc", "--kill-child"];

describe("the folders of another driver", () => {
  it("are cleared once it is killed, and the output that it had moved aside comes back", async () => {
    const dir = tempFolder({ "out/part-00000": "old\n" });
    const preload = `const fs = require("fs"), { renameSync } = fs;
      fs.renameSync = (from, to) => {
        renameSync(from, to);
        if (from.endsWith("/out")) process.kill(process.pid, "SIGKILL");
      };`;
    const killer = join(tempFolder({ "killer.cjs": preload }), "killer.cjs");
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(killer)}` };
    const expression = `sc.range(0, 3).saveAsTextFile("out", { overwrite: true })`;
    const args = ["eval", "--master", "local", "-c", `spark.local.dir=${tempFolder()}`, expression];
    expect((await vonk(args, { cwd: dir, env })).signal).to.equal("SIGKILL");
    const [lock, staging, ...others] = readdirSync(dir);
    expect(lock).to.match(/^\.vonk-commit-/);
    expect(others).to.deep.equal([]);

    // A running process now has the dead driver's id.
    const reused = staging.replace(/-\d+(?=-\d+-\w{6}$)/, `-${process.ppid}`);
    renameSync(join(dir, staging), join(dir, process.platform === "linux" ? reused : staging));
    expect(await refusal(save("text", [], {}, join(dir, "out")))).to.include("already exists");
    expect(await read("text", join(dir, "out"))).to.deep.equal(["old"]);
    expect(readdirSync(dir)).to.deep.equal(["out"]);
  });

  it("stay while it runs in another pid namespace, and go once it is killed", async function () {
    if (spawnSync("unshare", [...UNSHARE, "true"]).status !== 0) this.skip();
    const [cwd, scratch] = [tempFolder(), tempFolder()];
    const options = ["eval", "--master", "local", "-c", `spark.local.dir=${scratch}`];
    const inNamespace = (expression: string) =>
      spawn("unshare", [...UNSHARE, process.execPath, VONK, ...options, expression], { cwd });
    const saveBeside = async () => {
      const run = inNamespace(`sc.range(0, 1).saveAsTextFile("other", { overwrite: true })`);
      expect((await once(run, "close"))[0]).to.equal(0);
      return [readdirSync(cwd).length, readdirSync(scratch).length];
    };

    const first = inNamespace(
      `sc.range(0, 1).map(() => { console.log("go"); for (;;); }).saveAsTextFile("out")`,
    );
    try {
      await once(first.stdout, "data");
      expect(await saveBeside()).to.deep.equal([2, 1]);
    } finally {
      first.kill("SIGKILL");
    }
    await once(first, "close");
    expect(await saveBeside()).to.deep.equal([1, 0]);
  });
});
