// Writes dist/types/index.d.ts: one file with the public types, and none of the engine's.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

const inRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const folder = inRoot("dist/types");
const entry = inRoot("dist/types/index.d.ts");
const clear = () => rmSync(folder, { recursive: true, force: true });

clear();
const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"));
execFileSync(process.execPath, [tsc, "-p", inRoot("tsconfig.types.json")], { stdio: "inherit" });

const bundle = await rollup({
  input: entry,
  external: /^node:/,
  plugins: [dts()],
});
clear();
// TypeScript 6 loads Node's types, such as Buffer, only when asked.
await bundle.write({ file: entry, banner: '/// <reference types="node" />' });
