// Revenue for each country.
import { allTotals } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) => {
  const orders = sc.textFile(`${data}/orders.csv`).map((line) => {
    const fields = line.split(",");
    return [Number(fields[1]), Number(fields[2])];
  });
  const customers = sc.textFile(`${data}/customers.csv`).map((line) => {
    const fields = line.split(",");
    return [Number(fields[0]), fields[2]];
  });
  return allTotals(
    orders
      .join(customers)
      .map(([, [cents, country]]) => [country, cents])
      .reduceByKey((a, b) => a + b),
  );
});
