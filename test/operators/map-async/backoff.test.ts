import { expect } from "chai";
import { backoff, retryAfter } from "../../../src/operators/map-async/backoff.ts";

describe("the wait before a retry", () => {
  const now = Date.UTC(2026, 2, 1, 8, 0, 0);
  const headers = { "retry-after": "7" };
  const errors = {
    "a Response": new Response("", { status: 429, headers }),
    "ky's error": { response: new Response("", { status: 429, headers }) },
    "axios's and got's errors": { response: { headers } },
    "the OpenAI and Anthropic clients' errors": { headers: new Headers(headers) },
    "their milliseconds": { headers: { "retry-after": "1", "retry-after-ms": "7000" } },
    "the AWS SDK's error": { $response: { headers: { "Retry-After": "7" } } },
    "a field": { retryAfter: 7 },
    "a Date": { retryAfter: new Date(now + 7000) },
    "an HTTP date": { headers: { "retry-after": "Sun, 01 Mar 2026 08:00:07 GMT" } },
    "an HTTP date with no zone": { headers: { "retry-after": "Sun Mar  1 08:00:07 2026" } },
    "a cause": new Error("refused", { cause: { response: { headers } } }),
  };
  for (const [name, error] of Object.entries(errors)) {
    it(`is read from ${name}`, () => expect(retryAfter(error, now)).to.equal(7000));
  }

  it("is not read from what asks for none", () => {
    const cycle = new Error("again");
    cycle.cause = cycle;
    for (const error of [null, "text", 7, cycle, { headers: { "retry-after": "soon" } }])
      expect(retryAfter(error)).to.equal(undefined);
  });

  it("doubles up to half a minute, with jitter", () => {
    const waits = (random) => [1, 2, 3, 2000].map((attempts) => backoff({}, attempts, random));
    expect(waits(0)).to.eql([100, 200, 400, 15_000]);
    expect(waits(1)).to.eql([200, 400, 800, 30_000]);
  });

  it("is never less than the server asks for", () => {
    expect(backoff({ retryAfter: 120 }, 1, 0)).to.equal(120_000);
    expect(backoff({ retryAfter: 0 }, 3, 0)).to.equal(400);
  });
});
