// Bundles src/ into dist/. Every run pays for loading in the driver and again in each executor, so
// nearly all of vonk is one CommonJS script, whose compiled code V8 can keep between runs.
import { build } from "esbuild";
import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { builtIns, bundledPackages, licencesOf, staticRequire } from "./bundle-plugins.js";

const root = fileURLToPath(new URL("..", import.meta.url));

/** dist/vonk.cjs exports a function for each, which runs that module and returns its exports. */
const PARTS = {
  api: "src/index.ts",
  runningCopy: "src/closure/process/running-copy.ts",
  launch: "src/backend/local/launch.ts",
  cli: "src/cli/main.ts",
  executor: "src/backend/local/executor-main.ts",
  sparkExecutor: "src/backend/spark/executor/main.ts",
};

/** Packages that most runs load. Node would take longer to find them than to run them. */
const BUNDLED = ["acorn", "commander", "eslint-scope", "pretty-bytes", "pretty-ms", "tinyqueue"];

// The declarations in dist/types take far longer to make, so only `npm install` renews them.
const dist = new URL("../dist/", import.meta.url);
mkdirSync(dist, { recursive: true });
for (const name of readdirSync(dist)) {
  if (name !== "types") rmSync(new URL(name, dist), { recursive: true });
}

await import("./wasm.js");

// It is compiled on the user's machine, against their own Spark.
cpSync(new URL("../src/backend/spark/bridge", import.meta.url), new URL("bridge", dist), {
  recursive: true,
});

// The script and style that every HTML report holds.
await build({
  absWorkingDir: root,
  entryPoints: ["src/console/report/page/main.tsx", "src/console/report/page/style.css"],
  entryNames: "report-page",
  outdir: "dist",
  bundle: true,
  minify: true,
  banner: {
    js: "/*! Holds dagre, graphlib, Preact, pretty-bytes and pretty-ms, under the MIT licence. */",
  },
  target: "es2023",
  logLevel: "warning",
});

const forNode = {
  absWorkingDir: root,
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
};

const asCommonJs = {
  ...forNode,
  define: { "import.meta.url": "bundleUrl" },
  banner: {
    js: '"use strict";\nconst bundleUrl = require("node:url").pathToFileURL(__filename).href;',
  },
};

// These start without Node's loader of ES modules.
await build({
  ...asCommonJs,
  entryPoints: {
    cli: "src/cli/start.ts",
    "executor-start": "src/backend/local/executor-start.cts",
    "guard-thread": "src/backend/guard/guard-thread.ts",
    "transfer-thread": "src/io/fs/remote/thread/main.ts",
  },
  outExtension: { ".js": ".cjs" },
});

// Threads load these, but for the dashboard, whose packages cannot be required.
await build({
  ...forNode,
  entryPoints: {
    scratch: "src/backend/scratch.ts",
    "loader-hooks": "src/cli/loader/hooks-thread.ts",
    "spark-link": "src/backend/spark/link-thread.ts",
    "ui-thread": "src/console/ui/ui-thread.ts",
    dashboard: "src/console/dashboard/dashboard.tsx",
  },
  format: "esm",
  packages: "external",
});

// A module runs when it is first needed, so one that is behind `import()` costs other jobs nothing.
const { metafile, outputFiles } = await build({
  ...asCommonJs,
  stdin: {
    contents: Object.entries(PARTS)
      .map(([name, file]) => `exports.${name} = () => require("./${file}");`)
      .join("\n"),
    resolveDir: root,
  },
  outdir: undefined,
  outfile: "dist/vonk.cjs",
  metafile: true,
  write: false,
  // `import()` becomes `require`. src/common/import-module.ts has the real one.
  supported: { "dynamic-import": false },
  // Three processes read, check and copy this text at every start. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  footer: { js: "// The licences of the packages in this file are in licences.txt." },
  plugins: [staticRequire, builtIns, bundledPackages(BUNDLED)],
});
// V8 holds ASCII in half the memory. esbuild leaves other characters in comments and regular expressions.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync(outputFiles[0].path, outputFiles[0].text.replace(/[\x80-\uffff]/g, escaped));
writeFileSync(new URL("licences.txt", dist), licencesOf(Object.keys(metafile.inputs), root));

// The ES modules that lead into the bundle. One has to name each export that it passes on.
const { metafile: api } = await build({
  ...forNode,
  entryPoints: [PARTS.api],
  bundle: false,
  format: "esm",
  metafile: true,
  write: false,
});
const names = Object.values(api.outputs)[0].exports.join(", ");
const doors = {
  "index.js": `export const { ${names} } = bundle.runningCopy().runningExports(bundle.api);`,
  "exports.js": `export const { ${names} } = bundle.api();`,
  "spark-executor.js": "bundle.sparkExecutor();",
};
for (const [name, statement] of Object.entries(doors)) {
  writeFileSync(
    new URL(name, dist),
    `import { createRequire } from "node:module";

const bundle = createRequire(import.meta.url)("./vonk.cjs");
${statement}
`,
  );
}
