import { expect } from "chai";
import { setImmediate as nextTurn } from "node:timers/promises";
import { batch, foreach } from "../../src/operators/flow-functions.ts";
import { mapInOrder } from "../../src/operators/map-async/in-order.ts";
import { zip } from "../../src/operators/partition-functions.ts";
import { cursorOver, END } from "../../src/records/cursor.ts";
import { cursorsOf } from "../../src/records/flow.ts";

/** An operator's context, whose input arrives in these chunks. */
function over(...chunks) {
  const input = (async function* () {
    yield* chunks.map(cursorOver);
  })();
  return { input, task: { signal: new AbortController().signal } } as never;
}

function mapAsync({ input, task }, f, concurrency) {
  return mapInOrder(input, f, { concurrency, signal: task.signal });
}

async function recordsOf(flow) {
  const records = [];
  for await (const cursor of cursorsOf(flow)) {
    for (let record; (record = cursor.next()) !== END;) records.push(record);
  }
  return records;
}

describe("the operators on streams of records", () => {
  it("fill batches across chunks", async () => {
    expect(await recordsOf(batch(over([1], [2, 3], [4, 5]), 2))).to.eql([[1, 2], [3, 4], [5]]);
  });

  it("keep the order and the concurrency of mapAsync", async () => {
    let [running, peak] = [0, 0];
    const wait = async (turns) => {
      peak = Math.max(peak, ++running);
      for (let i = 0; i < turns; i++) await nextTurn();
      running--;
      return turns;
    };
    expect(await recordsOf(mapAsync(over([9, 1, 5], [2, 1]), wait, 3))).to.eql([9, 1, 5, 2, 1]);
    expect(peak).to.equal(3);
  });

  it("start no call of mapAsync after one has failed", async () => {
    const started = [];
    const fail = (n) => Promise.reject(`failed at ${started.push(n)}`);
    expect(await recordsOf(mapAsync(over([1, 2, 3]), fail, 1)).catch(String)).to.equal(
      "failed at 1",
    );
    expect(started).to.eql([1]);
  });

  it("await any thenable in foreach", async () => {
    const ran = [];
    await recordsOf(foreach(over([1, 2]), (n) => ({ then: (done) => done(ran.push(n)) })));
    expect(ran).to.eql([1, 2]);
  });

  it("zip only partitions of equal length", () => {
    const zipped = (...sides) => [...zip({ inputs: sides.map((it) => it.values()) } as never)];
    expect(zipped([1], ["a"])).to.eql([[1, "a"]]);
    expect(() => zipped([1], ["a", "b"])).to.throw("same number of elements");
  });
});
