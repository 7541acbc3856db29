import { expect } from "chai";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { fileURLToPath } from "node:url";
import { perExecutor, TaskContext } from "vonk";
import { vonk } from "../support/command.ts";
import { failure, newContext, withContext } from "../support/context.ts";

const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

describe("async functions that call an HTTP server", () => {
  let sc;
  let api: string;
  let paths: string[];
  let answer: (path: string, response: ServerResponse) => void;
  const server = createServer((request, response) => {
    paths.push(request.url!.slice(1));
    answer(request.url!.slice(1), response);
  });
  const get = async (path: unknown) => {
    const response = await fetch(api + path);
    if (!response.ok) throw Object.assign(new Error("refused"), { status: response.status });
    return response.text();
  };

  before(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    api = `http://127.0.0.1:${(server.address() as any).port}/`;
    sc = newContext();
  });
  beforeEach(() => {
    paths = [];
    answer = (path, response) => response.end(path);
  });
  after(async () => {
    await sc.stop();
    server.closeAllConnections();
    server.close();
  });

  for (const [concurrency, options] of [
    [3, { concurrency: 3 }],
    [16, undefined],
  ] as const) {
    it(`mapAsync has ${concurrency} calls under way, never more, and keeps the order`, async () => {
      // Only a full group is answered, last first, so fewer calls at once would never finish.
      const held: (() => void)[] = [];
      answer = (path, response) => {
        if (held.unshift(() => response.end(path)) < concurrency) return;
        for (const release of held.splice(0)) release();
      };
      const open = { now: 0, most: 0 };
      const call = async (x: number) => {
        open.most = Math.max(open.most, ++open.now);
        const body = await get(x);
        open.now--;
        return [Number(body), open.most];
      };
      const results = await sc.parallelize(upTo(48), 1).mapAsync(call, options).collect();
      expect(results.map(([x]) => x)).to.eql(upTo(48));
      expect(results.at(-1)[1]).to.equal(concurrency);
    });
  }

  it("a rejection fails the task, with the error as the cause, and stops further calls", async () => {
    answer = (path, response) => response.writeHead(path === "5" ? 503 : 200).end();
    const error = await failure(sc.range(0, 1000, 1, 1).mapAsync(get, { concurrency: 2 }).count());
    expect(error.message).to.match(/Error: refused[^]*partition 0 of mapAsync at async-functions/);
    expect(error.cause.status).to.equal(503);
    expect(paths.length).to.be.below(30);
  });

  it("mapAsync feeds other operators and shuffles", async () => {
    const sums = sc
      .range(0, 20, 1, 3)
      .mapAsync(get)
      .mapPartitions((bodies) => [...bodies].map(Number))
      .keyBy((x) => x % 2)
      .reduceByKey((a, b) => a + b);
    expect(await sums.sortByKey().collect()).to.eql([
      [0, 90],
      [1, 100],
    ]);
  });

  it("the task's signal ends the calls that take no longer needs", async () => {
    const closed = [];
    answer = (path, response) => {
      closed.push(once(response, "close"));
      if (path === "0") response.end("first");
    };
    const call = async (x) => (await fetch(api + x, { signal: TaskContext.get().signal })).text();
    expect(await sc.range(0, 100, 1, 1).mapAsync(call).take(1)).to.eql(["first"]);
    await Promise.all(closed);
    expect(await sc.range(0, 3).count()).to.equal(3);
  });

  it("foreach awaits each call before the next, and fails on a rejection", async () => {
    await sc.range(0, 10, 1, 1).foreach(get);
    expect(paths).to.eql(upTo(10).map(String));
    answer = (_path, response) => response.writeHead(500).end();
    expect((await failure(sc.range(0, 10, 1, 1).foreach(get))).cause.status).to.equal(500);
    expect(paths).to.have.length(11);
  });

  it("foreachPartition and mapPartitions await their functions", async () => {
    const numbers = sc.range(0, 4, 1, 2);
    await numbers.foreachPartition(async (records) => void (await get([...records])));
    expect(paths).to.have.members(["0,1", "2,3"]);
    const promised = numbers.mapPartitions(async (records) => [await get([...records])]);
    expect(await promised.collect()).to.eql(["0,1", "2,3"]);
    answer = (_path, response) => response.writeHead(500).end();
    expect((await failure(promised.collect())).cause.status).to.equal(500);
    const sent = numbers.foreachPartition(async (records) => void (await get([...records])));
    expect((await failure(sent)).cause.status).to.equal(500);
  });

  it("batch makes one call for each group of records", async () => {
    const bodies = await sc.range(0, 10, 1, 2).batch(3).mapAsync(get).collect();
    expect(bodies).to.eql(["0,1,2", "3,4", "5,6,7", "8,9"]);
  });

  it("perExecutor opens once in each executor, and closes before stop resolves", async () => {
    const session = perExecutor(
      () => get(`open-${process.pid}`),
      async (opened) => void (await get(opened.replace("open", "close"))),
    );
    const opened = await withContext({}, async (own) => {
      const sessions = own.range(0, 12, 1, 6).mapAsync(() => session());
      return new Set([...(await sessions.collect()), ...(await sessions.collect())]);
    });
    const closed = [...opened].map((path) => path.replace("open", "close"));
    expect(paths).to.have.members([...opened, ...closed]);
    expect(opened).not.to.include(`open-${process.pid}`);
  });

  it("a promise from any other function is an error that names mapAsync", async () => {
    const later = async (x) => x;
    const numbers = sc.parallelize([1, 2, 3, 4], 2);
    const pairs = numbers.keyBy(() => 0);
    const uses = {
      map: () => numbers.map(later).count(),
      filter: () => numbers.filter(later).count(),
      flatMap: () => numbers.flatMap(later).count(),
      keyBy: () => numbers.keyBy(later).count(),
      groupBy: () => numbers.groupBy(later).count(),
      sortBy: () => numbers.sortBy(later).count(),
      mapValues: () => pairs.mapValues(later).count(),
      flatMapValues: () => pairs.flatMapValues(later).count(),
      reduceByKey: () => pairs.reduceByKey(later).count(),
      aggregateByKey: () => pairs.aggregateByKey(0, later, later).count(),
      combineByKey: () => pairs.combineByKey(later, later, later).count(),
      reduce: () => numbers.reduce(later),
      fold: () => numbers.fold(0, later),
      aggregate: () => numbers.aggregate(0, later, later),
      top: () => numbers.top(1, async (a, b) => a - b),
      max: () => numbers.max(async (a, b) => a - b),
    };
    for (const [name, use] of Object.entries(uses)) {
      expect(await use().catch((error) => error.message), name)
        .to.be.a("string")
        .and.include("mapAsync");
    }
  });

  describe("the enrich job", () => {
    const job = fileURLToPath(new URL("../../jobs/enrich.ts", import.meta.url));
    const orders = ["ann", "b/b", "gone"].map((customerId, id) => ({ id, customerId }));
    const files = { "orders.jsonl": orders.map((order) => JSON.stringify(order)).join("\n") };
    const run = () => vonk(["submit", job, "orders.jsonl", api], { files });

    it("retries what may pass, and keeps orders without a customer", async () => {
      answer = (path, response) => {
        const tries = paths.filter((it) => it === path).length;
        const status = path === "gone" ? 404 : [429, 503, 200][tries - 1];
        response.writeHead(status).end(JSON.stringify({ path }));
      };
      const { stdout, stderr } = await run();
      expect(stderr).to.equal("");
      const customers = stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).customer);
      expect(customers).to.eql([{ path: "ann" }, { path: "b%2Fb" }, null]);
      expect(paths).to.have.length(7);
    });

    it("does not retry what cannot pass", async () => {
      answer = (path, response) => response.writeHead(path === "ann" ? 401 : 200).end("{}");
      const { status, stderr } = await run();
      expect(status).to.equal(1);
      expect(stderr).to.include("Customer ann: the API answered 401");
      expect(paths.filter((path) => path === "ann")).to.have.length(1);
    });
  });
});
