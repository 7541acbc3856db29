// Amounts for each kind of event, minute and price band.
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  summary(
    sc
      .textFile(`${data}/events.csv`)
      .map((line) => {
        const fields = line.split(",");
        const amount = Number(fields[3]);
        const minute = Math.floor(Number(fields[1]) / 60);
        return [{ kind: fields[2], minute, band: Math.floor(amount / 200) }, amount];
      })
      .reduceByKey((a, b) => a + b),
  ),
);
