// Sorts lines by their first ten characters. The harness hashes the saved parts.
import { timed } from "../timed.ts";

export default timed(async (sc, { data, out }) => {
  await sc
    .textFile(`${data}/sort.txt`)
    .map((line) => [line.slice(0, 10), line.slice(10)])
    .sortByKey()
    .map(([key, rest]) => key + rest)
    .saveAsTextFile(out);
  return "saved";
});
