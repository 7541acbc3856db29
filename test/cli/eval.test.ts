import { expect } from "chai";
import { vonk } from "../support/command.ts";

describe("vonk eval", () => {
  it("reads the files as lines, awaits actions and takes options anywhere", async () => {
    const expression = `const errors = lines.filter((l: string) => l.includes("ERROR"));
      ({ share: errors.count() / lines.count(), first: errors.first(), big: 10n ** 20n })`;
    const { status, stdout, stderr } = await vonk(
      ["eval", expression, "a,1.log", "--format", "json", "b.log"],
      {
        files: { "a,1.log": "ok\nERROR x\n", "b.log": "ok\nok\n" },
      },
    );
    expect({ status, stdout, stderr }).to.eql({
      status: 0,
      stdout: `{"share":0.25,"first":"ERROR x","big":100000000000000000000}\n`,
      stderr: "",
    });
  });

  it("reads standard input, and ranks a Map by its values", async () => {
    const { stdout } = await vonk(
      ["eval", "--top", "2", "--format", "csv", "lines.countByValue()"],
      {
        input: "b\n=a\nc\n=a\nb\n=a\n",
      },
    );
    expect(stdout).to.equal(`'=a,3\nb,2\n`);
  });

  it("stops the work early for --take", async () => {
    const { status, stdout, stderr } = await vonk(["eval", "--take", "2", "sc.range(0, 1e15)"]);
    expect({ status, stdout, stderr }).to.eql({ status: 0, stdout: "0\n1\n", stderr: "" });
  });

  it("names the line of an error, and a file that it did not read", async () => {
    const { status, stderr } = await vonk(["eval", "const a = {};\na.b.c", "book.txt"]);
    expect(stderr).to.equal(
      "warning: book.txt is not read, since the expression does not use lines.\n" +
        "error: TypeError: Cannot read properties of undefined (reading 'c')\n    at <eval>:2\n",
    );
    expect(status).to.equal(1);
  });

  it("names the one-liner as the place where a file could not be read", async () => {
    const { stderr } = await vonk(["eval", "lines", "nope.txt"]);
    expect(stderr).to.match(/^error: textFile at <eval>:1: Input path does not exist/);
  });

  it("quotes the user's own text in an error, and suggests the nearest method", async () => {
    const errors = {
      "sc.range(0, 3).map((x) => x).nope()":
        /^error: TypeError: sc.range\(0, 3\).map\(\(x\) => x\).nope is not.*\n.*\nhint: An RDD has no nope. In/,
      "sc.range(0, 3).cache().reduce_by_key()": /Did you mean reduceByKey\?/,
      "sc.range(0, 3).toArray()": /Did you mean collect\?/,
      "sc.textfile('a')": /Did you mean textFile\?/,
      "sc.range(0, 3).collect().mpa()":
        /: sc.range\(0, 3\).collect\(\).mpa is[^]*\nhint: Did you mean map/,
      "const { a } = sc.range(0, 1).foreach(String)": /of 'sc.range\(0, 1\).foreach\(String\)' as/,
      "sc.parallelize(['a']).map((x) => x.toUppercase()).first()": /Did you mean toUpperCase\?/,
    };
    const { stderr } = await vonk(["shell"], { input: Object.keys(errors).join(";\n") });
    const printed = stderr.split(/(?=^error: )/m);
    Object.values(errors).forEach((error, index) => expect(printed[index]).to.match(error));
    const evaluated = await vonk(["eval", Object.keys(errors)[0]]);
    expect(evaluated.stderr).to.match(Object.values(errors)[0]);
  });
});
