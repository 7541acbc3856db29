import { expect } from "chai";
import { ScriptIndex } from "../../src/closure/analysis/script-index.ts";
import { digestOf } from "../../src/resume/digest.ts";
import { readFunctionText } from "../../src/resume/function-text.ts";

const scripts = new ScriptIndex({ files: [], samples: [] });
const read = (text: string) =>
  readFunctionText({ text, names: ["outer", "other"] } as any, scripts);
const digest = (text: string) => digestOf("salt", read(text).tokens);

describe("the fingerprint of a function's text", () => {
  it("leaves out comments, layout, local names and the loader's marks", () => {
    for (const [a, b] of [
      ["(a) => { return f(a, 'x', 0x10) }", 'b => {\n  // Why.\n  return (f(b, "x", 16,));;\n}'],
      ["(a) => ({ a })", "(a2) => ({ a: a2 })"],
      ["() => new outer(1)", "() => vonk$.made(() => new outer(1))"],
      [
        "() => { let n; return () => n++ }",
        "() => {;const n$vonk = {}; if (false) () => n$vonk; let n; return () => n++ }",
      ],
    ])
      expect(digest(a), b).to.equal(digest(b));
  });

  it("tells apart all that can give another result", () => {
    const bodies = [
      ...[
        "a",
        "b",
        "outer",
        "other",
        "global",
        "this",
        "a.b",
        "a[b]",
        "a?.b",
        "a.a",
        "a()",
        "a(b)",
      ],
      ...[
        "a - b",
        "b - a",
        "a++",
        "++a",
        "1",
        "1n",
        "'1'",
        "null",
        "''",
        "0",
        "false",
        "/1/",
        "/1/g",
      ],
      ...[
        "`1`",
        "`${a}`",
        "a`\\n`",
        "a`\n`",
        "[a]",
        "[, a]",
        "[...a]",
        "new a",
        "(a?.b).c",
        "a?.b.c",
      ],
      ...["({ a })", "({ b: a })", "({ [a]: a })", "({ a() {} })", "({ get a() {} })"],
      ...["({ x }) => x", "({ y }) => y", "({ x = 1 }) => x", "({ y = 1 }) => y", "([x]) => x"],
      ...["() => a", "async () => a", "() => { a }", "function* () { yield a }"],
      ...["function* () { yield* a }", "class X {}", "class Y {}", "class X { static x }"],
      ...["class X { x }", "{ if (a) b; outer }", "{ if (a) { b; outer } }", "{ if (a); else b }"],
      ...["{ for (;;) break }", "{ for (;;) continue }", "{ for (a of b); }", "{ for (a in b); }"],
    ];
    const seen = new Map<string, string>();
    for (const body of bodies) {
      const text = `(a, b) => ${body}`;
      expect(read(text).tokens[0], body).to.equal("ArrowFunctionExpression");
      expect(seen.get(digest(text)), body).to.equal(undefined);
      seen.set(digest(text), body);
    }
  });
});
