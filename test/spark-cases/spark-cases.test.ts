import { newContext, withContext } from "../support/context.ts";
import { areas, checkCase } from "./cases.ts";

/** These change or stop their context. The others share one, which saves starting executors. */
const NEEDS_OWN_CONTEXT = /\.stop\(|checkpoint/i;

describe("the answers of real Spark", () => {
  let shared;
  before(() => (shared = newContext()));
  after(() => shared.stop());

  for (const { area, cases } of areas) {
    describe(area, () => {
      for (const each of cases) {
        it(each.name, () =>
          NEEDS_OWN_CONTEXT.test(each.code)
            ? withContext({}, (sc) => checkCase(sc, each))
            : checkCase(shared, each),
        );
      }
    });
  }
});
