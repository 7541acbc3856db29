import { expect } from "chai";
import { createProgram } from "../../src/cli/program.ts";
import { tempFolder, vonk } from "../support/command.ts";

describe("the command line", () => {
  it("has an example in the help of every command", () => {
    const program = createProgram();
    expect(program.commands.map((command) => command.name())).to.include.members([
      "submit",
      "shell",
      "eval",
      "explain",
    ]);
    for (const command of program.commands) {
      let help = "";
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      expect(help).to.match(new RegExp(`Examples:\\n.*vonk ${command.name()} `));
    }
  });

  it("prints the version", async () => {
    const { status, stdout } = await vonk(["--version"]);
    expect(stdout).to.match(/^\d+\.\d+\.\d+\n$/);
    expect(status).to.equal(0);
  });

  it("refuses wrong usage with status 2, and says what to write", async () => {
    const cwd = tempFolder({ "job.ts": "export default () => 1", "book.txt": "" });
    const advice = {
      "job.ts book.txt": "To run a job, write: vonk submit job.ts book.txt",
      "--master local submit job.ts": "Options come after the command",
      "submit job": "The job file job does not exist. Did you mean job.ts?",
      "submit book.txt job.ts": "The job file comes first",
      "submit --limt 3 job.ts": "Did you mean --limit?",
      "submit --limit job.ts book.txt": "It must be a whole number, or all.",
      "submit --master loca job.ts": "Could not parse Master URL: 'loca'",
      "submit --executor-memory lots job.ts": "--executor-memory must be a size such as 512m",
      "submit --class Main app.jar": "A vonk job has no main class",
      "shell job.ts": "vonk shell < job.ts",
    };
    await Promise.all(
      Object.entries(advice).map(async ([line, message]) => {
        const { status, stdout, stderr } = await vonk(line.split(" "), { cwd });
        expect(stderr, line)
          .to.match(/^error: /)
          .and.include(message);
        expect([status, stdout], line).to.eql([2, ""]);
      }),
    );
  });
});
