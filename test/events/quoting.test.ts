import { expect } from "chai";
import { readFileSync } from "node:fs";
import { ANY_RECORD, storedMessageOf } from "../../src/events/quoting.ts";

function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
}

describe("the message that reports and event logs store", () => {
  const record: any = "Ada Byron";
  const slips = {
    "short JSON": () => JSON.parse(record),
    "long JSON of several lines": () =>
      JSON.parse(`{"padding": "1234567890",\n"a":${record}, "b": 1234567890}`),
    "a wrapped error": () => {
      throw new Error(`Bad line: ${thrownBy(() => JSON.parse(record)).message}`);
    },
    BigInt: () => BigInt(record),
    RegExp: () => new RegExp(`(${record}`),
    "the in operator": () => "id" in record,
    "a write to a string": () => new Function("text", `"use strict"; text.id = 1`)(record),
    "a Map's entry": () => new Map([record]),
    "a time zone": () => new Intl.DateTimeFormat("en", { timeZone: record }),
    "an argument of Node's": () => Buffer.alloc(record),
  };
  for (const [name, slip] of Object.entries(slips)) {
    it(`lacks the record that is quoted for ${name}`, () => {
      const error = thrownBy(slip);
      expect(error.message).to.include("Ada");
      expect(storedMessageOf(error)).to.include("text withheld").and.not.include("Ada");
    });
  }

  it("lacks a name or a path only if that comes from the record", () => {
    const nothing = undefined;
    for (const slip of [() => nothing[record], () => readFileSync(`/missing/${record}.json`)]) {
      const error = thrownBy(slip);
      expect(storedMessageOf(error, [1, { user: record }]))
        .to.include("withheld")
        .and.not.include("Ada");
      expect(storedMessageOf(error, `7,${record},London`)).to.include("withheld");
      expect(storedMessageOf(error, ANY_RECORD)).to.include("withheld");
      expect(storedMessageOf(error, { user: "Grace" })).to.equal(undefined);
    }
  });

  it("is the error's own if that quotes nothing", () => {
    expect(storedMessageOf(thrownBy(() => JSON.parse("{")))).to.equal(undefined);
  });
});
