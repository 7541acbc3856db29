import { expect } from "chai";
import fc from "fast-check";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { SparkContext } from "vonk";
import type { ColumnType, StructType } from "../../../../src/io/formats/column-types.ts";
import { parquetTypes } from "../../../../src/io/formats/parquet/column-types.ts";
import { narrow } from "../../../../src/io/formats/parquet/decimals.ts";
import { OutputCommitter } from "../../../../src/io/output.ts";
import { tempFolder } from "../../../support/command.ts";
import { newContext, record } from "../../../support/context.ts";
import { read, refusal, seeded, sourceOf, writePart } from "../../harness.ts";

let dateOf, decimalOf, toText;

const struct = (fields: Record<string, any>): StructType => ({
  kind: "struct",
  fields: new Map(Object.entries(fields)),
});
const decimal = (precision: number, scale: number) => ({ kind: "decimal", precision, scale });
const timestamp = (unit: string, isUtc: boolean) => ({ kind: "timestamp", unit, isUtc });
const [INT32, INT64, DOUBLE, DATE] = ["int32", "int64", "double", "date"].map((kind) => ({ kind }));
const DAY = 86_400_000;

/** The one type of all the parts in a folder. */
function typeIn(folder: string): StructType {
  const parts = readdirSync(folder).filter((name) => name.endsWith(".parquet"));
  const types = parts.map((name) => parquetTypes(sourceOf(readFileSync(join(folder, name))), {}));
  for (const type of types) expect([...type.fields]).to.deep.equal([...types[0].fields]);
  return types[0];
}

/** Saves records as if they came from a file of these types. */
async function saveFrom(types: StructType, parts: unknown[][]): Promise<string> {
  const path = join(tempFolder(), "out");
  const committer = new OutputCommitter("save", path, "parquet");
  const spec = committer.begin({ source: { types, columns: [...types.fields.keys()] } });
  const written = [];
  for (const [index, rows] of parts.entries()) written.push(await writePart(spec, index, rows));
  await committer.commit(written);
  return path;
}

/** Chai sees neither the nanoseconds of a Date nor the digits of a wide decimal. */
async function expectRecords(path: string, expected: unknown[]): Promise<void> {
  const records = await read("parquet", path);
  expect(records).to.deep.equal(expected);
  expect(records.map(toText)).to.deep.equal(expected.map(toText));
}

type Column = [type: any, values: fc.Arbitrary<unknown>];

