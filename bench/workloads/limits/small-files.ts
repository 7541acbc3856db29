// 200,000 input files of one line each.
import { timed } from "../timed.ts";

export default timed(async (sc, { data }) => {
  const lines = sc.textFile(`${data}/small-files`, { recursive: true });
  return `sum:${await lines.map(Number).sum()}`;
});
