import { expect } from "chai";
import fc from "fast-check";
import { failure, newContext, record } from "../../support/context.ts";

const percents = [0, 1, 7, 25, 50, 75, 99, 100];

/** By whole numbers, so that no rounding can move a rank. */
function nearestRanks(numbers, of = percents) {
  const sorted = Float64Array.from(numbers, (it: number) => it + 0).sort();
  return of.map((percent) => sorted[Math.max(1, Math.ceil((percent * sorted.length) / 100)) - 1]);
}

describe("quantiles", () => {
  let sc;
  before(() => (sc = newContext()));
  after(() => sc.stop());

  it("are the nearest ranks of any numbers, with NaN last", async () => {
    const numbers = fc.array(fc.oneof(fc.double(), fc.integer({ min: -3, max: 3 })), {
      minLength: 1,
      maxLength: 120,
    });
    const property = fc.asyncProperty(numbers, fc.integer({ min: 1, max: 4 }), async (all, n) => {
      const found = await sc.parallelize(all, n).quantiles(percents.map((it) => it / 100));
      expect(found).to.deep.equal(nearestRanks(all));
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  it("take the 7th of 100 for 0.07, in the order that was asked", async () => {
    expect(await sc.range(1, 101).quantiles([0.99, 0.07, 0.99])).to.deep.equal([99, 7, 99]);
  });

  const shapes = {
    "timestamps that share their first bytes": (i) => 1.7e12 + ((i * 7919) % 600_011),
    "neighbouring doubles": (i) => 1 + ((i * 7919) % 1021) * Number.EPSILON,
    "both signs and all sizes": (i) => Math.sin(i) * 10 ** ((i % 40) - 20),
    "one frequent value": (i) => (i % 50 ? 5 : i - 300_000),
  };
  for (const [name, shape] of Object.entries(shapes)) {
    it(`are exact for more numbers than the driver sorts: ${name}`, async () => {
      const numbers = sc.range(0, 600_000, 1, 3).map(shape);
      const all = Array.from({ length: 600_000 }, (_, i) => shape(i));
      for (const some of [[50], [...Array(101).keys()]]) {
        const found = await numbers.quantiles(some.map((it) => it / 100));
        expect(found).to.deep.equal(nearestRanks(all, some));
      }
    });
  }

  it("compute each record once, and leave nothing cached", async () => {
    const calls = sc.longAccumulator();
    const unpersisted = record(sc, "onUnpersistRDD");
    const numbers = sc.range(0, 300_000).map(() => (calls.add(1), 1 + Math.random() / 100));
    const [median] = await numbers.quantiles([0.5]);
    expect(median).to.be.closeTo(1.005, 0.001);
    expect(calls.value).to.equal(300_000);
    expect(unpersisted).to.have.length(1);
  });

  it("name what is wrong with the records or the probabilities", async () => {
    const refusal = async (rdd, given) => (await failure(rdd.quantiles(given))).message;
    expect(await refusal(sc.emptyRDD(), [0.5])).to.include("The RDD has no records");
    expect(await refusal(sc.parallelize([1, null]), [0.5])).to.include("but found null");
    for (const given of [0.5, [50], [NaN], ["0.5"], undefined])
      expect(await refusal(sc.range(0, 3), given)).to.include("numbers from 0 to 1");
  });
});
