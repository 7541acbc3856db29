/** What the command needs of an RDD to print it, beyond the public actions. */
import type { Results } from "../backend/backend.ts";
import type { Comparator } from "../records/order.ts";
import { Action } from "./engine/action.ts";
import { Call } from "./engine/call.ts";
import { streamBlocks, take, takeExtremes } from "./operators/fetching.ts";
import type { RDD } from "./rdd.ts";

/** No line of the user's asks for the printing, so it is placed where the RDD was made. */
function printCall({ engine, lineage }: RDD<unknown>): Call {
  const { name, site } = lineage.call;
  const { id } = engine.call("print");
  return new Call(engine, id, "print", site.slice(`${name} at `.length));
}

/** In order, and no faster than they are taken. */
export function recordBlocks<T>(rdd: RDD<T>): AsyncIterable<T[]> {
  return streamBlocks(printCall(rdd), rdd.lineage);
}

export function firstRecords<T>(rdd: RDD<T>, count: number): Promise<T[]> {
  return Action.run(
    () => printCall(rdd),
    (action) => take(action, rdd.lineage, count),
  );
}

export function largestRecords<T>(rdd: RDD<T>, count: number, order: Comparator<T>): Promise<T[]> {
  return Action.run(
    () => printCall(rdd),
    (action) => takeExtremes(action, rdd.lineage, count, true, order),
  );
}

/** The first `limit` records, and how many there are. The others stay in the executors. */
export function preview<T>(rdd: RDD<T>, limit: number): Promise<{ records: T[]; total: number }> {
  return Action.run(
    () => printCall(rdd),
    async (action) => {
      const job = action.prepare(rdd.lineage);
      const partitions: Results[] = [];
      for await (const results of job.run({ limit: { records: limit, countsRest: true } })) {
        partitions[results.index] = results;
      }
      const records: T[] = [];
      for (const block of partitions.flatMap(({ blocks }) => blocks)) {
        if (records.length < limit) job.decode([block], records);
      }
      const total = partitions.reduce((sum, partition) => sum + partition.total!, 0);
      return { records: records.slice(0, limit), total };
    },
  );
}
