import { expect } from "chai";
import { once } from "node:events";
import type { Browser, Page } from "playwright-core";
import { startVonk, type RunningCommand } from "../test/support/command.ts";
import { MARKUP } from "../test/support/eventful-job.ts";
import { launchChromium } from "./chromium.ts";

describe("the UI in Chromium", () => {
  let browser: Browser;
  let page: Page;
  let shell: RunningCommand;
  let errors: string[];

  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());
  beforeEach(async () => {
    shell = startVonk(["shell", "--ui", "--master", "local[2]", "-c", "spark.ui.port=0"]);
    const [line] = await once(shell.child.stderr, "data");
    errors = [];
    page = await browser.newPage({ reducedMotion: "reduce" });
    page.on("pageerror", (error) => errors.push(String(error)));
    await page.goto(/http\S+/.exec(line)![0]);
  });
  afterEach(async () => {
    shell.child.kill();
    await page.close();
    expect(errors).to.deep.equal([]);
  });

  const type = (line: string) => shell.child.stdin.write(`${line}\n`);
  const shows = (selector: string, hasText: string | RegExp) =>
    page.locator(selector, { hasText }).first().waitFor();

  it("follows the run, then keeps the reader's place, and shows the end", async () => {
    type("const pairs = sc.range(0, 99, 1, 20).map((n) => [n % 9, n]).groupByKey(20).cache()");
    type("pairs.count()");
    await shows("#job h2", "Job 0");
    type("pairs.count()");
    await shows("#job h2", "Job 1");

    await page.getByRole("button", { name: "Zoom in" }).click();
    await page.getByRole("group", { name: "Tasks" }).getByRole("button", { name: "Next" }).click();
    await page.locator("summary", { hasText: "Storage" }).click();
    await page.getByRole("searchbox").fill("count");
    await page.evaluate(
      `getSelection().selectAllChildren(document.querySelector("#stage h2")); scrollTo(0, 400)`,
    );
    const place = () =>
      page.evaluate(`JSON.stringify([
        document.querySelector("#stage").getBoundingClientRect().top,
        String(getSelection()),
        document.activeElement.value,
        document.querySelector(".dag svg").getAttribute("width"),
        document.querySelector("#stage .pager span").textContent,
        document.querySelector("details[open]").textContent,
        performance.timeOrigin,
      ])`);
    const before = await place();
    expect(before).to.match(/Stage 3.*"count".*9–16 of 20.*ShuffledRDD.*20 of 20/);
    type(`sc.setJobDescription(${JSON.stringify(MARKUP)})`);
    type("pairs.count()");
    await shows(".jobs a", MARKUP);
    expect(await place()).to.equal(before);

    await page.getByRole("button", { name: "Follow the run" }).click();
    await shows("#job h2", MARKUP);
    expect(await page.locator("img").count()).to.equal(0);
    shell.child.stdin.end();
    expect((await shell.result).status).to.equal(0);
    await shows(".connection", "The run has ended");
    await shows("header", "3 jobs succeeded");
  });

  it("shows what each executor runs, and says when the driver has been killed", async () => {
    type("sc.range(0, 1, 1, 1).foreach(() => new Promise((end) => setTimeout(end, 60_000)))");
    await shows(".stage", "running");
    await page.locator("summary", { hasText: "Executors" }).click();
    await shows("details[open]", "stage 0, partition 0");
    shell.child.kill("SIGKILL");
    await shows(".connection", "no longer answers");
    await shows(".stage", "unfinished");
  });
});
