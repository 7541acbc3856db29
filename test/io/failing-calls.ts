import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

/** Runs `work` while the nth call that changes the disk fails as on a full one. */
export async function withFailingCall(nth: number, work: () => Promise<unknown>) {
  const names = [
    "mkdirSync",
    "mkdtempSync",
    "openSync",
    "renameSync",
    "writeSync",
    "writeFileSync",
  ];
  const originals = names.map((name) => [name, (fs as any)[name]]);
  let calls = 0;
  for (const [name, original] of originals) {
    (fs as any)[name] = (...args: unknown[]) => {
      if (++calls !== nth) return original(...args);
      throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
    };
  }
  syncBuiltinESMExports();
  try {
    const error = await work().then(
      () => undefined,
      (error) => error,
    );
    return { error, metFault: calls >= nth };
  } finally {
    Object.assign(fs, Object.fromEntries(originals));
    syncBuiltinESMExports();
  }
}
