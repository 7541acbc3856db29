// Gathers every line into one of 1,000 arrays, whose size the engine cannot count in bytes.
import { timed } from "../timed.ts";

export default timed(async (sc, { data }) => {
  const [keys, lines] = await sc
    .textFile(`${data}/large.txt`)
    .keyBy((line) => Number(line.slice(11, 21)) % 1000)
    .aggregateByKey(
      [] as string[],
      (kept, line) => {
        kept.push(line);
        return kept;
      },
      (a, b) => a.concat(b),
    )
    .map(([, kept]) => [1, kept.length])
    .reduce((a, b) => [a[0] + b[0], a[1] + b[1]]);
  return `keys:${keys},lines:${lines}`;
});
