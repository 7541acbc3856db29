import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export interface Arrival {
  /** Without its first slash. */
  readonly path: string;
  readonly time: number;
}

/** An API on loopback that notes every call. By default it answers with the call's number. */
export class CountingServer {
  url = "";
  calls: Arrival[] = [];
  answer!: (path: string, response: ServerResponse) => unknown;
  private readonly server = createServer((request, response) => {
    this.calls.push({ path: request.url!.slice(1), time: performance.now() });
    this.answer(request.url!.slice(1), response);
  });

  /** Runs for the tests of the enclosing `describe`, and starts afresh for each. */
  constructor() {
    before(async () => {
      await once(this.server.listen(0, "127.0.0.1"), "listening");
      this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/`;
    });
    beforeEach(() => this.reset());
    after(() => {
      this.server.closeAllConnections();
      this.server.close();
    });
  }

  reset(): void {
    this.calls = [];
    this.answer = (_, response) => response.end(String(this.calls.length));
  }

  timesOf(path: string): number[] {
    return this.calls.filter((call) => call.path === path).map((call) => call.time);
  }

  get paths(): string[] {
    return this.calls.map((call) => call.path);
  }

  /** The most calls that arrived in any one second. */
  get peakPerSecond(): number {
    return mostInWindow(
      this.calls.map((call) => call.time),
      1000,
    );
  }
}

export function mostInWindow(times: readonly number[], window: number): number {
  const sorted = times.toSorted((a, b) => a - b);
  let [most, first] = [0, 0];
  for (const [last, time] of sorted.entries()) {
    while (time - sorted[first] > window) first++;
    most = Math.max(most, last - first + 1);
  }
  return most;
}
