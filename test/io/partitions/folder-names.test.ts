import { expect } from "chai";
import fc from "fast-check";
import { isHidden } from "../../../src/io/fs/paths.ts";
import { emptyMark, fieldsOfFile, folderName } from "../../../src/io/partitions/folder-names.ts";
import {
  partitionText,
  partitionTypeOf,
  partitionValue,
} from "../../../src/io/partitions/values.ts";
import { dateOf } from "../../../src/records/precise-date.ts";
import { WideDecimal } from "../../../src/records/wide-decimal.ts";

const SEEDED = { seed: 7, numRuns: 300 };

describe("the names of partition folders", () => {
  it("are escaped as Spark escapes them", () => {
    const texts = ["a/b", "50%", "..", "01", "é +x", "a=b:c\n", "", null];
    expect(texts.map((text) => folderName("k", text))).to.deep.equal([
      ...["k=a%2Fb", "k=50%25", "k=..", "k=01", "k=é +x", "k=a%3Db%3Ac%0A"],
      ...["k=__HIVE_DEFAULT_PARTITION__", "k=__HIVE_DEFAULT_PARTITION__"],
    ]);
  });

  it("give back every name and text, and are neither hidden nor paths", () => {
    const odd = fc.constantFrom(
      "",
      "NULL",
      "__HIVE_DEFAULT_PARTITION__",
      "a._COPYING_",
      "%41",
      "\0",
    );
    const name = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom(".a", "_a", ".."));
    const text = fc.oneof(fc.string(), fc.string({ unit: "binary" }), odd, fc.constant(null));
    const roundTrip = fc.property(fc.array(fc.tuple(name, text), { maxLength: 12 }), (fields) => {
      const folders = fields.map((field) => folderName(...field));
      const file = `part-00000${emptyMark(fields.map(([, it]) => it))}.csv`;
      expect(fieldsOfFile(folders, file)).to.deep.equal(fields);
      expect(folders.filter((it) => isHidden(it) || /[/\\\0]/.test(it))).to.deep.equal([]);
    });
    fc.assert(roundTrip, SEEDED);
  });

  it("are read as DuckDB and pyarrow write them", () => {
    const folders = ["k%20%C3%A9=%C3%A9%20%2B+", "plain", "a=", "b=NULL", "c=50%", "d=%E9"];
    const read = (file: string): object => Object.fromEntries(fieldsOfFile(folders, file));
    const shared = { "k é": "é ++", a: "", c: "50%", d: "é" };
    expect(read("data_0.parquet")).to.deep.equal({ ...shared, b: null });
    expect(read("part-0.parquet")).to.deep.equal({ ...shared, b: "NULL" });
  });

  it("spell Dates as Spark does", () => {
    const times = ["2026-03-10", "2026-03-01T10:00:00Z", "2026-03-01T00:00:00.120Z"];
    expect(times.map((time) => partitionText(new Date(time)))).to.deep.equal([
      ...["2026-03-10", "2026-03-01 10:00:00", "2026-03-01 00:00:00.12"],
    ]);
    expect(partitionValue("2026-02-30", "date")).to.equal(undefined);
  });

  it("give back values of every type", () => {
    const value = fc.oneof(
      fc.double().filter((it) => !Object.is(it, -0)),
      fc.bigInt(),
      fc.boolean(),
      fc.date({ noInvalidDate: true }),
      fc.constantFrom<Date | WideDecimal>(dateOf(5, 1), new WideDecimal(-(10n ** 25n) - 1n, 30)),
    );
    const roundTrip = fc.property(value, (given) => {
      const text = partitionText(given)!;
      const read = partitionValue(text, partitionTypeOf(given)!);
      expect([read, partitionText(read)]).to.deep.equal([given, text]);
    });
    fc.assert(roundTrip, SEEDED);
  });
});
