// Lists each pair of nodes with a path between them:
//   vonk submit jobs/transitive-closure.ts jobs/data/links.txt
import { defineJob } from "vonk";
import { readLinks } from "./read-links.ts";

export default defineJob(async (sc, [file = "-"]) => {
  const links = readLinks(sc, file).distinct().cache();
  let paths = links;
  let known = 0;
  let found = await paths.count();

  // Extends each path by one link, until that finds nothing new.
  while (found > known) {
    const longer = paths
      .map(([start, end]) => [end, start])
      .join(links)
      .values();
    paths = paths.union(longer).distinct(links.getNumPartitions()).cache();
    [known, found] = [found, await paths.count()];
  }
  return paths.sortBy((path) => path);
});
