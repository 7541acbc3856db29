// Fails one operation on a journal's files, in whichever process makes it: the one at which the
// number in the file `countdown` reaches 0.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const real = { ...fs };
const descriptors = new Set();

function isTimeToFail() {
  const file = real.existsSync("countdown") ? real.openSync("countdown", "r+") : undefined;
  if (file === undefined) return false;
  const bytes = Buffer.alloc(8);
  const left = Number(bytes.toString("latin1", 0, real.readSync(file, bytes)));
  if (left > 0) real.ftruncateSync(file, real.writeSync(file, String(left - 1), 0));
  real.closeSync(file);
  return left === 1;
}

for (const name of ["open", "read", "write", "close", "fstat", "mkdir", "readdir"]) {
  fs[`${name}Sync`] = (target, ...rest) => {
    const isJournal = descriptors.has(target) || /\bjournals\b./.test(String(target));
    if (name === "close") descriptors.delete(target);
    if (isJournal && isTimeToFail())
      throw Object.assign(new Error(`EIO: i/o error, ${name}`), { code: "EIO" });
    const result = real[`${name}Sync`](target, ...rest);
    if (isJournal && name === "open") descriptors.add(result);
    return result;
  };
}
syncBuiltinESMExports();
