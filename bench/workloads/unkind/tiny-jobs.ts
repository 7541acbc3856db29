// 200 jobs in a row, each with a shuffle of 1,000 numbers.
import { timed } from "../timed.ts";

export default timed(async (sc) => {
  let total = 0;
  for (let job = 1; job <= 200; job++) {
    total += await sc
      .range(0, 1000)
      .map((n) => [n % job, n])
      .reduceByKey((a, b) => a + b)
      .count();
  }
  return `keys:${total}`;
});
