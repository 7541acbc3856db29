import { expect } from "chai";
import { setSubmitDefaults, SparkConf } from "../../src/api/conf.ts";

describe("SparkConf", () => {
  afterEach(() => setSubmitDefaults(new Map()));

  it("keeps settings as text, and chains", () => {
    const conf = new SparkConf()
      .setMaster("local[2]")
      .setAppName("words")
      .set("n", 3)
      .set("on", true);
    expect(conf.getAll()).to.deep.equal([
      ["spark.master", "local[2]"],
      ["spark.app.name", "words"],
      ["n", "3"],
      ["on", "true"],
    ]);
  });

  it("takes several settings from an object, a Map or pairs", () => {
    const conf = new SparkConf()
      .setAll({ a: 1 })
      .setAll(new Map([["b", "2"]]))
      .setAll([["c", "3"]]);
    expect(conf.toDebugString()).to.equal("a=1\nb=2\nc=3");
  });

  it("starts from the command line's settings, unless told not to", () => {
    setSubmitDefaults(new Map([["spark.master", "local[3]"]]));
    expect(new SparkConf().setIfMissing("spark.master", "local").get("spark.master")).to.equal(
      "local[3]",
    );
    expect(new SparkConf().setMaster("local").get("spark.master")).to.equal("local");
    expect(new SparkConf(false).getOption("spark.master")).to.equal(null);
    expect(new SparkConf().remove("spark.master").clone().contains("spark.master")).to.equal(false);
  });

  it("gives a clone settings of its own", () => {
    const conf = new SparkConf().set("a", "1");
    conf.clone().set("a", "2");
    expect(conf.get("a")).to.equal("1");
  });

  it("reads typed values, with defaults", () => {
    const conf = new SparkConf().setAll({
      n: " 7 ",
      x: "0.5",
      on: "TRUE",
      size: "2kb",
      time: "2min",
    });
    expect(conf.getInt("n", 1)).to.equal(7);
    expect(conf.getLong("absent", 0)).to.equal(0);
    expect(conf.getDouble("x")).to.equal(0.5);
    expect(conf.getBoolean("on", false)).to.equal(true);
    expect(conf.getSizeAsBytes("size")).to.equal(2048);
    expect(conf.getTimeAsMs("time")).to.equal(120_000);
    expect(conf.getTimeAsMs("absent", "1s")).to.equal(1000);
  });

  it("names the setting that is missing or wrong", () => {
    expect(() => new SparkConf().get("a")).to.throw("a is not set");
    expect(() => new SparkConf().set("a", "1.5").getInt("a", 1)).to.throw(
      'a must be a whole number, not "1.5"',
    );
    expect(() => new SparkConf().set("a", undefined as any)).to.throw("not undefined");
    expect(() => new SparkConf({ a: 1 } as any)).to.throw("setAll");
  });

  it("hides secrets in its debug string", () => {
    const conf = new SparkConf().setAll({
      "db.Password": "hunter2",
      url: "https://x/?token=1",
      n: 1,
    });
    expect(conf.toDebugString()).to.equal(
      "db.Password=*********(redacted)\nn=1\nurl=*********(redacted)",
    );
  });
});
