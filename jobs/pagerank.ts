// Ranks pages by the links to them:  vonk submit jobs/pagerank.ts jobs/data/links.txt 20
// Each line is a link: "source target". As in Spark's example, a page with no links passes nothing on.
import { defineJob } from "vonk";
import { readLinks } from "./read-links.ts";

const DAMPING = 0.85;

export default defineJob((sc, [file = "-", rounds = "20"]) => {
  const links = readLinks(sc, file).distinct();
  // Every round reads these two, so they are cached.
  const targetsOf = links.groupByKey().cache();
  const pages = links
    .flatMap((ends) => ends)
    .distinct()
    .map((page) => [page, 0])
    .cache();

  let ranks = pages.mapValues((): number => 1);
  for (let round = 0; round < Number(rounds); round++) {
    ranks = targetsOf
      .join(ranks)
      .flatMap(([, [targets, rank]]) =>
        targets.map((target): [string, number] => [target, rank / targets.length]),
      )
      .union(pages) // Keeps the pages that nothing links to.
      .reduceByKey((a, b) => a + b, targetsOf.getNumPartitions())
      .mapValues((received) => 1 - DAMPING + DAMPING * received);
  }
  return ranks.sortBy(([, rank]) => rank, false);
});
