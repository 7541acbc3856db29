import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { TEST_KEYS } from "../../test/support/aws-environment.ts";
import { tempFolder, vonk } from "../../test/support/command.ts";
import { S3Server } from "../../test/support/s3-server.ts";
import { sharedCluster } from "./standalone.ts";

const JOB = `export default async (sc, [url]) => {
  const rows = sc.jsonLines("s3://lake/in");
  await rows.saveAsParquet("s3://lake/out", { partitionBy: ["day"] });
  console.log(await sc.parquet("s3://lake/out").map(({ day, n }) => day + n).collect());
  console.log(await sc.textFile(url).count());
  console.log(await sc.textFile("s3a://mounted/data").collect());
};`;

describe("S3 on a cluster", () => {
  it("uses the driver's credentials and shows them nowhere, and prefers a connector", async () => {
    if (!process.env.WEED) throw new Error("Set WEED to the path of SeaweedFS's program, weed.");
    const [cluster, server] = await Promise.all([
      sharedCluster(),
      S3Server.start(process.env.WEED, ["lake"]),
    ]);
    try {
      await server.put("lake/in", { a: '{"day":"a","n":1}\n', b: '{"day":"b","n":2.5}\n' });
      const options = cluster.options({
        "spark.eventLog.enabled": true,
        "spark.eventLog.compress": false,
        "spark.eventLog.dir": "logs",
        // Hadoop's own classes stand in for hadoop-aws.
        "spark.hadoop.fs.s3a.impl": "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme",
        "spark.hadoop.fs.viewfs.mounttable.mounted.link./data": `file:${tempFolder({ a: "by Hadoop" })}`,
      });
      const { accessKey, secretKey } = TEST_KEYS;
      // The workers have neither this profile nor this endpoint.
      const { stdout, stderr, dir } = await vonk(
        ["submit", ...options, "job.ts", server.signedUrl("lake/in/a")],
        {
          files: {
            "job.ts": JOB,
            keys: `[default]\naws_access_key_id = ${accessKey}\naws_secret_access_key = ${secretKey}\n`,
            "logs/.keep": "",
          },
          env: {
            AWS_ENDPOINT_URL: server.endpoint,
            AWS_SHARED_CREDENTIALS_FILE: "keys",
            AWS_ACCESS_KEY_ID: undefined,
            AWS_SECRET_ACCESS_KEY: undefined,
          },
        },
      );
      expect(stdout, stderr).to.equal("[ 'a1', 'b2.5' ]\n1\n[ 'by Hadoop' ]\n");
      expect(await server.keys("lake/out")).to.have.length(3);
      expect(await server.keys("lake/out", "uploads")).to.eql([]);
      const log = readdirSync(join(dir, "logs"), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
        .join("");
      expect(log.includes("SparkListenerJobEnd")).to.equal(true);
      expect(`${log}${stderr}`.match(/.{0,80}(test-(access|secret)|X-Amz)/)).to.equal(null);
    } finally {
      server.stop();
    }
  });
});