function scalarColumns(): Column[] {
  const whole = (min: bigint, max: bigint) => fc.bigInt({ min, max }).map(narrow);
  const decimals = (precision: number, scale: number): Column => {
    const max = 10n ** BigInt(precision) - 1n;
    const unscaled = fc.oneof(fc.bigInt({ min: -max, max }), fc.bigInt({ min: -99n, max: 99n }));
    const values = unscaled.map((it) => (scale === 0 ? narrow(it) : decimalOf(it, scale)));
    return [decimal(precision, scale), values];
  };
  const dates = (limit: number, nanos: fc.Arbitrary<number>) =>
    fc.tuple(fc.integer({ min: -limit, max: limit }), nanos).map(([ms, rest]) => dateOf(ms, rest));
  const bytes = (minLength: number) => fc.uint8Array({ minLength, maxLength: 3 }).map(Buffer.from);
  const mixed = [
    fc.string(),
    fc.double({ noNaN: true }),
    dates(9e12, fc.nat(999_999)),
    decimals(38, 18)[1],
    whole(-(2n ** 70n), 2n ** 70n),
  ];
  const object = (model: object) => fc.record(model, { noNullPrototype: true });
  return [
    [{ kind: "boolean" }, fc.boolean()],
    [{ kind: "int32", bits: 8, isUnsigned: false }, whole(-128n, 127n)],
    [INT32, fc.integer()],
    [{ kind: "int32", bits: undefined, isUnsigned: true }, whole(0n, 2n ** 32n - 1n)],
    [INT64, whole(-(2n ** 63n), 2n ** 63n - 1n)],
    [{ kind: "int64", bits: undefined, isUnsigned: true }, whole(0n, 2n ** 64n - 1n)],
    [{ kind: "float16" }, fc.constantFrom(-0, 2 ** -24, 2 ** -14, 1.5, 65504, -Infinity, NaN)],
    [{ kind: "float" }, fc.float()],
    [DOUBLE, fc.oneof(fc.double(), fc.integer())],
    ...[decimals(9, 2), decimals(18, 6), decimals(18, 18), decimals(38, 0), decimals(38, 30)],
    decimals(60, 5),
    [DATE, fc.integer({ min: -1e8, max: 1e8 }).map((days) => new Date(days * DAY))],
    [timestamp("MILLIS", false), dates(8.64e15, fc.constant(0))],
    [
      timestamp("MICROS", true),
      dates(
        8e15,
        fc.nat(999).map((micros) => micros * 1000),
      ),
    ],
    [timestamp("NANOS", false), dates(9e12, fc.nat(999_999))],
    [{ kind: "time", unit: "MILLIS", isUtc: true }, fc.nat(DAY)],
    [{ kind: "time", unit: "NANOS", isUtc: false }, fc.integer({ min: 0, max: DAY * 1e6 })],
    [{ kind: "interval" }, object({ months: fc.nat(), days: fc.nat(), milliseconds: fc.nat() })],
    [
      { kind: "string" },
      fc.oneof(fc.string({ maxLength: 90, size: "max" }), fc.string({ unit: "grapheme" })),
    ],
    [{ kind: "string", isEnum: true }, fc.constantFrom("a", "b")],
    [{ kind: "uuid" }, fc.uuid()],
    [{ kind: "binary" }, bytes(0)],
    [{ kind: "binary", length: 3 }, bytes(3)],
    [{ kind: "json" }, fc.oneof(fc.string(), fc.array(fc.integer()))],
    [
      { kind: "variant" },
      fc.oneof(...mixed, object({ a: fc.array(fc.oneof(...mixed)), é: bytes(0) })),
    ],
    [{ kind: "null" }, fc.constant(null)],
  ];
}

function columns(depth: number): fc.Arbitrary<Column> {
  const nested = (inner: fc.Arbitrary<Column>): fc.Arbitrary<Column>[] => [
    inner.map(([element, items]) => [{ kind: "list", element }, fc.array(items, { maxLength: 3 })]),
    fc
      .tuple(inner, fc.boolean())
      .map(([[value, items], isObject]) => [
        { kind: "map", key: { kind: "string" }, value, isObject },
        fc
          .array(fc.tuple(fc.constantFrom("k", "é", ""), items), { maxLength: 2 })
          .map((pairs) => (isObject ? Object.fromEntries(pairs) : new Map(pairs))),
      ]),
    fc.tuple(inner, inner).map(structOf),
  ];
  const scalars = fc.constantFrom(...scalarColumns());
  const kinds = depth === 0 ? scalars : fc.oneof(scalars, ...nested(columns(depth - 1)));
  return kinds.map(([type, values]) => [type, fc.option(values)]);
}

function structOf(fields: Column[]): Column {
  const named = (at: 0 | 1) => Object.fromEntries(fields.map((it, index) => [`c${index}`, it[at]]));
  return [struct(named(0)), fc.record(named(1), { noNullPrototype: true })];
}

