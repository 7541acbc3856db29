// Adds what an HTTP API knows about each order's customer, with retries and a rate limit:
//   vonk submit jobs/enrich.ts orders.jsonl https://api.example.com/customers/
// With --resume DIR, a second run repeats no call that has succeeded.
import { defineJob, TaskContext } from "vonk";

interface Order {
  id: number;
  customerId: string;
}

export default defineJob((sc, [file, api]) => {
  if (api === undefined) throw new Error("Usage: vonk submit enrich.ts ORDERS.jsonl API_URL");

  async function fetchCustomer(id: string): Promise<unknown> {
    const { signal } = TaskContext.get();
    const response = await fetch(api + encodeURIComponent(id), { signal });
    if (response.ok) return response.json();
    await response.body?.cancel();
    if (response.status === 404) return null;
    const error = new Error(`Customer ${id}: the API answered ${response.status}`);
    // The response carries any Retry-After.
    const retryable = response.status === 429 || response.status >= 500;
    throw Object.assign(error, { response, retryable });
  }

  const enrich = async (order: Order) => ({
    ...order,
    customer: await fetchCustomer(order.customerId),
  });
  return sc.jsonLines<Order>(file).mapAsync(enrich, {
    rateLimit: "100/s",
    retries: 4,
    timeout: "30s",
  });
});
