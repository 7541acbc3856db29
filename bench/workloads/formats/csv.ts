// Revenue for each country, from CSV with a header and some quoted cells.
import { allTotals } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  allTotals(
    sc
      .csv(`${data}/sales.csv`)
      .map((sale) => [sale.country, Number(sale.cents)])
      .reduceByKey((a, b) => a + b),
  ),
);
