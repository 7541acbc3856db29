// Journals 10,000,000 results, and reads them back in other partitions, so that no task is reused.
import { scaled, SIZES } from "../sizes.ts";
import { timed } from "../timed.ts";
import { lookUp } from "./write.ts";

export default timed(async (sc, { scale }) => {
  const total = (partitions: number) =>
    sc
      .range(0, scaled(SIZES.journalled, scale), 1, partitions)
      .mapAsync(lookUp)
      .map(({ score }) => score)
      .sum();
  return `same:${(await total(8)) === (await total(5))}`;
});
