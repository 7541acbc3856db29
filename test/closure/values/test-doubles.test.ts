import { expect } from "chai";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { mock } from "node:test";
import { promisify } from "node:util";
import { project } from "../../closure-cases/cases.ts";
import { failure, withContext } from "../../support/context.ts";

const IN_PROCESS = { "spark.vonk.inProcess": true };

describe("a test double", () => {
  let server, url;
  let requests = 0;
  before(async () => {
    server = createServer((_, reply) => reply.end(`real ${++requests}`)).listen(0, "127.0.0.1");
    await once(server, "listening");
    url = `http://127.0.0.1:${server.address().port}`;
  });
  after(() => server.close());
  afterEach(() => mock.restoreAll());

  it("of node:test is the one that a task in the driver calls", async () => {
    const api = { double: mock.fn((x) => 2 * x) };
    const run = (sc) =>
      sc
        .range(0, 3)
        .map((x) => api.double(x))
        .collect();
    expect(await withContext(IN_PROCESS, run)).to.deep.equal([0, 2, 4]);
    expect(api.double.mock.callCount()).to.equal(3);
    const { message } = await failure(withContext({}, run));
    expect(message).to.match(/api.double is a mock[^]*Set spark.vonk.inProcess/);
  });

  it("of fetch lets no request out, however a task reaches it", async () => {
    const address = url;
    const named = async () => (await fetch(address)).text();
    const unnamed = async () => (await Reflect.get(globalThis, "fetch")(address)).text();
    const run = (sc, f) => sc.range(0, 1).mapAsync(f).first();
    const real = fetch;
    const stubs = [async () => new Response("stub"), mock.fn(async () => new Response("stub"))];
    await withContext(IN_PROCESS, (inside) =>
      withContext({ "spark.master": "local[1]" }, async (apart) => {
        for (const stub of stubs) {
          globalThis.fetch = stub;
          try {
            for (const f of [named, unnamed]) {
              expect(await run(inside, f)).to.equal("stub");
              expect((await failure(run(apart, f))).message).to.include("set spark.vonk.inProcess");
            }
          } finally {
            globalThis.fetch = real;
          }
        }
        expect(await run(apart, unnamed)).to.equal("real 1");
      }),
    );
  });

  it("of Vitest works as a callback, a method, a module and a global", async () => {
    const cwd = project({
      "prices.ts": `export const priceOf = (id: number): number => { throw new Error("real"); };`,
      "job.ts": `
        import { priceOf } from "./prices.ts";
        export const prices = (ids) => ids.map((id) => priceOf(id));
        export const pages = (ids) => ids.mapAsync(async () => (await fetch("${url}")).text());`,
      "job.test.ts": `
        import { afterAll, expect, it, vi } from "vitest";
        import { SparkConf, SparkContext } from "vonk";
        import { pages, prices } from "./job.ts";
        vi.mock("./prices.ts", () => ({ priceOf: vi.fn(() => 7) }));
        const sc = new SparkContext(new SparkConf().set("spark.vonk.inProcess", true));
        afterAll(() => sc.stop());
        const ids = sc.parallelize([1, 2]);
        it("calls", async () => {
          const seen = vi.fn();
          await ids.foreach(seen);
          await ids.foreach((id) => seen(-id));
          expect(seen.mock.calls).toEqual([[1], [2], [-1], [-2]]);
          expect(await ids.map(vi.fn().mockReturnValueOnce(5).mockReturnValue(6)).collect()).toEqual([5, 6]);
          const log = { add() {} };
          vi.spyOn(log, "add");
          await ids.foreach((id) => log.add(id));
          expect(log.add).toHaveBeenCalledTimes(2);
          expect(await prices(ids).collect()).toEqual([7, 7]);
          vi.stubGlobal("fetch", vi.fn(async () => new Response("stub")));
          expect(await pages(ids).collect()).toEqual(["stub", "stub"]);
          expect(fetch).toHaveBeenCalledTimes(2);
        });`,
    });
    const args = ["node_modules/vitest/vitest.mjs", "run", "--testTimeout=0"];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd });
    expect(stdout).to.include("1 passed");
  });
});