describe("the types of saved Parquet", () => {
  // Under tsx, what is imported on demand, as the writer is, has its own copy of each class.
  before(async () => {
    ({ dateOf } = await import("../../../../src/records/precise-date.ts"));
    ({ decimalOf } = await import("../../../../src/records/wide-decimal.ts"));
    ({ toText } = await import("../../../../src/records/text.ts"));
  });

  it("are those of the input, for random schemas and values", async () => {
    const tables = fc
      .tuple(columns(2), columns(1), columns(0), columns(0))
      .map(structOf)
      .chain(([type, rows]) => {
        // Repeated rows bring on dictionaries, runs and generated code.
        const part = fc
          .tuple(fc.array(rows, { maxLength: 6 }), fc.constantFrom(1, 30))
          .map(([some, times]) => Array(times).fill(some).flat());
        return fc.tuple(fc.constant(type), fc.array(part, { minLength: 1, maxLength: 2 }));
      });
    const property = fc.asyncProperty(tables, async ([type, parts]) => {
      const path = await saveFrom(type, parts);
      expect(typeIn(path)).to.deep.equal(type);
      await expectRecords(path, parts.flat());
    });
    await fc.assert(property, seeded(80));
  });

  it("widen for a value that does not fit, in one part or in several", async () => {
    const wide = decimalOf(112345678901234567800n, 20);
    const cases: [from: any, values: unknown[], to: any][] = [
      [{ kind: "int32", bits: 8 }, [1, 128], INT32],
      [{ kind: "int32", isUnsigned: true }, [2 ** 32 - 1, -1], INT64],
      [INT32, [1, 2 ** 31], INT64],
      [INT32, [1, 0.5], DOUBLE],
      [INT64, [1e18, 0.5], DOUBLE],
      [INT64, [1, 2n ** 63n], decimal(38, 0)],
      [INT64, [decimalOf(11529215046068469770n, 1), 0.5], decimal(38, 1)],
      [{ kind: "float" }, [0.5, 0.1], DOUBLE],
      [{ kind: "float" }, [1, 2 ** 24 + 1], DOUBLE],
      [{ kind: "float", isFromText: true }, [0.1, 0.123456789012], DOUBLE],
      [{ kind: "float16" }, [1, 2049], DOUBLE],
      [decimal(4, 2), [0.07, 100], decimal(18, 2)],
      [decimal(4, 2), [0.07, 0.125], decimal(18, 3)],
      [decimal(4, 2), [0.07, 0.1 + 0.2], DOUBLE],
      [decimal(4, 2), [0.07, NaN], DOUBLE],
      [decimal(38, 18), [wide, 1e-20], decimal(38, 20)],
      [{ kind: "time", unit: "MILLIS", isUtc: false }, [1, DAY + 1], INT64],
      [DATE, [new Date(DAY), new Date(1)], timestamp("MILLIS", false)],
      [timestamp("MILLIS", true), [new Date(1), dateOf(-1, 1)], timestamp("NANOS", true)],
      [timestamp("NANOS", true), [dateOf(1, 1000), new Date(1e14)], timestamp("MICROS", true)],
      [{ kind: "uuid" }, [crypto.randomUUID(), "none"], { kind: "string" }],
      [{ kind: "binary", length: 1 }, [Buffer.of(1), Buffer.of(1, 2)], { kind: "binary" }],
      [{ kind: "null" }, [null, true], { kind: "boolean" }],
      [DATE, [null, "2024-03-01"], { kind: "string" }],
      [{ kind: "json" }, [null, new Date(1)], timestamp("MILLIS", true)],
    ];
    const nest = (type: ColumnType) => struct({ n: type, list: { kind: "list", element: type } });
    for (const [from, values, to] of cases) {
      const rows = values.map((n) => ({ n, list: [null, n] }));
      for (const parts of [[rows], rows.map((row) => [row])]) {
        const path = await saveFrom(nest(from), parts);
        expect(typeIn(path), toText(values)).to.deep.equal(nest(to));
        await expectRecords(path, rows);
      }
    }
  });

  it("refuse, by the column's name, what no type holds", async () => {
    const cases: [unknown[], RegExp][] = [
      [["a", "\ud83d", "\ude00"], /lone surrogate/],
      [[new Map([["\udc00", 1]])], /lone surrogate/],
      [[{ "\ud800": 1 }], /lone surrogate/],
      [[dateOf(1, 1), new Date(1e14)], /1677 to 2262/],
      [[decimalOf(1123456789012345678n, 18), 1e30], /38 digits/],
      [[new Map([[null, 1]])], /cannot be null/],
    ];
    for (const [values, message] of cases) {
      const saving = saveFrom(struct({}), [values.map((n) => ({ n }))]);
      expect(await refusal(saving))
        .to.include("the column n ")
        .and.match(message);
    }
  });

  describe("in a job", () => {
    let sc: SparkContext;
    let input: string;
    const types = { id: INT32, day: DATE, price: decimal(9, 2), whole: DOUBLE, none: INT64 };
    const typesOf = async (rows: { saveAsParquet(path: string): Promise<void> }) => {
      const path = join(tempFolder(), "out");
      await rows.saveAsParquet(path);
      return [...typeIn(path).fields];
    };
    before(async () => {
      sc = newContext();
      const row = (id: number) => ({ id, day: new Date(DAY), price: 2, whole: 3, none: null });
      input = await saveFrom(struct(types), [[row(1), row(2)], [row(3)]]);
    });
    after(() => sc.stop());

    it("pass through a filter, a spread, a shuffle and a checkpoint", async () => {
      const rows = sc
        .parquet<any>(input)
        .filter((row) => row.id > 1)
        .repartition(3)
        .map((row) => ({ ...row }));
      expect(await typesOf(rows)).to.deep.equal(Object.entries(types));
      rows.localCheckpoint();
      await rows.count();
      expect(await typesOf(rows)).to.deep.equal(Object.entries(types));
    });

    it("follow a column that is renamed or put in a struct, also with no records", async () => {
      const pick = ({ price: cost, ...row }) => ({ when: row.day, cost, id: row.whole });
      const picked = Object.entries({ when: DATE, cost: types.price, id: DOUBLE });
      const rows = sc.parquet<any>(input);
      expect(await typesOf(rows.map(pick))).to.deep.equal(picked);
      expect(await typesOf(rows.filter(() => false).map(pick))).to.deep.equal(picked);
      expect(await typesOf(rows.map((row) => ({ row })))).to.deep.equal([["row", struct(types)]]);
    });

    it("follow a value through pairs, groups, variables and lists", async () => {
      const rows = sc.parquet<any>(input);
      const days = { kind: "list", element: DATE };
      const cases: [any, object][] = [
        [
          rows
            .map((row) => [row.day, row.id])
            .reduceByKey((a, b) => a + b)
            .map(([when, total]) => ({ when, total })),
          { when: DATE, total: INT64 },
        ],
        [
          rows.groupBy((row) => row.id).map(([key, all]) => ({ key, on: all.map((it) => it.day) })),
          { key: INT32, on: days },
        ],
        [
          rows
            .map((row) => ({ on: [row.day] }))
            .map(({ on }) => ({ on: on.map((day) => new Date(+day + 86_400_000)) })),
          { on: days },
        ],
        [
          rows.mapPartitions(function* (all) {
            for (const { day } of all) for (const when of [day]) yield { when };
          }),
          { when: DATE },
        ],
        [
          rows.map(({ id: _id, price: _price, whole: _whole, ...row }) => {
            row.when = row.day;
            delete row.day;
            return row;
          }),
          { none: INT64, when: DATE },
        ],
        [sc.parquet(input, { parse: (row) => ({ when: row.day }) }), { when: DATE }],
      ];
      for (const [saved, expected] of cases) {
        expect(await typesOf(saved)).to.deep.equal(Object.entries(expected));
      }
    });

    it("are those of the side of a join that a column comes from", async () => {
      const others = { id: INT64, day: timestamp("MICROS", true), price: { kind: "json" } };
      const other = await saveFrom(struct(others), [[{ id: 1, day: new Date(0), price: "x" }]]);
      const [left, right] = [other, input].map((it) => sc.parquet<any>(it).keyBy((row) => row.id));
      const joined = left.join(right).values();
      const mixed = joined.map(([a, b]) => ({ ...b, at: a.day }));
      expect(await typesOf(mixed)).to.deep.equal(Object.entries({ ...types, at: others.day }));
      const none = joined.filter(() => false).map(([a]) => a);
      expect(await typesOf(none)).to.deep.equal(Object.entries(others));
    });

    it("are guessed for computed columns only if there are no records", async () => {
      const rows = sc.parquet<any>(input).map(({ id }) => ({ twice: id * 2, isOdd: id % 2 > 0 }));
      const expected = (twice: object) => Object.entries({ twice, isOdd: { kind: "boolean" } });
      expect(await typesOf(rows)).to.deep.equal(expected(INT64));
      expect(await typesOf(rows.filter(() => false))).to.deep.equal(expected(DOUBLE));
    });

    it("pass through the driver, and leave other records alone", async () => {
      const rows = await sc.parquet<any>(input).collect();
      expect(await typesOf(sc.parallelize(rows))).to.deep.equal(Object.entries(types));
      const looked = sc.range(0, 2).map((at) => ({ when: rows[at].day }));
      expect(await typesOf(looked)).to.deep.equal([["when", DATE]]);
      expect(await typesOf(sc.parallelize([{ id: 1 }]))).to.deep.equal([["id", INT64]]);
    });

    it("have wide decimals that sum, and that a schema may save as strings", async () => {
      const rows = [2n, 4n].map((whole) => ({ n: decimalOf(whole * 10n ** 20n + 1n, 20) }));
      const saved = sc.parquet<any>(await saveFrom(struct({}), [rows])).map((row) => row.n);
      expect([await saved.sum(), await saved.mean()]).to.deep.equal([6, 3]);
      const path = join(tempFolder(), "out");
      await saved.map((n) => ({ n })).saveAsParquet(path, { schema: { n: "string" } });
      expect(await sc.parquet(path).first()).to.deep.equal({ n: "2.00000000000000000001" });
    });

    it("stay JSON unless the job puts something else in the column", async () => {
      const json = { kind: "json" };
      const row = { a: [1], b: { x: 1 }, c: { x: 1 } };
      const rows = sc
        .parquet<any>(await saveFrom(struct({ a: json, b: json, c: json }), [[row]]))
        .map((row) => ({ ...row, b: { ...row.b, y: 2 }, c: JSON.stringify(row.c) }));
      expect(await typesOf(rows)).to.deep.equal(
        Object.entries({ a: json, b: json, c: { kind: "string" } }),
      );
    });

    it("come from the schema of a CSV file, in the order of its header", async () => {
      const folder = tempFolder({ "in.csv": "Name,2024,DAY,share\nAnn,5,2024-03-01,0.1\n" });
      const schema = { share: "float", day: "date", 2024: "int32" } as const;
      const rows = sc.csv(join(folder, "in.csv"), { schema });
      const expected = [
        ["Name", { kind: "string" }],
        ["2024", INT32],
        ["day", DATE],
        ["share", { kind: "float" }],
      ];
      expect(await typesOf(rows)).to.deep.equal(expected);
      expect(await typesOf(rows.filter(() => false))).to.deep.equal(expected);

      await rows.saveAsParquet(join(folder, "out"));
      await sc.parquet(join(folder, "out")).saveAsCsv(join(folder, "again"), { singleFile: true });
      expect(readFileSync(join(folder, "again"), "utf8")).to.match(/^Name,2024,day,share\r?\n/);
    });

    for (const method of ["saveAsParquet", "saveAsCsv"] as const) {
      it(`${method} has tasks rewrite only the parts that differ, and calls no function again`, async () => {
        const jobs = record(sc, "onJobStart");
        const calls = sc.longAccumulator();
        const rows = sc.range(0, 150_000, 1, 3).map((id) => {
          calls.add(1);
          return id < 100_000 ? { id } : { id, half: id / 2 };
        });
        for (const singleFile of [false, true]) {
          const path = join(tempFolder(), "out");
          await rows[method](path, { singleFile });
          const saved = await read(method === "saveAsCsv" ? "csv" : "parquet", path);
          expect(saved.map((row) => Number(row.id) + Number(row.half))).to.deep.equal(
            Array.from({ length: 150_000 }, (_, id) => (id < 100_000 ? id : id * 1.5)),
          );
          expect(saved[0]).to.have.keys("id", "half");
        }
        expect(calls.value).to.equal(2 * 150_000);
        expect(jobs.map((job) => job.stageInfos[0].numTasks)).to.deep.equal([3, 2, 3, 2]);
      });
    }
  });
});
