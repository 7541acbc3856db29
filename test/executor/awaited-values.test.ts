import { expect } from "chai";
import { setTimeout as sleep } from "node:timers/promises";
import { perExecutor } from "vonk";
import { failure, newContext } from "../support/context.ts";

describe("an async perExecutor value in a function that cannot await", () => {
  let sc;
  const loadModel = () => sleep(5, { factor: 3, scale: (n) => n * 3 });
  before(() => (sc = newContext()));
  after(() => sc.stop());

  it("is there as value, however the function reaches it", async () => {
    const [direct, passed, field, combined] = [1, 2, 3, 4].map(() => perExecutor(loadModel));
    const base = perExecutor(loadModel);
    const nested = perExecutor(async () => base.value.factor);
    const models = { field, unused: perExecutor(() => Promise.reject(new Error("was loaded"))) };
    const apply = (getter, n) => getter.value.scale(n);
    const results = sc
      .range(1, 3, 1, 2)
      .map((n) => direct.value.scale(n))
      .map((n) => apply(passed, n))
      .filter((n) => n > nested.value)
      .flatMap((n) => [models.field.value.scale(n), 0].map((it) => ["sum", it]))
      .reduceByKey((a, b) => a + b + combined.value.factor - 3);
    expect(await results.collect()).to.eql([["sum", 81]]);
  });

  it("is still a promise from the getter, and made only on use", async () => {
    const model = perExecutor(loadModel);
    const unused = perExecutor(() => Promise.reject(new Error("was loaded")));
    const results = sc
      .parallelize([{ value: 2 }], 1)
      .map(({ value }) => (value < 0 ? unused() : model.value.scale(value)))
      .mapAsync((n) => model().then((it) => it.scale(n)));
    expect(await results.collect()).to.eql([18]);
  });

  it("fails the task if it cannot be made", async () => {
    const model = perExecutor(() => Promise.reject(new Error("no weights")));
    const results = sc.range(0, 1).map(() => model.value);
    expect((await failure(results.collect())).message).to.include("no weights");
  });

  it("shows how, where the promise is taken for the value", async () => {
    const model: any = perExecutor(loadModel);
    for (const f of [(n) => model().scale(n), (n) => n * model().factor, (n) => model()(n)]) {
      const { message } = await failure(sc.range(0, 1).map(f).collect());
      expect(message).to.match(/perExecutor at awaited-values.*write model\.value/);
    }
  });
});
