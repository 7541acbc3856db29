// Loaded before vonk. Makes one operation on the files under FAIL_UNDER fail as on a full disk:
// the one whose number is in the global `failAt`, counting from when that was set.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const descriptors = new Set();
const BY_PATH = ["openSync", "mkdirSync", "mkdtempSync", "renameSync", "writeFileSync", "readFileSync", "statSync"];

for (const name of [...BY_PATH, "readSync", "writeSync", "closeSync"]) {
  const original = fs[name];
  fs[name] = function (target, ...rest) {
    const isOurs = descriptors.has(target) || String(target).startsWith(process.env.FAIL_UNDER);
    const fails = isOurs && --globalThis.failAt === 0;
    const result = fails && name !== "closeSync" ? undefined : original.call(this, target, ...rest);
    if (name === "closeSync") descriptors.delete(target);
    if (fails) throw Object.assign(new Error(`ENOSPC: no space left on device, ${name}`), { code: "ENOSPC" });
    if (isOurs && name === "openSync") descriptors.add(result);
    return result;
  };
}
syncBuiltinESMExports();
