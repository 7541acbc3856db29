// 1,000 objects of one line each.
import { timed } from "../timed.ts";

export default timed(async (sc, { data }) => {
  return `sum:${await sc.textFile(`${data}/small-objects`).map(Number).sum()}`;
});
