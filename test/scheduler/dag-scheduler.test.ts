import { expect } from "chai";
import { Script } from "./script.ts";

describe("the DAG scheduler", () => {
  let script: Script;
  beforeEach(() => (script = new Script()));
  afterEach(() => {
    script.succeedAll();
    expect(script.scheduler.isIdle, "its bookkeeping is empty").to.equal(true);
  });

  it("runs missing parents first, side by side, and parks the child", () => {
    const job = script.submit(script.shuffled(2, script.node(1), script.node(2)));
    expect(script.tasks).to.deep.equal(["0:0", "1:0", "1:1"]);
    for (const task of ["0:0", "1:0"]) script.succeed(task);
    expect(script.tasks).to.deep.equal(["1:1"]);
    script.succeed("1:1");
    expect(script.tasks).to.deep.equal(["2:0", "2:1"]);
    script.succeedAll();
    expect(job).to.deep.include({ outcome: "done", results: [0, 1] });
  });

  it("skips a finished shuffle, whose stage still gets an id", () => {
    const last = script.shuffled(2, script.node(3));
    script.submit(last);
    script.succeedAll();
    script.submit(last, { partitions: [1] });
    expect(script.tasks).to.deep.equal(["3:1"]);
  });

  it("shares a running stage, which outlives the job that it was made for", () => {
    const last = script.shuffled(1, script.node(2));
    const [first, second] = [script.submit(last), script.submit(last)];
    script.scheduler.cancelJob(first.job, new Error("cancelled"));
    expect(script.killed).to.deep.equal([]);
    script.succeedAll();
    expect([first.outcome, second.outcome]).to.deep.equal(["cancelled", "done"]);
    expect(script.stages).to.deep.equal(["0.0×2", "2.0×1"]);
  });

  it("keeps what a cancelled job finished, and kills the rest", () => {
    const last = script.shuffled(1, script.node(3));
    const { job } = script.submit(last);
    script.succeed("0:1");
    script.scheduler.cancelJob(job, new Error("cancelled"));
    expect(script.killed.map((task) => task.partition)).to.deep.equal([0, 2]);
    script.succeedAll();
    script.submit(last);
    expect(script.tasks).to.deep.equal(["2:0", "2:2"]);
  });

  it("ends a job of no partitions at once", () => {
    expect(script.submit(script.node(0)).outcome).to.equal("done");
  });

  it("looks no further than a whole cache", () => {
    const cached = script.cached(script.shuffled(2, script.node(2)));
    script.submit(cached);
    script.succeedAll();
    script.scheduler.mapOutputs.loseAll(0);
    script.submit(cached);
    expect(script.tasks).to.deep.equal(["3:0", "3:1"]);
  });

  it("walks 5,000 stages without recursion", () => {
    let last = script.node(1);
    for (let i = 0; i < 5000; i++) last = script.shuffled(1, last);
    const job = script.submit(last);
    script.succeedAll();
    expect([job.outcome, script.launched.length]).to.deep.equal(["done", 5001]);
  });

  describe("when a map output is lost", () => {
    const startReducers = (options = {}) => {
      const job = script.submit(script.shuffled(3, script.node(2)), options);
      for (const task of ["0:0", "0:1", "1:0"]) script.succeed(task);
      return job;
    };

    it("computes only that one again, and counts it once", () => {
      const job = startReducers();
      script.failToFetch("1:1", 0, 1);
      expect(script.tasks).to.deep.equal(["1:2", "0:1"]);
      script.succeed("0:1");
      script.succeedAll();
      expect(script.stages).to.deep.equal(["0.0×2", "1.0×3", "0.1×1", "1.1×1"]);
      expect(job).to.deep.include({ outcome: "done", results: [0, 2, 1] });
      expect(script.counted).to.equal(5);
    });

    it("ignores the loss of a file that has been replaced", () => {
      startReducers();
      const stale = { partition: 1, taskId: 1 };
      script.failToFetch("1:1", 0, 1);
      script.succeed("0:1");
      script.end("1:2", { kind: "FetchFailed", loss: { kind: "shuffle", id: 0, files: [stale] } });
      expect(script.tasks).to.deep.equal(["1:1", "1:2"]);
    });

    it("gives up on one that is lost four times", () => {
      const job = startReducers();
      for (let i = 0; i < 3; i++) {
        script.failToFetch("1:1", 0, 1);
        script.succeed("0:1");
      }
      script.failToFetch("1:1", 0, 1);
      expect(job.outcome).to.match(/lost the same input 4 times.*spark.local.dir/);
    });

    it("redoes every reducer if it comes out differently", () => {
      const job = startReducers();
      script.failToFetch("1:1", 0, 1);
      script.succeed("0:1", 99);
      expect(script.killed.map((task) => task.partition)).to.deep.equal([2]);
      script.succeedAll();
      expect(job).to.deep.include({ outcome: "done", results: [0, 0, 1, 2] });
      expect(script.counted).to.equal(5);
    });

    it("fails if it comes out differently after results were used", () => {
      const job = startReducers({ mayStartOver: false });
      script.failToFetch("1:1", 0, 1);
      script.succeed("0:1", 99);
      expect(job.outcome).to.match(/gave other records.*checkpoint/);
    });

    it("drops the shuffles and caches that were made from the old one", () => {
      const middle = script.shuffled(2, script.node(1));
      const last = script.cached(script.shuffled(1, middle));
      script.submit(last);
      script.succeedAll();
      script.submit(middle);
      script.failToFetch(script.tasks[0], 0, 0);
      script.succeed(script.tasks.at(-1), 99);
      script.succeedAll();
      script.stages.length = 0;
      script.submit(last);
      script.succeedAll();
      expect(script.stages).to.deep.equal(["6.0×2", "7.0×1"]);
    });
  });
});
