// A union of 5,000 RDDs, added one at a time.
import { scaled, SIZES } from "../sizes.ts";
import { timed } from "../timed.ts";

export default timed(async (sc, { scale }) => {
  let all = sc.parallelize([0], 1);
  for (let part = 1; part < scaled(SIZES.unionParts, scale); part++) {
    all = all.union(sc.parallelize([part], 1));
  }
  return `sum:${await all.sum()}`;
});
