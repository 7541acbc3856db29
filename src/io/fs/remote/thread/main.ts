// The transfer thread: carries out the operations of requests.ts, many at a time.
import { setTimeout as sleep } from "node:timers/promises";
import { workerData } from "node:worker_threads";
import { resolveSettings } from "../../s3/access.ts";
import { S3Resource } from "../../s3/resource.ts";
import type { Answer, Operations, Order, ThreadData } from "../requests.ts";
import type { RequestFailure } from "./exchange.ts";
import { fetchRange } from "./ranges.ts";
import { WebResource } from "./web-resource.ts";

type Implementations = {
  [Name in keyof Operations]: (
    signal: AbortSignal,
    ...args: Parameters<Operations[Name]>
  ) => Promise<ReturnType<Operations[Name]>>;
};

const OPERATIONS: Implementations = {
  send: (signal, to, request) => new S3Resource(to).send(request, signal),
  async keepRenewing(signal, to, body, everyMs) {
    for (;;) {
      await sleep(everyMs, undefined, { signal });
      await new S3Resource(to).renew(body).catch(() => {});
    }
  },
  fetchRange(signal, from, version, position, target, arrived) {
    const resource = "url" in from ? new WebResource(from.url) : new S3Resource(from);
    return fetchRange(resource, version, position, target, signal, (count) => {
      if (arrived === undefined) return;
      Atomics.store(arrived, 0, count);
      wakeCaller();
    });
  },
  probe: (signal, url) => new WebResource(url).probe(signal),
  download: (signal, url, path) => new WebResource(url).download(path, signal),
  resolve: (_, settings) => resolveSettings(settings),
};

const { port, counter } = workerData as ThreadData;
const running = new Map<number, AbortController>();

function wakeCaller(): void {
  Atomics.add(counter, 0, 1);
  Atomics.notify(counter, 0);
}

function answer(reply: Answer): void {
  if (!running.delete(reply.id)) return;
  port.postMessage(reply);
  wakeCaller();
}

function fail(id: number, error: unknown): void {
  const { message, status, code } = error as RequestFailure;
  answer({ id, failure: { message: `${message}`.trim().replace(/\.?$/, "."), status, code } });
}

port.on("message", async (order: Order) => {
  const { id } = order;
  if (order.operation === "cancel") return running.get(id)?.abort();
  const controller = new AbortController();
  running.set(id, controller);
  const operation = OPERATIONS[order.operation] as (...args: unknown[]) => Promise<unknown>;
  try {
    answer({ id, value: await operation(controller.signal, ...order.args) });
  } catch (error) {
    fail(id, error);
  }
});

// The caller is blocked, and would never hear that this thread had ended.
process.on("uncaughtException", (error) => {
  for (const [id, controller] of running) {
    controller.abort();
    fail(id, error);
  }
});
wakeCaller();
