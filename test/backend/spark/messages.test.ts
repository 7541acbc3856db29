import { expect } from "chai";
import fc from "fast-check";
import { encodeMessage, messageReader } from "../../../src/backend/spark/messages.ts";

describe("messages to and from the JVM", () => {
  it("arrive whole, however their bytes are cut", () => {
    const message = fc.record(
      {
        head: fc.string({ unit: "binary" }).map((type) => ({ type })),
        bodies: fc.array(fc.uint8Array().map((bytes) => Buffer.from(bytes))),
      },
      { noNullPrototype: true },
    );
    const property = fc.property(
      fc.array(message),
      fc.integer({ min: 1, max: 200 }),
      (sent, size) => {
        const received = [];
        const read = messageReader((it) => received.push(it));
        const bytes = Buffer.concat(sent.map(({ head, bodies }) => encodeMessage(head, bodies)));
        for (let at = 0; at < bytes.length; at += size) read(bytes.subarray(at, at + size));
        expect(received).to.eql(sent);
      },
    );
    fc.assert(property, { seed: 1 });
  });
});
