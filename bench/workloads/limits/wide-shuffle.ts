// A shuffle from 10,000 partitions to 10,000, in which each map task feeds 100 reducers.
import { scaled, SIZES } from "../sizes.ts";
import { timed } from "../timed.ts";

export default timed(async (sc, { scale }) => {
  const partitions = scaled(SIZES.shufflePartitions, scale);
  const totals = sc
    .range(0, partitions * 100, 1, partitions)
    .map((n) => [n % partitions, n])
    .reduceByKey((a, b) => a + b, partitions);
  return `sum:${await totals.values().sum()}`;
});
