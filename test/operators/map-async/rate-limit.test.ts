import { expect } from "chai";
import { setImmediate as nextTurn } from "node:timers/promises";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import TinyQueue from "tinyqueue";
import { TaskChannels } from "../../../src/backend/task-channels.ts";
import { RateGate } from "../../../src/operators/map-async/rate-gate.ts";
import { DriverChannel } from "../../../src/task/driver-channel.ts";
import { mostInWindow } from "../../support/counting-server.ts";

/** Simulated time, shared by processes that can each be stalled. */
class World {
  time = 0;
  private order = 0;
  private readonly events = new TinyQueue<any>([], (a, b) => a.at - b.at || a.order - b.order);

  process() {
    const process = {
      stalledUntil: 0,
      now: () => this.time,
      after: (delay: number, run: () => void) => {
        const event = { at: this.time + delay, order: this.order++, run, process };
        this.events.push(event);
        return () => void (event.run = () => {});
      },
      sleep: (delay: number) => new Promise<void>((wake) => process.after(delay, wake)),
    };
    return process;
  }

  async runUntil(end: number) {
    for (await nextTurn(); this.events.peek()?.at <= end; await nextTurn()) {
      this.time = this.events.peek().at;
      while (this.events.peek()?.at === this.time) {
        const event = this.events.pop();
        const { stalledUntil } = event.process;
        if (stalledUntil > this.time) this.events.push(Object.assign(event, { at: stalledUntil }));
        else event.run();
      }
    }
  }
}

const DEFAULTS = {
  count: 5,
  window: 1000,
  executors: 1,
  concurrency: 16,
  /** Of a call, and of a message between an executor and the driver. */
  latency: 2,
  hop: 1,
  callsPerTask: Infinity,
  windows: 12,
  /** With a seed, processes stall at random, and tasks die. */
  seed: undefined as number | undefined,
};

let limits = 0;

/** The times at which the server is called. A request leaves a turn after its call begins. */
async function simulate(options: Partial<typeof DEFAULTS>) {
  const { count, window, executors, concurrency, latency, hop, callsPerTask, windows, seed } = {
    ...DEFAULTS,
    ...options,
  };
  const world = new World();
  const driver = world.process();
  const channels = new TaskChannels("", driver);
  const limit = { id: `simulated ${limits++}`, count, window };
  const generator = xoroshiro128plus(seed ?? 0);
  const upTo = (most: number) => uniformInt(generator, 0, most);
  const arrivals: number[] = [];
  let tasks = 0;

  async function stallAtRandom(process: typeof driver) {
    while (seed !== undefined) {
      await process.sleep(upTo(window));
      process.stalledUntil = world.time + upTo(1.5 * window);
    }
  }

  async function runTask(executor: typeof driver) {
    const taskId = tasks++;
    let isDead = false;
    const channel = new DriverChannel((message) => {
      if (isDead) return;
      driver.after(hop, () =>
        channels.receive(taskId, message, (reply) =>
          executor.after(hop, () => channel.receive(reply)),
        ),
      );
    });
    const gate = new RateGate(limit, channel, executor);
    let left = callsPerTask;
    const work = async () => {
      while (left-- > 0) {
        await gate.permit();
        const { sent, ended } = gate.begin();
        sent();
        await executor.sleep(1);
        if (isDead) return;
        arrivals.push(world.time);
        if (seed !== undefined && upTo(10 * count) === 0) throw new Error("killed");
        await executor.sleep(latency - 1);
        ended();
      }
    };
    await Promise.all(Array.from({ length: concurrency }, work)).catch(() => (isDead = true));
    gate.stop(new Error("ended"));
    gate.close();
    channel.close();
    driver.after(hop, () => channels.taskEnded(taskId));
  }

  void stallAtRandom(driver);
  for (const executor of Array.from({ length: executors }, () => world.process())) {
    void stallAtRandom(executor);
    void (async () => {
      for (;;) await runTask(executor);
    })();
  }
  await world.runUntil(windows * window);
  return {
    arrivals,
    peak: mostInWindow(arrivals, window),
    share: arrivals.length / (count * windows),
  };
}

describe("a rate limit, in simulated time", () => {
  const cases: Record<string, Partial<typeof DEFAULTS>> = {
    "1/s": { count: 1, executors: 3 },
    "5/s with one task": {},
    "5/s with many executors": { executors: 40 },
    "5/s with tasks of one record": { executors: 4, callsPerTask: 1 },
    "5/s with calls of two seconds": { latency: 2000, windows: 30 },
    "50/s with calls of 100 ms": { count: 50, latency: 100 },
    "50/s across a network": { count: 50, executors: 8, latency: 300, hop: 5 },
    "5000/s with one task": { count: 5000, windows: 4 },
    "5000/s with one task across a network": { count: 5000, hop: 5, windows: 4 },
    "5000/s with many short tasks": { count: 5000, executors: 8, callsPerTask: 200, windows: 4 },
    "60/min": { count: 60, window: 60_000, executors: 2, latency: 500, windows: 5 },
  };
  for (const [name, options] of Object.entries(cases)) {
    it(`is kept, and 90% of it is used, at ${name}`, async () => {
      const { peak, share } = await simulate(options);
      expect(peak).to.be.at.most(options.count ?? DEFAULTS.count);
      expect(share).to.be.at.least(0.9);
    });
  }

  it("is kept while the driver and the executors stall, and tasks die", async () => {
    for (let seed = 0; seed < Number(process.env.VONK_TEST_RUNS ?? 12); seed++) {
      const [count, latency] = [[3, 20, 200][seed % 3], [2, 400][seed % 2]];
      const options = { count, latency, executors: 3, callsPerTask: 50, windows: 20, seed };
      const { peak, arrivals } = await simulate(options);
      expect(peak, `seed ${seed}`).to.be.at.most(count);
      expect(arrivals.length, `seed ${seed}`).to.be.above(count);
    }
  });
});
