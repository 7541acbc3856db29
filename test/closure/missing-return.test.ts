import { expect } from "chai";
import { syntaxOf } from "../../src/closure/syntax/function-syntax.ts";
import { vonk } from "../support/command.ts";

describe("a function that lacks its return", () => {
  const lacking = [
    "(a, b) => { a + b }",
    "(x) => { x > 2 && x < 5; }",
    "(x) => { id: x }",
    "({ name }) => { name?.trim() }",
    "function (all, x) { all.push(x) }",
    "(row) => { row.tags = row.tags.map((tag) => { return tag; }) }",
  ];
  const meant = [
    "(x) => x + 1",
    "(x) => { if (x) return x; x + 1 }",
    "(x) => { console.log(x) }",
    "(x) => { total += x }",
    "(x) => { x && seen.add(x) }",
    "(x) => { throw new Error(x) }",
    "async (x) => { await save(x) }",
    "function* (x) { yield x }",
    "() => {}",
  ];

  it("is told from one that is there for what it does", () => {
    expect([...lacking, ...meant].filter((text) => syntaxOf(text).lacksReturn)).to.eql(lacking);
  });

  it("gets one warning with its call, unless its result is not used", async () => {
    const { stdout, stderr } = await vonk([
      "eval",
      `let numbers = sc.range(0, 4);
      for (const round of [1, 2]) numbers = numbers.filter((x) => { x > 1 });
      await numbers.foreach((x) => { x.toFixed() });
      numbers.count()`,
    ]);
    expect(stderr).to.match(/^.*filter at <eval>:2: The function returns nothing.*\n$/);
    expect(stdout).to.equal("0\n");
  });
});
