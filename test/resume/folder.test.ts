import { expect } from "chai";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder, vonk } from "../support/command.ts";
import { failure, newContext } from "../support/context.ts";
import { filesUnder, resumed } from "./runs.ts";

describe("the resume folder", () => {
  const refusal = async (dir: string, settings = {}) =>
    (await failure(resumed(dir, () => {}, settings))).message;

  it("is refused if vonk did not make it, or a later vonk did", async () => {
    const foreign = tempFolder({ "resume/notes.txt": "" });
    expect(await refusal(foreign)).to.match(/vonk did not make it.*notes\.txt/);
    expect(readdirSync(join(foreign, "resume"))).to.deep.equal(["notes.txt"]);
    expect(await refusal(tempFolder({ "resume/vonk-resume-v2/x": "" }))).to.include(
      "its format is version 2",
    );
    expect(await refusal(tempFolder({ resume: "" }))).to.include("it is a file");
  });

  it("is refused where tasks cannot be kept or traced", async () => {
    const dir = tempFolder();
    expect(await refusal(dir, { "spark.master": "spark://127.0.0.1:1" })).to.include(
      "on a cluster",
    );
    expect(await refusal(dir, { "spark.vonk.inProcess": true })).to.include("inProcess");
    expect(await refusal(dir, { "spark.io.encryption.enabled": true })).to.include(
      "encrypted disk",
    );
    expect(readdirSync(dir)).to.deep.equal([]);
  });

  it("is locked while a run uses it", async () => {
    const dir = tempFolder();
    const sc = newContext({ "spark.vonk.resumeDir": join(dir, "resume") });
    expect(await refusal(dir)).to.include("in use by another run");
    await sc.stop();
    await resumed(dir, () => {});
  });

  it("holds no secret", async () => {
    const dir = tempFolder({ in: "a line with hunter2hunter2\n{}\n" });
    const key = "captured-key-123456";
    await resumed(
      dir,
      (sc) => {
        const shared = sc.broadcast("broadcast-key-123456");
        const rows = sc.jsonLines(join(dir, "in"), { onBadRecord: "skip" });
        return rows
          .map(() => (key + shared.value + process.env.API_KEY).length)
          .distinct()
          .collect();
      },
      { "spark.executorEnv.API_KEY": "hunter2hunter2" },
    );
    const content = filesUnder(join(dir, "resume")).map((path) => readFileSync(path, "latin1"));
    expect(content.join())
      .to.include("line")
      .and.not.match(/hunter2|key-123456/);
  });

  it("drops what a successful run has replaced, and nothing after a trial or a failure", async () => {
    const dir = tempFolder({ in: "a\nb\n" });
    const run = async (expression: string) => {
      const options = ["--master", "local[1]", "--resume", "resume"];
      const { stderr } = await vonk(["eval", ...options, expression, "in"], { cwd: dir });
      return {
        stderr,
        files: filesUnder(join(dir, "resume")).filter((it) => /tasks|data/.test(it)),
      };
    };
    const { files } = await run("lines.map((it) => it + 1).distinct()");
    await run("(await lines.count(), lines.take(1))");
    const failed = await run("(await lines.count(), JSON.parse('{'))");
    expect(failed.files).to.include.members(files);
    const edited = await run("lines.filter(Boolean).map((it) => it + 2).distinct()");
    expect(edited.files).to.have.length(files.length);
    expect(edited.files.filter((it) => files.includes(it))).to.deep.equal([]);
  });
});
