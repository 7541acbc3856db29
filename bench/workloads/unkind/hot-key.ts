// A join in which nine orders of ten belong to one customer.
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) => {
  const orders = sc.textFile(`${data}/orders.csv`).map((line) => {
    const fields = line.split(",");
    return [Number(fields[0]) % 10 === 0 ? Number(fields[1]) : 0, Number(fields[2])];
  });
  const names = sc.textFile(`${data}/customers.csv`).map((line) => {
    const fields = line.split(",");
    return [Number(fields[0]), fields[1]];
  });
  return summary(orders.join(names).mapValues(([cents, name]) => cents + name.length));
});
