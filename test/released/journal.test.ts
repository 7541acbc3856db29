// Never write these fixtures again: they stand for results that users have paid for.
import { expect } from "chai";
import { cpSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { tempFolder, vonk } from "../support/command.ts";

const DRAWN = /(?<=drawn: )\d+/g;

function copyOf(fixture: string): string {
  const folder = tempFolder();
  cpSync(fileURLToPath(new URL(`fixtures/${fixture}`, import.meta.url)), folder, {
    recursive: true,
  });
  return folder;
}

describe("a journal in version 1 of its format", () => {
  it("gives its results, of every kind of value, in another folder", async () => {
    const cwd = copyOf("journal-1");
    const [resumed, clean] = await Promise.all([
      vonk(["submit", "--resume", "kept", "job.ts"], { cwd }),
      vonk(["submit", "job.ts"], { cwd }),
    ]);
    expect(resumed.stdout.match(DRAWN)?.map(Number), resumed.stderr).to.eql([
      648583985, 806289583, 613113517, 731759221, 24888012, 921788852,
    ]);
    expect(resumed.stdout.replace(DRAWN, "")).to.equal(clean.stdout.replace(DRAWN, ""));
  });

  it("is found for functions of every kind of syntax and captured value, after keys are rotated", async () => {
    const cwd = copyOf("journal-names-1");
    renameSync(join(cwd, "packages"), join(cwd, "node_modules"));
    const env = {
      SERVICE_API_KEY: "rotated-key-2",
      SERVICE_URL: "postgres://me:rotated-2@db/main",
    };
    const command = ["submit", "--master", "local[1]", "--resume", "kept", "job.ts"];
    const { stdout, stderr } = await vonk(command, { cwd, env });
    expect(stdout, stderr).to.equal(readFileSync(join(cwd, "printed.json"), "utf8"));
  });
});
