// Estimates pi by throwing darts at a square:  vonk submit jobs/pi.ts 10000000
import { defineJob } from "vonk";

export default defineJob(async (sc, [darts = "10000000"]) => {
  const hits = await sc
    .range(0, Number(darts))
    .filter(() => Math.random() ** 2 + Math.random() ** 2 < 1)
    .count();
  // The quarter circle covers pi / 4 of the square.
  return (4 * hits) / Number(darts);
});
