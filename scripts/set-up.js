// Lets `npm start` and `npm test` work on a fresh clone: installs what is missing, then builds.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (existsSync(new URL("../node_modules/.package-lock.json", import.meta.url))) {
  await import("./build.js");
} else {
  // npm reports on stderr here, because stdout belongs to the job's results.
  execSync("npm ci --include=dev", { stdio: ["ignore", process.stderr, process.stderr] });
}
