import { expect } from "chai";
import { join } from "node:path";
import { perExecutor, TaskContext } from "vonk";
import { tempFolder, vonk } from "../../support/command.ts";
import { failure, newContext, record } from "../../support/context.ts";
import { CountingServer } from "../../support/counting-server.ts";

describe("mapAsync with options", () => {
  const server = new CountingServer();
  let sc;
  let api: string;
  const get = async (path: unknown) => {
    const response = await fetch(api + path, { signal: TaskContext.get().signal });
    await response.text();
    if (!response.ok) throw Object.assign(new Error(`refused ${path}`), { response });
    return path;
  };
  const refuse = (isRefused: (path: string) => boolean, headers = {}) => {
    server.answer = (path, response) =>
      response.writeHead(isRefused(path) ? 503 : 200, headers).end();
  };
  const spin = (milliseconds: number) =>
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

  before(() => {
    api = server.url;
    sc = newContext({ "spark.master": "local[2,3]" });
  });
  after(() => sc.stop());

  it("keeps one rate limit across executors, retries, retried tasks, stalls and actions", async () => {
    refuse((path) => path === "1" && server.timesOf(path).length === 1);
    const results = sc
      .range(0, 12, 1, 4)
      .mapAsync(get, { rateLimit: "16/s", retries: 1, concurrency: 2 })
      .map((n) => {
        if (n === 3) spin(300);
        if (n === 7 && TaskContext.get().attemptNumber() === 0) throw new Error("once");
        return n;
      });
    expect(await Promise.all([results.sum(), results.count()])).to.eql([66, 12]);
    expect(await results.first()).to.equal(0);
    expect(server.calls.length).to.be.above(26);
    expect(server.peakPerSecond).to.be.at.most(16);
  });

  it("keeps the rate limit when calls wait for something before they send", async () => {
    const signedIn = perExecutor(() => new Promise((resolve) => setTimeout(resolve, 1800)));
    const late = (n) => signedIn().then(() => get(n));
    expect(await sc.range(0, 8, 1, 1).mapAsync(late, { rateLimit: "4/s" }).count()).to.equal(8);
    expect(server.peakPerSecond).to.be.at.most(4);
  });

  it("shares a rate limit among the steps that a loop makes", async () => {
    for (let i = 0; i < 2; i++) await sc.range(0, 4).mapAsync(get, { rateLimit: "4/s" }).count();
    expect(server.peakPerSecond).to.be.at.most(4);
  });

  it("tries again no sooner than Retry-After, and counts it in the metrics", async () => {
    refuse((path) => server.timesOf(path).length < 2, { "retry-after": "0.5" });
    const ends = record(sc, "onTaskEnd");
    expect(await sc.range(0, 2, 1, 1).mapAsync(get, { retries: 3 }).collect()).to.eql([0, 1]);
    const [first, second] = server.timesOf("0");
    expect(second - first).to.be.at.least(500);
    expect(ends[0].taskMetrics.callMetrics).to.include({ calls: 4, retries: 2, failedRecords: 0 });
  });

  it("fails the job, and does not try the task again, once a record has used its retries", async () => {
    refuse((path) => path === "2");
    const error = await failure(sc.range(0, 3, 1, 1).mapAsync(get, { retries: 1 }).count());
    expect(error.message).to.match(/refused 2[^]*mapAsync at calls.*after 2 attempts/);
    expect(server.paths.sort()).to.eql(["0", "1", "2", "2"]);
  });

  it("aborts only the call that passes its timeout, and leaves other steps' time out", async () => {
    const shared = perExecutor(() => TaskContext.get().signal);
    const call = async (n) => {
      if (n === 0 || n === 2) return n;
      const [ofTask, { signal }] = [shared(), TaskContext.get()];
      await new Promise((resolve) => n === 1 && signal.addEventListener("abort", resolve));
      if (!ofTask.aborted) await fetch(api + signal.reason.name);
    };
    const slowly = (n) => (n === 2 && spin(600), n);
    const results = sc.range(0, 4, 1, 1).map(slowly);
    const options = { timeout: "500ms", onError: "skip" };
    const seen = new Promise(
      (resolve) => (server.answer = (path, it) => resolve(it.end() && path)),
    );
    expect(await results.mapAsync(call, options).collect()).to.eql([0, 2]);
    expect(await seen).to.equal("TimeoutError");
  });

  it("counts a call that computes past its timeout as failed", async () => {
    const busy = sc.range(0, 1).mapAsync(async () => spin(30), { timeout: 10, retries: 1 });
    expect((await failure(busy.count())).message).to.include("longer than its timeout of 10 ms");
  });

  it("does not count the wait for the rate limit toward the timeout", async () => {
    const options = { rateLimit: "1/s", timeout: "900ms" };
    expect(
      await sc
        .range(0, 2, 1, 1)
        .mapAsync((n) => n, options)
        .count(),
    ).to.equal(2);
  });

  it("fails if every record fails, but not if only one partition's do", async () => {
    const results = sc.range(0, 4, 1, 2).mapAsync(get, { onError: "skip" });
    refuse((path) => path !== "3");
    expect(await results.take(1)).to.eql([3]);
    refuse(() => true);
    for (const action of [() => results.collect(), () => results.take(1)]) {
      expect((await failure(action())).message).to.match(/Every record failed \(4.*refused 0/);
    }
    expect(await sc.emptyRDD().mapAsync(get, { onError: "skip" }).count()).to.equal(0);
  });

  it("saves failed records as they were before the call, once and in order", async () => {
    refuse((path) => Number(path) % 2 === 1);
    const saveTo = join(tempFolder(), "failed");
    const results = sc
      .parallelize(
        [0, 1, 2, 3].map((id) => ({ id })),
        2,
      )
      .mapAsync((row) => get(Math.abs((row.id = -row.id))), { retries: 1, onError: { saveTo } });
    expect(await results.sortBy((n) => -n).collect()).to.eql([2, 0]);
    expect(await results.count()).to.equal(2);
    expect(await sc.jsonLines(saveTo).collect()).to.eql(
      [1, 3].map((id) => ({ record: { id }, error: `Error: refused ${id}`, attempts: 2 })),
    );
  });

  it("counts skipped records on stderr, and ends although a call that timed out never does", async () => {
    server.answer = (path, response) => path !== "1" && response.end();
    const code = `sc.range(0, 3, 1, 1).mapAsync(async (n) => {
      if (n !== 1) return n;
      await fetch("${api}" + n);
    }, { timeout: "200ms", onError: "skip" }).sum()`;
    const { status, stdout, stderr } = await vonk(["eval", code]);
    expect([status, stdout]).to.eql([0, "2\n"]);
    expect(stderr).to.match(/Skipped 1 failed record of mapAsync at .*The first: TimeoutError/);
  });

  for (const [options, text] of [
    [{ rateLimit: 50 }, '"50/s"'],
    [{ rateLimit: "0/s" }, "rateLimit must be"],
    [{ rateLimit: "2.5/s" }, "whole number"],
    [{ retries: -1 }, "retries must be"],
    [{ timeout: "soon" }, "timeout must be"],
    [{ timeout: 0 }, "timeout must be"],
    [{ onError: "ignore" }, '"skip"'],
    [{ onError: { saveTo: "" } }, "saveTo"],
    [{ retry: 3 }, "Did you mean retries?"],
  ] as const) {
    it(`refuses ${JSON.stringify(options)} at once`, () => {
      expect(() => sc.range(0, 1).mapAsync(get, options)).to.throw(text);
    });
  }
});
