// Revenue for each customer and day: 99% of the keys occur once, so combining gains nothing.
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  summary(
    sc
      .textFile(`${data}/orders.csv`)
      .map((line) => {
        const fields = line.split(",");
        return [`${fields[1]}/${fields[3]}`, Number(fields[2])];
      })
      .reduceByKey((a, b) => a + b),
  ),
);
