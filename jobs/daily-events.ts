// Turns JSON Lines into Parquet with a folder for each day, and counts the events of the last day:
//   vonk submit jobs/daily-events.ts jobs/data/events.jsonl lake/events lake/bad-events
// Give it whole days: each one in the input replaces its folder, and the other days stay.
import { defineJob } from "vonk";

interface Event {
  day: string;
  time: Date;
  user: string;
  action: string;
  amount: number | null;
}

function parseEvent(value: unknown): Event {
  const { time, user, action, amount = null } = value as Record<string, unknown>;
  if (typeof time !== "string" || Number.isNaN(Date.parse(time))) throw new Error("no valid time");
  if (typeof user !== "string" || typeof action !== "string") throw new Error("no user or action");
  if (amount !== null && typeof amount !== "number") throw new Error("the amount is no number");
  const date = new Date(time);
  return { day: date.toISOString().slice(0, 10), time: date, user, action, amount };
}

export default defineJob(async (sc, [input, lake, rejects]) => {
  if (rejects === undefined) throw new Error("Usage: daily-events.ts INPUT DATASET BAD-RECORDS");
  const events = sc
    .jsonLines(input, { parse: parseEvent, onBadRecord: { saveTo: rejects } })
    .cache();
  await events.saveAsParquet(lake, {
    partitionBy: ["day"],
    overwrite: "partitions",
    // The first day's amounts may all be whole, or null, and would then decide the type.
    schema: { time: "timestamp", user: "string", action: "string", amount: "double" },
  });

  // The filter keeps the files of all other days from being opened.
  const lastDay = await events.map((event) => event.day).max();
  return sc
    .parquet<Event>(lake)
    .filter((event) => event.day === lastDay)
    .map((event) => [event.action, 1])
    .reduceByKey((a, b) => a + b)
    .sortByKey();
});
