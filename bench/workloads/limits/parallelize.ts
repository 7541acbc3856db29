// Hands an array of 20,000,000 numbers to the executors.
import { scaled, SIZES } from "../sizes.ts";
import { timed } from "../timed.ts";

export default timed(async (sc, { scale }) => {
  const numbers = Array.from({ length: scaled(SIZES.parallelized, scale) }, (_, index) => index);
  return `sum:${await sc.parallelize(numbers).sum()}`;
});
