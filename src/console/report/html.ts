import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { ReportData } from "./report-data.ts";

/** One page that holds its data, script and style. It may fetch nothing but its live updates. */
export function reportHtml(data: ReportData): string {
  const script = builtAsset("report-page.js");
  const style = builtAsset("report-page.css");
  const updates = data.isLive ? "; connect-src 'self'" : "";
  const policy = `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; img-src data:${updates}`;
  // The run's data appears only in this element, which only a "<" could end.
  const json = JSON.stringify(data).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>vonk report</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>This report is drawn by a script inside it. Open the file in a browser that may run scripts.</noscript>
<script type="application/json" id="run">${json}</script>
<script>${script}</script>
</body>
</html>
`;
}

/** scripts/build.js makes these from page/. */
function builtAsset(name: string): string {
  const root = dirname(createRequire(import.meta.url).resolve("vonk/package.json"));
  return readFileSync(join(root, "dist", name), "utf8");
}

function hash(text: string): string {
  const { createHash } = process.getBuiltinModule("node:crypto");
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
