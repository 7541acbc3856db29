// Loaded before vonk, in the driver and in executors. It counts their operations on the files under
// FAULT_UNDER together, and at number FAULT_AT does what FAULT says: "fail" or "kill".
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const { FAULT, FAULT_AT, FAULT_UNDER, FAULT_COUNTER } = process.env;
const { writeSync, fstatSync } = fs;
const counter = fs.openSync(FAULT_COUNTER, "a");
const isExecutor = /executor-start/.test(process.argv[1]);
const descriptors = new Set();
const OPERATIONS =
  "open mkdir mkdtemp rename link unlink copyFile writeFile readFile readdir read write fsync rmdir chmod";

for (const name of OPERATIONS.split(" ").map((it) => `${it}Sync`)) {
  const original = fs[name];
  fs[name] = function (target, ...rest) {
    const isOurs = descriptors.has(target) || String(target).startsWith(FAULT_UNDER);
    if (isOurs) writeSync(counter, ".");
    if (isOurs && fstatSync(counter).size === Number(FAULT_AT)) {
      if (FAULT === "fail") {
        const message = `ENOSPC: no space left on device, ${name} '${target}'`;
        throw Object.assign(new Error(message), { code: "ENOSPC", errno: -28 });
      }
      if (isExecutor) process.kill(process.ppid, "SIGKILL");
      process.kill(process.pid, "SIGKILL");
    }
    const result = original.call(this, target, ...rest);
    if (name === "openSync") descriptors[isOurs ? "add" : "delete"](result);
    return result;
  };
}
syncBuiltinESMExports();
