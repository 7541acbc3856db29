import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect } from "chai";
import { TEST_KEYS } from "../test/support/aws-environment.ts";
import { type Files, tempFolder, vonk } from "../test/support/command.ts";
import { READER_KEYS } from "../test/support/s3-server.ts";
import { type Folder, newFolder, under } from "./store.ts";

const { accessKey, secretKey } = READER_KEYS;
const KEY_LINES = `aws_access_key_id = ${accessKey}\naws_secret_access_key = ${secretKey}\n`;
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

describe("credentials for S3", () => {
  let folder: Folder;
  let issuer: string;
  let lifetimeMs: number;
  let asked: string[];

  /** Stands in for STS, SSO, a container's agent and an instance's metadata. */
  const service = createServer(async (request, response) => {
    const action = new URLSearchParams((await request.toArray()).join("")).get("Action");
    asked.push(action ?? request.url!.split("?")[0]);
    const expiry = new Date(Date.now() + lifetimeMs);
    const keys = {
      AccessKeyId: accessKey,
      SecretAccessKey: secretKey,
      Expiration: expiry.toISOString(),
    };
    if (action) {
      const xml = Object.entries(keys)
        .map(([name, value]) => `<${name}>${value}</${name}>`)
        .join("");
      response.end(
        `<${action}Response><${action}Result><Credentials>${xml}</Credentials></${action}Result></${action}Response>`,
      );
    } else if (request.url!.startsWith("/federation")) {
      // The SDK insists on a token, and the server on none. vonk trims it.
      const roleCredentials = {
        accessKeyId: accessKey,
        secretAccessKey: secretKey,
        sessionToken: " ",
        expiration: +expiry,
      };
      response.end(JSON.stringify({ roleCredentials }));
    } else if (/token$|credentials\/$/.test(request.url!)) response.end("role");
    else response.end(JSON.stringify({ ...keys, Token: "" }));
  });

  before(async () => {
    folder = await newFolder({ a: "found" });
    await once(service.listen(0, "127.0.0.1"), "listening");
    issuer = `http://127.0.0.1:${(service.address() as AddressInfo).port}`;
  });
  beforeEach(() => ([lifetimeMs, asked] = [3_600_000, []]));
  after(() => void service.close());

  function run(
    env: object,
    files: Files = {},
    args: string[] = [],
    code = `sc.textFile("${folder.uri}").first()`,
  ) {
    const cwd = tempFolder(files);
    const places = {
      HOME: cwd,
      AWS_CONFIG_FILE: undefined,
      AWS_SHARED_CREDENTIALS_FILE: undefined,
    };
    const services = { AWS_ENDPOINT_URL_STS: issuer, AWS_ENDPOINT_URL_SSO: issuer };
    return vonk(["eval", "--master", "local[1]", ...args, code], {
      cwd,
      env: { ...NO_KEYS, ...places, ...services, ...env },
    });
  }

  async function expectRead(...args: Parameters<typeof run>) {
    const [{ stdout, stderr }, log] = await under({}, () => run(...args));
    expect(stdout, stderr).to.equal("found\n");
    for (const { headers } of log)
      expect(headers.authorization).to.include(`Credential=${accessKey}/`);
    return log;
  }

  it("come from a profile, with its region and endpoint", async () => {
    const config = `[profile lake]\nregion = eu-north-1\nendpoint_url = ${process.env.AWS_ENDPOINT_URL}\n`;
    const env = { AWS_PROFILE: "lake", AWS_REGION: undefined, AWS_ENDPOINT_URL: undefined };
    const [{ headers }] = await expectRead(env, {
      ".aws/config": config,
      ".aws/credentials": `[lake]\n${KEY_LINES}`,
    });
    expect(headers.authorization).to.include("/eu-north-1/s3/");
  });

  it("come from the environment before a profile, also when the job sets them", async () => {
    const code = `Object.assign(process.env, { AWS_ACCESS_KEY_ID: "${accessKey}", AWS_SECRET_ACCESS_KEY: "${secretKey}" });
      sc.textFile("${folder.uri}").first()`;
    const credentials = "[default]\naws_access_key_id = other\naws_secret_access_key = other\n";
    await expectRead({}, { ".aws/credentials": credentials }, [], code);
  });

  it("come from Spark's settings before the environment, and stay out of the report and the event log", async () => {
    const settings = {
      endpoint: process.env.AWS_ENDPOINT_URL,
      "access.key": accessKey,
      "secret.key": secretKey,
      "path.style.access": true,
    };
    const report = join(tempFolder(), "report.html");
    const args = Object.entries(settings).flatMap(([name, value]) => [
      "--conf",
      `spark.hadoop.fs.s3a.${name}=${value}`,
    ]);
    const env = {
      AWS_ACCESS_KEY_ID: TEST_KEYS.accessKey,
      AWS_SECRET_ACCESS_KEY: TEST_KEYS.secretKey,
      AWS_ENDPOINT_URL: issuer,
    };
    await expectRead(env, {}, [...args, "--report", report]);
    expect(readFileSync(report, "utf8")).not.to.match(/reader-(access|secret)/);
  });

  it("come from a process", async () => {
    const keys = JSON.stringify({ Version: 1, AccessKeyId: accessKey, SecretAccessKey: secretKey });
    await expectRead(
      {},
      { ".aws/config": "[default]\ncredential_process = cat keys.json\n", "keys.json": keys },
    );
  });

  it("come from a role that a profile assumes", async () => {
    const config = `[default]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = base\n[profile base]\naws_access_key_id = a\naws_secret_access_key = b\n`;
    await expectRead({}, { ".aws/config": config });
    expect(asked).to.include("AssumeRole");
  });

  it("come from a web identity", async () => {
    await expectRead(
      { AWS_WEB_IDENTITY_TOKEN_FILE: "token", AWS_ROLE_ARN: "arn:aws:iam::1:role/r" },
      { token: "t" },
    );
    expect(asked).to.include("AssumeRoleWithWebIdentity");
  });

  it("come from single sign-on, and ask for a login when it has expired", async () => {
    const config = `[default]\nsso_start_url = ${issuer}\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = r\n`;
    const cache = `.aws/sso/cache/${createHash("sha1").update(issuer).digest("hex")}.json`;
    const files = (expiresAt: string) => ({
      ".aws/config": config,
      [cache]: JSON.stringify({ accessToken: "t", expiresAt }),
    });
    await expectRead({}, files("2999-01-01T00:00:00Z"));
    expect((await run({}, files("2001-01-01T00:00:00Z"))).stderr).to.include("aws sso login");
  });

  it("come from an instance", async () => {
    await expectRead({
      AWS_EC2_METADATA_DISABLED: "false",
      AWS_EC2_METADATA_SERVICE_ENDPOINT: issuer,
    });
    expect(asked).to.include("/latest/meta-data/iam/security-credentials/role");
  });

  it("come from a container, and are fetched again only when they expire", async () => {
    const env = { AWS_CONTAINER_CREDENTIALS_FULL_URI: `${issuer}/keys` };
    const code = `sc.textFile("${folder.uri}").getNumPartitions();
      await new Promise((done) => setTimeout(done, 300));
      sc.textFile("${folder.uri}").first()`;
    await expectRead(env, {}, [], code);
    // Once in the driver and once in the executor.
    expect(asked.splice(0)).to.have.length(2);
    lifetimeMs = 300;
    await expectRead(env, {}, [], code);
    expect(asked.length).to.be.above(2);
  });

  it("are not needed for a public bucket, and are asked for where they are", async () => {
    const { uri } = await newFolder({ a: "open" }, "public");
    expect((await run({}, {}, [], `sc.textFile("${uri}").first()`)).stdout).to.equal("open\n");
    expect((await run({})).stderr).to.match(/access is denied.*No credentials were found/);
  });

  it("are not shown when they are wrong, or when their source fails", async () => {
    const wrong = await run(
      {},
      { ".aws/credentials": `[default]\n${KEY_LINES.replace(secretKey, "hidden")}` },
    );
    expect(wrong.stderr).to.include("access is denied (SignatureDoesNotMatch)");
    const broken = await run(
      {},
      { ".aws/config": "[default]\ncredential_process = false hidden\n" },
    );
    expect(broken.stderr).to.include('the profile "default" gave no credentials');
    expect(wrong.stderr + broken.stderr).not.to.match(/hidden|reader-access/);
    expect((await run({ AWS_PROFILE: "none" })).stderr).to.include('the profile "none"');
  });
});
