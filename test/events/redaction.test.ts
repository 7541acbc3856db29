import { expect } from "chai";
import { redactAll } from "../../src/events/redaction.ts";

describe("redacting settings", () => {
  it("hides what looks like a secret, and what spark.redaction.regex names", () => {
    const secrets = {
      "spark.hadoop.fs.s3a.access.key": "k",
      "spark.executorEnv.API_TOKEN": "t",
      "spark.jdbc": "jdbc:x?Password=p",
      "spark.executorEnv.DATABASE_URL": "postgres://me:p@db/app",
      "spark.my.PIN": "1234",
    };
    const harmless = { "spark.redaction.regex": "(?i)\\.pin$", url: "http://db:80/a@b" };
    const shown = redactAll({ ...secrets, ...harmless });
    for (const name in secrets) expect(shown[name]).to.equal("*********(redacted)");
    expect(shown).to.include(harmless);
  });
});
