// Loaded before vonk. Makes one operation on the files under FAIL_UNDER fail as on a full disk:
// the one whose number is in the global `failAt`, counting from when that was set.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

/** With the flags that they were opened with. */
const descriptors = new Map();
const BY_PATH = [
  "openSync",
  "mkdirSync",
  "mkdtempSync",
  "renameSync",
  "writeFileSync",
  "readFileSync",
  "statSync",
];

for (const name of [...BY_PATH, "readSync", "writeSync", "closeSync"]) {
  const original = fs[name];
  fs[name] = function (target, ...rest) {
    const isOurs = descriptors.has(target) || String(target).startsWith(process.env.FAIL_UNDER);
    const cannotFail = name === "closeSync" && descriptors.get(target) === "r";
    const fails = isOurs && !cannotFail && --globalThis.failAt === 0;
    const result = fails && name !== "closeSync" ? undefined : original.call(this, target, ...rest);
    if (name === "closeSync") descriptors.delete(target);
    if (fails)
      throw Object.assign(new Error(`ENOSPC: no space left on device, ${name}`), {
        code: "ENOSPC",
      });
    if (isOurs && name === "openSync") descriptors.set(result, rest[0] ?? "r");
    return result;
  };
}
syncBuiltinESMExports();
