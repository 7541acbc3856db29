// Hits for each URL: keys too long to pack, with a long common start.
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  summary(
    sc
      .textFile(`${data}/urls.txt`)
      .map((url) => [url, 1])
      .reduceByKey((a, b) => a + b),
  ),
);
