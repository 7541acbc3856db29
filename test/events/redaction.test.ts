import { expect } from "chai";
import { redactThrown } from "../../src/events/redacted-errors.ts";
import { redactAll, REDACTED, Secrets } from "../../src/events/redaction.ts";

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

describe("cutting secrets out of text", () => {
  const key = "made-up/k3y+0123456789abcdef";
  const redact = new Secrets({
    "spark.app.apiKey": key,
    "spark.executorEnv.LEVEL": "debug",
    "spark.executorEnv.PEM": "-----BEGIN-----\nmadeUpLine0123\n-----END-----",
    "spark.app.db": "postgres://me:made-up-pw@db/app",
    "spark.app.keyboard": "qwertyuiop",
    "spark.app.tokenFile": "/run/made-up",
  }).redactor();

  const cases = {
    [`bad ${key}, again ${key}`]: "bad #, again #",
    [`GET /?q=${encodeURIComponent(key)}&a=1`]: "GET /?q=#&a=1",
    [`found '${key.slice(0, 12)}'... 9 more`]: "found '#'... 9 more",
    [btoa(key)]: "#",
    "'madeUpLine0123\\n' +": "'#\\n' +",
    "wrong password made-up-pw": "wrong password #",
    "redis://:pw@h and s3a://id:a/b@c@bucket/x": "redis://:#@h and s3a://id:#@bucket/x",
    "https://h/f?id=a&X-Amz-Signature=abc and https://h/g?x=1": "https://h/f?# and https://h/g?x=1",
    "Authorization: Bearer made.up.0123456789": "Authorization: Bearer #",
  };
  for (const [text, expected] of Object.entries(cases)) {
    it(`leaves ${expected}`, () => {
      expect(redact(text)).to.equal(expected.replaceAll("#", REDACTED));
      expect(redact(redact(text))).to.equal(redact(text));
    });
  }

  it("leaves short values, and what is no secret", () => {
    const text = "debug qwertyuiop /run/made-up made-up/other http://db:80/a@b file:///C:/a@b";
    expect(redact(text)).to.equal(text);
  });

  it("knows a secret's name by its words", () => {
    const holdsSecret = (name: string) => new Secrets().holdsSecret(name, "");
    const secret = "OPENAI_API_KEY PGPASSWORD MYSQL_PWD GH_TOKEN DB_PASS fs.azure.account.key.lake";
    const other = "PWD OLDPWD PATH SSH_AUTH_SOCK MONKEY TOKENIZERS_PARALLELISM GIT_AUTHOR_NAME";
    expect(secret.split(" ").filter((name) => !holdsSecret(name))).to.deep.equal([]);
    expect(other.split(" ").filter(holdsSecret)).to.deep.equal([]);
  });
});

describe("redacting what a task threw", () => {
  it("reaches the members of a Set", () => {
    const thrown = { tried: new Set(["a hunter2", { key: "hunter2" }]) };
    redactThrown(thrown, (text) => text.replace("hunter2", "*"));
    expect([...thrown.tried]).to.eql(["a *", { key: "*" }]);
  });
});
