import { expect } from "chai";
import { CredentialCache } from "../../../../src/io/fs/s3/credentials.ts";

describe("credentials that expire", () => {
  it("are asked for again after a renewal that found none", async () => {
    const keys = (accessKeyId: string) => ({
      accessKeyId,
      secretAccessKey: "test",
      expiration: new Date(0),
    });
    const answers = [keys("first"), undefined, keys("second")];
    const cache = new CredentialCache(async () => answers.shift());
    const ids = [await cache.get(), await cache.get(), await cache.get()];
    expect(ids.map((it) => it?.accessKeyId)).to.eql(["first", "first", "second"]);
  });
});
