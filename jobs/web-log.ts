// Sums up a web server's access log, in the common or combined format of Apache and nginx:
//   vonk submit --format json jobs/web-log.ts jobs/data/access.log
import { defineJob } from "vonk";

const LOG_LINE = /^(\S+) \S+ \S+ \[[^\]]+\] "\S+ ([^\s?"]+)[^"]*" (\d{3}) (\d+|-)/;

export default defineJob(async (sc, [file = "-"]) => {
  const unreadable = sc.longAccumulator("unreadable lines");
  const requests = sc
    .textFile(file)
    .filter((line) => line.trim() !== "")
    .flatMap((line) => {
      const match = LOG_LINE.exec(line);
      if (match === null) {
        unreadable.add(1);
        return [];
      }
      const [, visitor, path, status, bytes] = match;
      return [{ visitor, path, status: Number(status), bytes: bytes === "-" ? 0 : Number(bytes) }];
    })
    .cache();

  // The first action fills the cache. The others read it, and run at the same time.
  const total = await requests.count();
  const unreadableLines = unreadable.value;
  const [visitors, bytes, statuses, topPages] = await Promise.all([
    requests
      .map((request) => request.visitor)
      .distinct()
      .count(),
    requests.map((request) => request.bytes).sum(),
    requests.map((request) => request.status).countByValue(),
    requests
      .filter((request) => request.status < 400)
      .map((request) => [request.path, 1])
      .reduceByKey((a, b) => a + b)
      .takeOrdered(3, (a, b) => b[1] - a[1]),
  ]);
  return {
    requests: total,
    unreadableLines,
    visitors,
    bytes,
    statuses: Object.fromEntries(statuses),
    topPages,
  };
});
