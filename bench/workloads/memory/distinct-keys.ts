// 18,000,000 keys in one reducer, which is more than a Map holds.
import { timed } from "../timed.ts";

export default timed(async (sc, { data }) => {
  const [keys, lines] = await sc
    .textFile(`${data}/large.txt`)
    .map((line) => [`key-${Math.floor((Number(line.slice(11, 21)) * 2) / 3)}`, 1])
    .reduceByKey((a, b) => a + b, 1)
    .map(([, count]) => [1, count])
    .reduce((a, b) => [a[0] + b[0], a[1] + b[1]]);
  return `keys:${keys},lines:${lines}`;
});
