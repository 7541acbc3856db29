import { expect } from "chai";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { S3Resource } from "../../../../src/io/fs/s3/resource.ts";
import { failure } from "../../../support/context.ts";

describe("renewing an object", () => {
  it("goes on where each write changes the ETag, and never brings a removed object back", async () => {
    let version = 1;
    let exists = true;
    const server = createServer(({ method, headers }, response) => {
      const isStale = method === "PUT" && headers["if-match"] !== `"${version}"`;
      if (method === "PUT" && !isStale) version++;
      response.writeHead(!exists ? 404 : isStale ? 412 : 200, { etag: `"${version}"` }).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    try {
      const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      const settings = { endpoint, "access.key": "test", "secret.key": "test" };
      const marker = new S3Resource({ bucket: "lake", key: "marker", settings });
      await marker.renew("");
      await marker.renew("");
      exists = false;
      expect((await failure(marker.renew(""))).message).to.include("404");
      expect(version).to.equal(3);
    } finally {
      server.closeAllConnections();
      server.close();
    }
  });
});
