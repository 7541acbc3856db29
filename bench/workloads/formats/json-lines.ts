// Revenue for each country, from JSON Lines.
import { allTotals } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  allTotals(
    sc
      .jsonLines<{ country: string; cents: number }>(`${data}/sales.jsonl`)
      .map((sale) => [sale.country, sale.cents])
      .reduceByKey((a, b) => a + b),
  ),
);
