// The range of temperatures at each longitude: fractions as keys and as values.
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  summary(
    sc
      .textFile(`${data}/readings.csv`)
      .map((line): [number, [number, number]] => {
        const fields = line.split(",");
        const temperature = Number(fields[1]);
        return [Number(fields[0]), [temperature, temperature]];
      })
      .reduceByKey((a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])])
      .mapValues(([low, high]) => Math.floor((high - low) * 1000)),
  ),
);
