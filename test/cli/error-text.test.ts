import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vonk } from "../support/command.ts";

const failing = (thrown: string, record = "x"): string =>
  `sc.range(7, 8, 1, 1).map((x) => ${record}).map(() => { throw ${thrown}; }).count()`;
const UNPRINTABLE = `Object.create({ [Symbol.for("nodejs.util.inspect.custom")]() { throw 1; } })`;

/** Each input, and the lines of its error without frames and without Spark's own text. */
const CASES = {
  [failing("new Error('outer', { cause: new RangeError('inner') })")]: [
    "error: outer",
    "  record: 7",
    "Caused by: RangeError: inner",
  ],
  [failing("new AggregateError([new Error('one'), new Error('two')], 'both')")]: [
    "error: AggregateError: both",
    "  record: 7",
    "Caused by: one",
    "Caused by: two",
  ],
  [failing("'bad'")]: ["error: bad", "  record: 7"],
  [`${failing("'bad'")}.catch((e) => { throw new Error("load\\n" + e.message, { cause: e }); })`]: [
    "error: load",
    "  record: 7",
  ],
  [failing("new Error('mine')", UNPRINTABLE)]: ["error: mine", "  record: {}"],
  [failing("Object.defineProperty(new Error(), 'name', { get() { throw 'no'; } })")]: [
    "error: The task failed, and reading its error or its record threw no",
  ],
  "throw Object.assign(new TypeError(), { message: undefined })": ["error: TypeError"],
  "throw Object.assign(new Error(), { message: 404 })": ["error: 404"],
};

describe("the text of an error", () => {
  it("has each cause once, and appears however odd the error or the record is", async () => {
    const inputs = Object.keys(CASES);
    const { stderr } = await vonk(["shell"], { input: inputs.join(";\n") });
    const shown = stderr
      .split(/^(?=error: )/m)
      .map((error) => error.match(/^(?! {4}|Job aborted).+/gm));
    expect(Object.fromEntries(shown.map((lines, i) => [inputs[i], lines]))).to.deep.equal(CASES);
  });

  it("has a record that is given as its cause, which the report leaves out", async () => {
    const job = `export default (sc) => sc.textFile("lines.txt", 1)
      .map((line) => { throw new Error("bad row", { cause: { line } }); }).count();`;
    const { stderr, dir } = await vonk(["submit", "--report", "run.html", "job.ts"], {
      files: { "job.ts": job, "lines.txt": "private-7781\n" },
    });
    expect(stderr).to.include("Caused by: { line: 'private-7781' }");
    const report = readFileSync(join(dir, "run.html"), "utf8");
    expect(report).to.include("bad row").and.not.include("private-7781");
  });
});
