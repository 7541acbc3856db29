import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ReportData } from "../../src/console/report/report-data.ts";

export function dataOfPage(html: string): ReportData {
  return JSON.parse(/<script type="application\/json" id="run">(.*?)<\/script>/s.exec(html)![1]);
}

export function dataIn(...path: string[]): ReportData {
  return dataOfPage(readFileSync(join(...path), "utf8"));
}
