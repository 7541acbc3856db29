/** Everything that one application can show, since each takes seconds to start. */
import { newContext } from "../../test/support/context.ts";
import { tempFolder } from "../../test/support/command.ts";
import { areas, checkCase } from "../../test/spark-cases/cases.ts";
import { describeCalls } from "./calls.ts";
import { describeFailures, describeLostWorker } from "./failures.ts";
import { describeFiles } from "./files.ts";
import { describeJobs } from "./jobs.ts";
import { describeOverwrites, faultyFileSystem } from "./overwrites.ts";
import { describeRecomputing } from "./recomputing.ts";
import { SETTINGS, sharedCluster } from "./standalone.ts";

const cases = areas.flatMap(({ cases }) => cases);
const needsFreshContext = ({ code }) => /checkpoint\(/.test(code) && !/setCheckpointDir/.test(code);
const stopsContext = ({ code }) => /\.stop\(/.test(code);

describe("a context on a standalone cluster", () => {
  /** `mounted` is what the cluster's file system shows as viewfs://test/data. */
  const app = { sc: undefined, cluster: undefined, faulty: {}, mounted: tempFolder() };
  const run = (chosen) => {
    for (const each of chosen) it(each.name, () => checkCase(app.sc, each));
  };

  before(async () => {
    app.cluster = await sharedCluster();
    app.faulty = faultyFileSystem();
    app.sc = newContext({
      ...SETTINGS,
      ...app.faulty,
      "spark.master": app.cluster.url,
      "spark.ui.enabled": true,
      "spark.ui.port": 0,
      "spark.task.maxFailures": 2,
      "spark.driver.maxResultSize": "20m",
      "spark.vonk.nodeMemory": "300m",
      "spark.executorEnv.GREETING": "hello",
      // These workers share a disk, from which Spark would read what a dead one has left.
      "spark.shuffle.readHostLocalDisk": false,
      "spark.shuffle.io.maxRetries": 0,
      "spark.hadoop.fs.viewfs.mounttable.test.link./data": `file://${app.mounted}`,
    });
  });
  after(() => app.sc?.stop());

  describe("gives the answers of real Spark", () => {
    run(cases.filter(needsFreshContext));
    run(cases.filter((each) => !needsFreshContext(each) && !stopsContext(each)));
  });
  describeJobs(app);
  describeCalls(app);
  describeFiles(app);
  describeOverwrites(app);
  describeFailures(app);
  describe("when map output is computed again", () => describeRecomputing(app));
  describe("when a worker is lost", () => describeLostWorker(app));
  describe("at its end", () => run(cases.filter(stopsContext)));
});
