import { expect } from "chai";
import { relative } from "node:path";
import { CommandReads } from "../../src/resume/command-reads.ts";
import { tempFolder, writeFiles } from "../support/command.ts";

describe("what a command is taken to read", () => {
  const dir = tempFolder({
    "py/main.py": "from lib.text import clean\nopen('words.txt')\nopen('run.log', 'a')",
    "py/lib/text.py": "import os\nos.environ['MODE']",
    "tool.py": "",
    "words.txt": "",
    "run.log": "",
    "data/a.csv": "",
    "data/b.txt": "",
  });
  function readsOf(line: string, written = {}): string[] {
    const reads = new CommandReads([line], dir, { DATA: "data" });
    writeFiles(dir, written);
    const paths = [...reads.files, ...reads.untouched().map(([, path]) => path)];
    return [...paths.map((it) => relative(dir, it)), ...reads.variables];
  }

  it("includes a script's imports, data and variables, but not what it writes", () => {
    const reads = readsOf("python py/main.py", { "run.log": "started" });
    expect(reads).to.have.members(["py/main.py", "py/lib/text.py", "words.txt", "MODE"]);
  });

  for (const [line, expected] of Object.entries({
    "python -m tool": ["tool.py"],
    "cat data/*.csv": ["data/*.csv", "data/a.csv"],
    "grep -r . data": ["data", "data/a.csv", "data/b.txt"],
    "cat $DATA/a.csv missing.txt > words.txt": ["data/a.csv", "missing.txt", "DATA"],
    "ask 'sum up the data of example.com'": [],
    "expr 4 / 2 * 3": [],
  })) {
    it(`follows ${line}`, () => expect(readsOf(line)).to.have.members(expected));
  }
});
