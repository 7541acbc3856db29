// Never write the fixture again: it stands for results that users have paid for.
import { expect } from "chai";
import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { tempFolder, vonk } from "../support/command.ts";

const DRAWN = /(?<=drawn: )\d+/g;

describe("a journal in version 1 of its format", () => {
  it("gives its results, of every kind of value, in another folder", async () => {
    const cwd = tempFolder();
    cpSync(fileURLToPath(new URL("fixtures/journal-1", import.meta.url)), cwd, { recursive: true });
    const [resumed, clean] = await Promise.all([
      vonk(["submit", "--resume", "kept", "job.ts"], { cwd }),
      vonk(["submit", "job.ts"], { cwd }),
    ]);
    expect(resumed.stdout.match(DRAWN)?.map(Number), resumed.stderr).to.eql([
      648583985, 806289583, 613113517, 731759221, 24888012, 921788852,
    ]);
    expect(resumed.stdout.replace(DRAWN, "")).to.equal(clean.stdout.replace(DRAWN, ""));
  });
});
