import { expect } from "chai";
import { readFileSync } from "node:fs";
import semver from "semver";

const { packages } = JSON.parse(
  readFileSync(new URL("../package-lock.json", import.meta.url), "utf8"),
);

describe("the lock file", () => {
  // The overrides in package.json hold back the packages that would fail this.
  it("has no package that makes npm warn of the version of Node", () => {
    const refusing = Object.entries<any>(packages).filter(([, { engines }]) =>
      ["20.19.0", "22.13.0", "24.0.0"].some(
        (node) => !semver.satisfies(node, engines?.node ?? "*"),
      ),
    );
    expect(refusing.map(([path]) => path)).to.deep.equal([]);
  });
});
