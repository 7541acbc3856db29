#!/usr/bin/env node
// Exactly the versions in package.json's `engines` have this feature. Others fail obscurely.
if (!process.features.require_module) {
  console.error(`vonk needs Node.js 20.19, 22.12 or later, and this is ${process.version}.`);
  process.exit(1);
}
await import("../dist/cli.js");
