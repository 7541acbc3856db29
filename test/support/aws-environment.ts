// Every suite and the benchmark load this first, so that no `s3://` path reaches a real store and
// no test sees the developer's credentials. A test with a server sets AWS_ENDPOINT_URL to that.
import { devNull } from "node:os";

export const TEST_KEYS = { accessKey: "test-access", secretKey: "test-secret" };

for (const name of Object.keys(process.env)) {
  if (name.startsWith("AWS_")) delete process.env[name];
}
Object.assign(process.env, {
  AWS_ENDPOINT_URL: "http://127.0.0.1:1",
  AWS_ACCESS_KEY_ID: TEST_KEYS.accessKey,
  AWS_SECRET_ACCESS_KEY: TEST_KEYS.secretKey,
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
});
