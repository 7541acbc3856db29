// Revenue for each group of customers and day.
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  summary(
    sc
      .textFile(`${data}/orders.csv`)
      .map((line) => {
        const fields = line.split(",");
        return [[Number(fields[1]) % 1000, Number(fields[3])], Number(fields[2])];
      })
      .reduceByKey((a, b) => a + b),
  ),
);
