// A lineage of 10,000 steps.
import { scaled, SIZES } from "../sizes.ts";
import { timed } from "../timed.ts";

export default timed(async (sc, { scale }) => {
  let numbers = sc.range(0, 1000);
  for (let step = 0; step < scaled(SIZES.lineageSteps, scale); step++) {
    numbers = numbers.map((n) => n + 1);
  }
  return `sum:${await numbers.sum()}`;
});
