import { expect } from "chai";
import { join } from "node:path";
import daily from "../../jobs/daily-events.ts";
import { tempFolder } from "../support/command.ts";
import { withContext } from "../support/context.ts";

describe("the daily example job", () => {
  it("replaces only the days of its input, and saves what it cannot read", () =>
    withContext({}, async (sc) => {
      const event = { time: "2026-03-02T12:00:00Z", user: "di", action: "buy", amount: 4 };
      const dir = tempFolder({ "again.jsonl": JSON.stringify(event) });
      const [lake, bad] = [join(dir, "lake"), join(dir, "bad")];
      const run = async (input: string) => (await daily(sc, [input, lake, bad])).collect();

      expect(await run("jobs/data/events.jsonl")).to.deep.equal([
        ["buy", 1],
        ["view", 2],
      ]);
      expect(
        await sc
          .jsonLines<any>(bad)
          .map((it) => it.line)
          .collect(),
      ).to.deep.equal([4]);
      expect(await run(join(dir, "again.jsonl"))).to.deep.equal([["buy", 1]]);
      const rows = sc.parquet(lake).map(({ day, user, amount }) => [day, user, amount]);
      expect(await rows.collect()).to.deep.equal([
        ["2026-03-01", "ada", null],
        ["2026-03-01", "ada", 10],
        ["2026-03-02", "di", 4],
      ]);
    }));

  it("takes any amount after a first day without one", () =>
    withContext({}, async (sc) => {
      const dir = tempFolder();
      for (const [index, amount] of [null, 10, 0.4].entries()) {
        const event = { time: `2026-03-0${index + 1}`, user: "di", action: "buy", amount };
        const input = tempFolder({ "events.jsonl": JSON.stringify(event) });
        await daily(sc, [input, join(dir, "lake"), join(dir, "bad")]);
      }
      const amounts = sc.parquet(join(dir, "lake")).map(({ amount }) => amount);
      expect(await amounts.collect()).to.deep.equal([null, 10, 0.4]);
    }));
});
