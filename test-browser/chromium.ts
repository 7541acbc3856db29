import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser } from "playwright-core";

export function launchChromium(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ??
    (process.env.PATH ?? "")
      .split(delimiter)
      .flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((n) => join(dir, n)))
      .find(existsSync);
  if (executablePath) return chromium.launch({ executablePath });
  throw new Error("These tests need Chromium. Put it on PATH, or set CHROMIUM to its path.");
}
