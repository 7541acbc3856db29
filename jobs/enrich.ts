// Adds what an HTTP API knows about each order's customer, with retries and a rate limit:
//   npm install p-retry p-throttle
//   vonk submit jobs/enrich.ts orders.jsonl https://api.example.com/customers/
import retry, { AbortError } from "p-retry";
import throttle from "p-throttle";
import { defineJob, perExecutor, TaskContext } from "vonk";

interface Order {
  id: number;
  customerId: string;
}

const REQUESTS_PER_SECOND = 100;

export default defineJob((sc, [file, api]) => {
  if (api === undefined) throw new Error("Usage: vonk submit enrich.ts ORDERS.jsonl API_URL");

  // Each executor has a limiter of its own, so each gets a share of the rate.
  const limit = Math.max(1, Math.floor(REQUESTS_PER_SECOND / sc.defaultParallelism));
  const limitedFetch = perExecutor(() => throttle({ limit, interval: 1000 })(fetch));

  async function fetchCustomer(id: string): Promise<unknown> {
    const { signal } = TaskContext.get();
    const response = await limitedFetch()(api + encodeURIComponent(id), { signal });
    if (response.ok) return response.json();
    await response.body?.cancel();
    if (response.status === 404) return null;
    const problem = `Customer ${id}: the API answered ${response.status}`;
    const mayPass = response.status === 429 || response.status >= 500;
    throw mayPass ? new Error(problem) : new AbortError(problem);
  }

  return sc.jsonLines<Order>(file).mapAsync(
    async (order) => ({
      ...order,
      customer: await retry(() => fetchCustomer(order.customerId), { retries: 4, minTimeout: 100 }),
    }),
    { concurrency: 8 },
  );
});
