import { expect } from "chai";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startVonk, tempFolder, vonk, writeFiles } from "../../support/command.ts";
import { CountingServer } from "../../support/counting-server.ts";

const RUNS = Number(process.env.VONK_TEST_RUNS ?? 0);

describe("the journal of mapAsync", () => {
  const server = new CountingServer();
  let cwd: string;
  beforeEach(() => void (cwd = tempFolder()));

  /** `get` gives its record with the server's answer, which differs for each call. */
  const jobOf = (body: string, imports: string) => `${imports}
    import * as fs from "node:fs";
    import { AccumulatorV2, CollectionAccumulator, defineJob, perExecutor, TaskContext } from "vonk";
    async function get(record) {
      const headers = { authorization: process.env.API_TOKEN ?? "" };
      const response = await fetch("${server.url}" + record, { headers });
      const text = await response.text();
      if (!response.ok) throw new Error("refused " + record);
      return record + ":" + text;
    }
    export default defineJob(async (sc) => {
      console.log(JSON.stringify(await (async () => { ${body} })()));
    });`;
  const command = ["submit", "--resume", "kept", "--master", "local[2]", "job.ts"];
  const start = (body: string, env = {}, imports = "") =>
    startVonk(command, { cwd, env, files: { "job.ts": jobOf(body, imports) } });
  /** The job's answer, and the records that it called the server for. */
  async function run(body: string, env = {}, imports = "") {
    const before = server.calls.length;
    const { status, stdout, stderr } = await start(body, env, imports).result;
    expect(status, stderr).to.equal(0);
    return { answer: JSON.parse(stdout), called: server.paths.slice(before).sort(), stderr };
  }
  const recordsOf = (answer: string[]) => answer.map((it) => Number(it.split(":")[0]));
  const upTo = (count: number) => Array.from({ length: count }, (_, i) => i);
  const segments = () =>
    readdirSync(join(cwd, "kept"), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".results"))
      .map((name) => join(cwd, "kept", name));

  it("repeats only the calls in flight after kills at seeded moments", async () => {
    const body = "return sc.range(0, 200, 1, 4).mapAsync(get, { concurrency: 3 }).collect();";
    const signals = ["SIGKILL", "SIGINT", ...Array(Math.min(RUNS, 10)).fill("SIGKILL")];
    for (const [seed, signal] of signals.entries()) {
      const moment = server.calls.length + 7 + ((seed * 7919) % 9);
      const running = start(body);
      // The later calls hang, so the job cannot end before the signal, however slow the machine is.
      server.answer = (_, response) => {
        if (server.calls.length === moment) running.child.kill(signal);
        if (server.calls.length <= moment) response.end("ok");
      };
      expect((await running.result).status).not.to.equal(0);
    }
    server.answer = (_, response) => response.end("ok");
    expect(recordsOf((await run(body)).answer)).to.eql(upTo(200));
    expect(server.calls.length).to.be.at.most(200 + 6 * signals.length);
  });

  it("has the results that came before a slow first one, when the event loop is blocked", async () => {
    const body = `return sc.range(0, 10, 1, 1).mapAsync(async (n) => {
      const result = await get(n);
      if (result.endsWith("block")) for (console.log("blocked"); ; );
      return result;
    }, { concurrency: 2 }).collect();`;
    let first;
    server.answer = (path, response) => {
      if (path === "0") first = response;
      else if (path === "9") first.end("block");
      else response.end("ok");
    };
    const running = start(body);
    await running.printed("blocked");
    running.child.kill("SIGKILL");
    await running.result;
    server.reset();
    expect((await run(body)).called).to.eql(["0", "9"]);
  });

  it("gives equal records their own results, through other partitions, input, steps and secrets", async () => {
    const job = (records: string, rest: string) =>
      `return sc.parallelize([..."${records}"], ${rest}.collect();`;
    const first = await run(job("aabaab", "2).mapAsync(get)"), { API_TOKEN: "first-secret-1" });
    expect(new Set(first.answer).size).to.equal(6);

    const edited = await run(job("aabaab", "2).mapAsync(get, { retries: 2 }).map(String)"), {
      API_TOKEN: "second-secret-2",
    });
    expect([edited.answer, edited.called]).to.eql([first.answer, []]);

    const more = await run(job("cbaaaaab", "5).mapAsync(get)"), { API_TOKEN: "third-secret-3" });
    expect(more.called).to.eql(["a", "c"]);
    expect(new Set(more.answer).size).to.equal(8);
    expect(more.answer).to.include.members(first.answer);
  });

  it("calls again in another time zone only where the function uses local time", async () => {
    const body = `const one = sc.parallelize([0], 1);
      await one.mapAsync(get).count();
      return one.mapAsync((n) => get("hour" + new Date(n).getHours())).collect();`;
    await run(body, { TZ: "UTC" });
    expect((await run(body, { TZ: "Asia/Tokyo" })).called).to.eql(["hour9"]);
  });

  it("does not give a new file's record the result that a reused task has", async () => {
    const body = `return sc.textFile("in").mapAsync(get).collect();`;
    writeFiles(cwd, { "in/2.txt": "a\nb\n" });
    const first = await run(body);
    writeFiles(cwd, { "in/1.txt": "a\n" });
    expect((await run(body)).answer).to.eql(["a:3", ...first.answer]);
  });

  it("keeps what a trial, a failure and a retried task paid for, and tries failed records again", async () => {
    const results = (options: string) => `sc.range(0, 60, 1, 2).mapAsync(get, { ${options} })`;
    await run(`return ${results("concurrency: 2")}.take(10);`);
    server.answer = (path, response) => response.writeHead(path === "40" ? 500 : 200).end();
    const failed = await start(`return ${results("retries: 1")}.count();`).result;
    expect(failed.stderr).to.include("refused 40");
    const crashOnce = `(it) => it.startsWith("59") && !TaskContext.get().attemptNumber() ? process.exit(1) : it`;
    const skipping = `return ${results('onError: { saveTo: "failed" }')}.map(${crashOnce}).count();`;
    expect((await run(skipping)).answer).to.equal(59);
    server.answer = (_, response) => response.end();
    expect(await run(skipping)).to.deep.include({ answer: 60, called: ["40"] });
    // A task that is killed when another fails may have calls in flight, but none in partition 1.
    const calledOnce = upTo(60).filter((n) => n < 10 || (n >= 30 && n < 40));
    for (const n of calledOnce) expect(server.timesOf(String(n)), `${n}`).to.have.length(1);
  });

  it("makes the few calls that are missing among many results side by side", async () => {
    const body = `return sc.range(0, 1000, 1, 1)
      .mapAsync((n) => (n % 300 ? n : get(n)), { concurrency: 8, onError: "skip" }).count();`;
    server.answer = (_, response) => response.writeHead(500).end();
    expect((await run(body)).answer).to.equal(996);
    const held = [];
    server.answer = (_, response) => held.push(response) === 4 && held.map((it) => it.end());
    expect((await run(body)).answer).to.equal(1000);
  });

  it("restores classes and accumulators, whatever changes the records and results", async () => {
    const body = (before: string, partitions: number) => `${before}
      class Answer { #text; constructor(text) { this.#text = text; } get text() { return this.#text; } }
      class Seen extends CollectionAccumulator {
        addBoth(id) { this.add(id); this.add(-id); }
        copy() { const copy = new Seen(); copy.merge(this); return copy; }
      }
      const [calls, seen] = [sc.longAccumulator(), new Seen()];
      sc.register(seen);
      const texts = await sc.parallelize([{ id: 1 }, { id: 2 }, { id: 3 }], ${partitions})
        .mapAsync(async (row) => {
          calls.add(2);
          row.answer = new Answer(await get(row.id));
          seen.addBoth(row.id);
          return row;
        })
        .cache()
        .map((row) => (calls.add(10), row.id += 100, [row.id, row.answer.text, row.answer instanceof Answer]))
        .collect();
      return [texts, calls.value, seen.value.sort()];`;
    const first = await run(body("", 1));
    expect(first.answer.slice(1)).to.eql([36, [-1, -2, -3, 1, 2, 3]]);
    const other = "class Other {} sc.longAccumulator(); sc.broadcast(new Other());";
    expect(await run(body(other, 2))).to.deep.include({ answer: first.answer, called: [] });
  });

  it("calls again for a damaged entry, and once a file that the function read has changed", async () => {
    const body = (partitions: number) => `return sc.range(0, 4, 1, ${partitions})
      .filter(() => fs.readFileSync("other.txt"))
      .mapAsync(async (n) => fs.readFileSync("prompt.txt") + (await get(n)), { concurrency: 1 })
      .collect();`;
    writeFiles(cwd, { "prompt.txt": "old ", "other.txt": "1" });
    await run(body(1));
    const [segment] = segments();
    expect(statSync(segment).mode & 0o077).to.equal(0);
    const damaged = readFileSync(segment, "latin1").replace("old 1:", "bad 1:").slice(0, -1);
    writeFileSync(segment, damaged, "latin1");
    writeFiles(cwd, { "other.txt": "2" });
    expect((await run(body(2))).called).to.eql(["1", "3"]);
    writeFiles(cwd, { "prompt.txt": "new " });
    const { answer } = await run(body(2));
    expect(answer.map((it) => it.split(":")[0])).to.eql(upTo(4).map((n) => `new ${n}`));
  });

  it("calls again only for the records that name a file that has changed", async () => {
    const body = `const texts = perExecutor(() => new Map());
      const textOf = (path) => texts().get(path) ?? texts().set(path, fs.readFileSync(path, "utf8")).get(path);
      return sc.parallelize(["a.txt", "b.txt", "c.txt", "a.txt", "b.txt", "c.txt"], 3)
        .mapAsync((path) => get(textOf(path)))
        .filter(() => fs.readFileSync("other.txt"))
        .collect();`;
    writeFiles(cwd, { "a.txt": "a", "b.txt": "b", "c.txt": "c", "other.txt": "1" });
    await run(body);
    writeFiles(cwd, { "a.txt": "new", "other.txt": "2" });
    expect((await run(body)).called).to.eql(["new", "new"]);
  });

  it("restores accumulators of any class that are inside a broadcast", async () => {
    const body = (partitions: number) => `
      class Highest extends AccumulatorV2 {
        most = 0;
        get value() { return this.most; }
        isZero() { return this.most === 0; }
        copy() { return Object.assign(new Highest(), { most: this.most }); }
        reset() { this.most = 0; }
        add(n) { this.most = Math.max(this.most, n); }
        merge(other) { this.add(other.most); }
      }
      const [highest, calls] = [new Highest(), sc.longAccumulator()];
      sc.register(highest);
      const counts = sc.broadcast({ highest, calls });
      await sc.range(0, 4, 1, ${partitions})
        .mapAsync((n) => (counts.value.highest.add(10 * n), counts.value.calls.add(1), get(n))).count();
      return [highest.value, calls.value];`;
    expect((await run(body(1))).answer).to.eql([30, 4]);
    expect(await run(body(2))).to.deep.include({ answer: [30, 4], called: [] });
  });

  it("keeps the results of calls that change the files that they have looked at", async () => {
    const body = (
      partitions: number,
    ) => `return sc.parallelize(["a.out", "b.out", "c.out"], ${partitions})
      .mapAsync(async (name) => {
        if (!fs.existsSync("out")) fs.mkdirSync("out");
        if (fs.existsSync("out/" + name)) return "there already";
        const result = await get(fs.readFileSync("prompt.txt") + name);
        fs.writeFileSync("out/" + name, result);
        return result;
      }).collect();`;
    writeFiles(cwd, { "prompt.txt": "old " });
    const { answer } = await run(body(1));
    expect((await run(body(2))).answer).to.eql(answer);
    writeFiles(cwd, { "prompt.txt": "new " });
    expect((await run(body(2))).answer).to.eql(Array(3).fill("there already"));
  });

  it("calls again for a file that a thread or another step has read for the function", async () => {
    const body = (partitions: number) => `const inThread = (code) => new Promise((resolve) =>
        new (process.getBuiltinModule("node:worker_threads").Worker)(code, { eval: true }).once("message", resolve));
      const unseen = (call) => inThread("const fs = require('fs'); require('worker_threads').parentPort.postMessage(String(" + call + "))");
      const [table, cache, memo] = ["table.db", "cache.db", perExecutor(() => ({}))];
      const prompt = () => (memo().text ??= fs.readFileSync("prompt.txt", "utf8"));
      const numbers = sc.range(0, 2, 1, ${partitions});
      return [
        await numbers.filter(prompt).mapAsync(() => get(prompt())).count(),
        await numbers.mapAsync(async () => {
          await unseen("fs.appendFileSync('" + cache + "', 'x')");
          return get(await unseen("fs.readFileSync('" + table + "')"));
        }, { concurrency: 1 }).count(),
      ];`;
    writeFiles(cwd, { "prompt.txt": "p1", "table.db": "t1", "cache.db": "x" });
    await run(body(1));
    expect((await run(body(2))).called).to.eql([]);
    writeFiles(cwd, { "prompt.txt": "p2", "table.db": "t2" });
    expect((await run(body(2))).called).to.eql(["p2", "p2", "t2", "t2"]);
  });

  it("calls again once a package is patched or set up otherwise, but not for a secret or the driver's own use", async () => {
    writeFiles(cwd, {
      "node_modules/client/package.json": '{ "name": "client", "version": "1.0.0" }',
      "node_modules/client/index.js": `
        let language;
        exports.defaults = {};
        exports.setLanguage = (it) => void (language = it);
        exports.path = (n) => exports.defaults.base + language + n;`,
    });
    const job = (base: string, language: string, secret: string) => {
      const body = `client.defaults.base = "${base}";
        client.setLanguage("${language}");
        const shown = client.path("${secret}".length);
        const config = sc.broadcast({ apiKey: "${secret}" });
        return sc.range(0, 1, 1, 1)
          .mapAsync((n) => config.value && process.env.DATABASE_URL && get(client.path(n))).collect();`;
      return run(
        body,
        { DATABASE_URL: `postgres://me:db-${secret}@db/main` },
        'import client from "client";',
      );
    };
    await job("a", "en", "first-key");
    expect((await job("a", "en", "second-key")).called).to.eql([]);
    expect((await job("b", "en", "second-key")).called).to.eql(["ben0"]);
    expect((await job("b", "fr", "second-key")).called).to.eql(["bfr0"]);
    appendFileSync(join(cwd, "node_modules/client/index.js"), 'exports.path = () => "patched";');
    expect((await job("b", "fr", "second-key")).called).to.eql(["patched"]);
  });

  it("warns of a result that it cannot store, and runs the job all the same", async () => {
    const { answer, stderr } = await run(
      `return sc.range(0, 2).mapAsync(async (n) => new Response("", { status: 200 + n })).map((it) => it.status).collect();`,
    );
    expect(answer).to.eql([200, 201]);
    expect(stderr).to.match(/Some calls will be made again by the next run.*Response/);
  });

  it("gives the right answer or a clean error when each of its file operations fails in turn", async () => {
    const preload = fileURLToPath(new URL("./failing-journal.cjs", import.meta.url));
    writeFiles(cwd, { "sweep.ts": SWEEP });
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` };
    const { status, stdout, stderr } = await vonk(["submit", "sweep.ts"], { cwd, env });
    expect(status, stderr).to.equal(0);
    const outcomes: string[] = JSON.parse(stdout);
    for (const outcome of outcomes) expect(outcome).to.match(/^right$|Cannot use the journal.*EIO/);
    expect(outcomes.filter((it) => it !== "right").length).to.be.above(6);
  });
});

/** Each round has a journal with two of three results, meets one fault, and then runs again. */
const SWEEP = `
import * as fs from "node:fs";
import { SparkConf, SparkContext } from "vonk";

const sc = new SparkContext(new SparkConf().setAll({
  "spark.master": "local[1]", "spark.vonk.resumeDir": "kept", "spark.log.level": "off",
}));
const outcomes = [];
for (let round = 1, metFault = true; metFault; round++) {
  const f = async (n) => [n * round, Math.random()];
  const results = (count) => sc.range(0, count, 1, 1).mapAsync(f).collect();
  const known = await results(2);
  const check = (found) =>
    String(found.slice(0, 2)) === String(known) && found[2][0] === 2 * round ? "right" : "wrong";
  fs.writeFileSync("countdown", String(round));
  outcomes.push(await results(3).then(check, (error) => error.message));
  metFault = fs.readFileSync("countdown", "utf8") === "0";
  fs.writeFileSync("countdown", "0");
  outcomes.push(check(await results(4)));
}
await sc.stop();
console.log(JSON.stringify(outcomes));
`;
