import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Secrets } from "../../src/events/redaction.ts";
import { isSecretFile, isSecretVariable, withoutSecrets } from "../../src/resume/secrets.ts";
import { tempFolder, vonk } from "../support/command.ts";
import { filesUnder, takeLog } from "./runs.ts";

const KEYS = ["a8F3kq91ZxLm02Pw7Yt4", "Q7vB2n4X9cR1d5T8h3Js"];

describe("secrets in a resumed job", () => {
  it("are told from values that decide results", () => {
    const isSecret = (name: string, value: string) => isSecretVariable(new Secrets(), name, value);
    for (const name of ["OPENAI_API_KEY", "HF_TOKEN", "STRIPE_KEY", "DB_PASSWORD"])
      expect(isSecret(name, KEYS[0]), name).to.equal(true);
    const settings = {
      PROMPT_KEY: "summary-of-the-text",
      S3_KEY: "data/2026/a1b2c3d4.json",
      STOP_TOKEN: "<|endoftext|>",
      HASH_SALT: KEYS[0],
      HMAC_SECRET: KEYS[0],
      DB_DSN: "postgres://me:hunter2@db/orders",
    };
    for (const [name, value] of Object.entries(settings))
      expect(isSecret(name, value), name).to.equal(false);
    const files = ["credentials.json", "secretaries.csv", "trade-secrets.txt"];
    expect(files.filter(isSecretFile)).to.eql(["credentials.json"]);
  });

  it("are all that a journal's name leaves out", () => {
    const hide = withoutSecrets(new Secrets(), {});
    const survives = (template: string, name?: string) =>
      new Set(KEYS.map((key) => hide(template.replace("%", key), name))).size === 1;
    for (const it of ["Token %", "Basic %", "sk-%", "postgres://me:%@db/a", "http://a/?api_key=%"])
      expect(survives(it), it).to.equal(true);
    expect(survives("%", "apiKey")).to.equal(true);
    for (const name of ["secretary", "passwordPrompt", "key", "pageToken"])
      expect(survives("%", name), name).to.equal(false);
    expect(survives("postgres://me:hunter2@db/%")).to.equal(false);
    expect(hide("http://a/?key=orders", "url")).not.to.equal(hide("http://a/?key=users", "url"));
  });

  it("stay out of the folder when results hold them, and cost no call when they rotate", async () => {
    const cwd = tempFolder();
    const job = `import fs from "node:fs";
      export default async function (sc) {
        const links = sc.parallelize([1], 1).mapAsync(async () => {
          fs.appendFileSync("log", "called\\n");
          return fs.readFileSync(".env", "utf8").slice(6, 9) + "?" + process.env.MAPS_API_KEY;
        }).cache();
        const all = sc.collectionAccumulator();
        await links.foreach((link) => all.add(link));
        await links.saveAsTextFile("out");
        console.log(String(await links.distinct().collect()));
      }`;
    for (const [model, key, calls] of [
      ["old", KEYS[0], 1],
      ["old", KEYS[1], 0],
      ["new", KEYS[1], 1],
    ] as const) {
      const files = { "job.ts": job, ".env": `MODEL=${model}\nOTHER_TOKEN="x${key}"\n` };
      const command = ["submit", "--master", "local[1]", "--resume", "kept", "job.ts"];
      const { stdout, stderr } = await vonk(command, { cwd, files, env: { MAPS_API_KEY: key } });
      expect(stdout, stderr).to.equal(`${model}?${key}\n`);
      expect(takeLog(join(cwd, "log"))).to.have.length(calls);
      const leaks = filesUnder(join(cwd, "kept")).filter((it) => readFileSync(it).includes(key));
      expect(leaks).to.eql([]);
    }
  });
});
