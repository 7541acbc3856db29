import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Terminal } from "../../support/terminal.ts";

const [CTRL_C, CTRL_D, UP] = ["\x03", "\x04", "\x1b[A"];

describe("vonk shell in a terminal", () => {
  let terminal: Terminal;

  /** Types the keys, and resolves to what the screen gains once that ends as `pattern` says. */
  async function type(keys: string, pattern = /\nvonk>$/): Promise<string> {
    const start = terminal.screen.length;
    terminal.type(keys);
    await terminal.shows(pattern, start);
    return terminal.screen.slice(start).trimStart();
  }

  before(async () => {
    const files = { history: "'from an earlier run'\n" };
    terminal = new Terminal(["shell", "--master", "local[2]"], {
      files,
      columns: 70,
      env: { NO_COLOR: "1" },
    });
    await terminal.shows(/^vonk \d.* on local\[2\].*\nsc is ready.*\nvonk>$/);
  });
  after(() => terminal.close());

  it("recalls the lines of an earlier run", async () => {
    expect(await type(`${UP}\r`)).to.equal("'from an earlier run'\n'from an earlier run'\nvonk>");
  });

  it("shows what a declaration gave", async () => {
    expect(await type("const r = sc.range(1, 100), n = r.count()\r")).to.match(
      /\nr = MapPartitionsRDD\[1\] at range at <console>:2\nn = 99\nvonk>$/,
    );
  });

  it("takes a pasted chain as one statement, and what follows as the next", async () => {
    expect(await type("r.map((x) => x * 2)\r  .first()\rn\r", /99\nvonk>$/)).to.equal(
      "r.map((x) => x * 2)\n    |   .first()\n2\nvonk> n\n99\nvonk>",
    );
  });

  it("applies a line that begins with a dot to the last result", async () => {
    expect(await type(".toFixed(1)\r")).to.equal(".toFixed(1)\n'99.0'\nvonk>");
  });

  it("completes a member", async () => {
    await type("r.getNumP\t", /getNumPartitions$/);
    expect(await type("()\r")).to.equal("()\n2\nvonk>");
  });

  it("drops an unfinished statement at Ctrl-C", async () => {
    await type("r.map((x) => {\r", /\|$/);
    await type(CTRL_C);
    expect(await type("n\r")).to.equal("n\n99\nvonk>");
  });

  it("shows the bar at the terminal's width, under what tasks print, and cancels the job at Ctrl-C", async () => {
    const shown = await type(
      `r.foreach(() => { console.log("busy"); for (;;); })\r`,
      /busy\nbusy\n\[Stage.*\]$/,
    );
    expect(shown.split("\n").at(-1))
      .to.match(/^\[Stage \d+:> +\(0 \+ 2\) \/ 2\]$/)
      .and.have.length(70);
    terminal.type(CTRL_C);
    await terminal.shows(/busy\nbusy\ncancelled\nvonk>$/);
    expect(await type("r.count()\r")).to.equal("r.count()\n99\nvonk>");
  });

  it("breaks off a loop at Ctrl-C, also one that prints or catches", async () => {
    for (const body of [`process.stdout.write("")`, "try { r.count() } catch {}"]) {
      await type(`console.log("in"); for (;;) ${body}\r`, /\nin$/);
      terminal.type(CTRL_C);
      await terminal.shows(/\nin\ncancelled\nvonk>$/);
      expect(await type("n\r")).to.equal("n\n99\nvonk>");
    }
  });

  it("reports a late error and keeps what is being typed", async () => {
    const shown = await type(
      `void setTimeout(() => nope, 200)\r1 +`,
      /nope is not defined\n.*\nvonk> 1 \+$/,
    );
    expect(shown).to.include("error: ReferenceError");
    expect(await type(" 1\r")).to.equal("1\n2\nvonk>");
  });

  it("leaves at Ctrl-D, with its history saved and no colour shown", async () => {
    terminal.type(CTRL_D);
    expect(await terminal.exited).to.equal(0);
    expect(readFileSync(join(terminal.dir, "history"), "utf8")).to.include(
      "\nr.getNumPartitions()\n",
    );
    expect(terminal.raw.split("\x1b[").filter((code) => /^\d+m/.test(code))).to.eql([]);
  });
});
