// Ten rounds with damping 0.85 over cached adjacency lists. Scores are printed in thousandths.
import { pairsText } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed(async (sc, { data }) => {
  const targetsOf = sc
    .textFile(`${data}/edges.txt`)
    .map((line) => {
      const fields = line.split(" ");
      return [Number(fields[0]), Number(fields[1])];
    })
    .distinct()
    .groupByKey()
    .cache();
  let scores = targetsOf.mapValues((): number => 1);
  for (let round = 0; round < 10; round++) {
    scores = targetsOf
      .join(scores)
      .flatMap(([, [targets, score]]) => {
        const share = score / targets.length;
        return targets.map((target): [number, number] => [target, share]);
      })
      .reduceByKey((a, b) => a + b)
      .mapValues((received) => 0.15 + 0.85 * received);
  }
  const best = await scores.takeOrdered(10, (a, b) => b[1] - a[1]);
  return pairsText(best.map(([id, score]) => [id, Math.round(score * 1000)]));
});
