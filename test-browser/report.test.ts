import { expect } from "chai";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { vonk } from "../test/support/command.ts";
import { MARKUP, runEventfulJob } from "../test/support/eventful-job.ts";
import { launchChromium } from "./chromium.ts";

const JOBS = fileURLToPath(new URL("../jobs/", import.meta.url));

async function reportOf(job: string, expectedStatus = 0) {
  const { dir, status, stderr } = await vonk(["submit", "--report", "run.html", "job.ts"], {
    files: { "job.ts": job },
  });
  expect(status, stderr).to.equal(expectedStatus);
  return join(dir, "run.html");
}

describe("the report in Chromium", () => {
  let browser: Browser;
  let page: Page;
  let eventful: string;
  /** Errors, and requests for anything but the page itself. */
  let trouble: string[];

  before(async () => {
    browser = await launchChromium();
    eventful = (await runEventfulJob("--name", MARKUP)).report;
  });
  after(() => browser?.close());
  afterEach(async () => {
    await page.close();
    expect(trouble).to.deep.equal([]);
  });

  async function open(file: string, address = "", options: BrowserContextOptions = {}) {
    const url = pathToFileURL(file).href;
    trouble = [];
    page = await browser.newPage({ offline: true, reducedMotion: "reduce", ...options });
    page.on("pageerror", (error) => trouble.push(String(error)));
    page.on("console", (message) => trouble.push(message.text()));
    page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()));
    await page.goto(url + address);
  }

  const textOf = (selector: string) => page.locator(selector).innerText();
  const showsStage = (id: number) =>
    page.locator("#stage h2", { hasText: `Stage ${id} ` }).waitFor();
  const showsJob = (id: number) => page.locator("#job h2", { hasText: `Job ${id} ` }).waitFor();

  async function isOnScreen(locator: Locator) {
    const { x, y, width, height } = (await locator.boundingBox())!;
    const screen = page.viewportSize()!;
    return x >= 0 && y >= 0 && x + width <= screen.width && y + height <= screen.height;
  }

  it("opens on the failed job with its error, and keeps names and errors as text", async () => {
    await open(eventful);
    await showsJob(2);
    expect(await textOf("#job .error")).to.include(MARKUP);
    expect(await textOf("#stage")).to.include("Failed attempts");
    expect(await textOf("h1")).to.equal(MARKUP);
    await page.getByRole("link", { name: "Job 0" }).click();
    await page.locator(".stage", { hasText: "Stage 1" }).click();
    expect(await textOf("#stage")).to.include(MARKUP);
    expect(await page.title()).to.equal(`${MARKUP} · vonk report`);
    expect(await page.locator("img").count()).to.equal(0);
  });

  it("shows a cancelled job as cancelled, with its reason and no error", async () => {
    const job = `export default async (sc) => {
      sc.addSparkListener({ onTaskStart: () => setImmediate(() => sc.cancelAllJobs()) });
      await sc.range(0, 1).mapAsync(() => new Promise((done) => setTimeout(done, 30_000))).count().catch(() => {});
    }`;
    await open(await reportOf(job));
    await showsJob(0);
    expect(await textOf("header")).to.match(/1 job cancelled/i);
    expect(await textOf("#job")).to.include("Job cancelled because");
    expect(await page.locator(":is(.badge, .stage, .jobs a).failed, .error").count()).to.equal(0);
  });

  it("draws a job's stages from left to right, with skipped and cached ones marked", async () => {
    await open(eventful, "#job=1");
    const stages = page.locator(".dag svg .stage");
    const states = await stages.locator(".state").allTextContents();
    expect(states).to.deep.equal(["skipped", "done", "done", "done"]);
    expect(await page.locator(".arrow").count()).to.equal(3);
    expect(await page.locator(".step.cached").textContent()).to.match(/reduceByKey.*cached/);
    const [first, last] = [await stages.first().boundingBox(), await stages.last().boundingBox()];
    expect(first!.x + first!.width).to.be.below(last!.x);
  });

  it("shows a clicked stage's RDDs, sizes and tasks, and goes back with the browser", async () => {
    await open(eventful, "#job=1&stage=2");
    await page.getByRole("link", { name: "stage 0 of job 0" }).click();
    await showsStage(0);
    expect(await textOf("#stage")).to.match(/MapPartitionsRDD\[\d\]\s+map at job\.ts:6/);
    expect(await textOf("#stage .figures")).to.match(/Shuffle write\s+[\d.]+ kB\s+4,000 records/);
    await page.locator(".stage", { hasText: "Stage 1" }).click();
    await showsStage(1);
    await page.locator(".timeline").hover({ position: { x: 300, y: 10 } });
    expect(await textOf(".readout")).to.match(/^Partition \d · executor \d .* 2,000 records read/);
    await page.goBack();
    await showsStage(0);
  });

  it("points out skew, spill and retries, each with a link to its stage", async () => {
    await open(eventful);
    for (const more of await page.getByRole("button", { name: /^Show \d+ more/ }).all()) {
      await more.click();
    }
    const findings = await textOf("#findings");
    expect(findings).to.match(/Stage 1: 2 tasks ran short of memory and spilled/);
    expect(findings).to.match(/Stage 0: A task failed and was tried again\.\s.*a passing fault/);
    expect(findings).to.match(/Stage 5: Partition 0 read 60\.7K records, 97% of the stage's/);
    await page.locator("#findings li", { hasText: "skew" }).last().getByRole("link").click();
    await showsJob(1);
    await showsStage(5);
    await page.locator("#failure").getByRole("link").click();
    await showsJob(2);
  });

  it("works by keyboard alone", async () => {
    await open(eventful, "#job=0");
    const tabTo = async (selector: string) => {
      for (let presses = 0; presses < 20; presses++) {
        await page.keyboard.press("Tab");
        if ((await page.locator(`${selector}:focus`).count()) > 0) return;
      }
      throw new Error(`Tab never reached ${selector}`);
    };
    await tabTo(".jobs a");
    await page.keyboard.press("ArrowDown");
    await showsJob(1);
    await tabTo(".stage");
    await page.keyboard.press("End");
    await showsStage(5);
    await page.keyboard.press("ArrowLeft");
    await showsStage(4);
    await tabTo(".timeline");
    await page.keyboard.press("Home");
    expect(await textOf(".readout")).to.match(/^Partition \d/);
    await tabTo("summary");
    await page.keyboard.press("Enter");
    expect(await textOf("details[open]")).to.include("Tasks done");
  });

  it("is light on dark in dark mode, and fits a phone", async () => {
    await open(eventful, "#job=1", { colorScheme: "dark", viewport: { width: 360, height: 700 } });
    const brightness = (property: string) =>
      page.evaluate(`Number(getComputedStyle(document.body).${property}.match(/\\d+/g)[1])`);
    expect(await brightness("backgroundColor")).to.be.below(40);
    expect(await brightness("color")).to.be.above(200);
    expect(await page.evaluate("document.documentElement.scrollWidth")).to.equal(360);
  });

  it("stays small at 10,000 tasks, and still reaches each of them", async () => {
    await open(await reportOf("export default (sc) => sc.range(0, 1e4, 1, 1e4).count();"));
    expect(await page.locator("*").count()).to.be.below(1000);
    const tasks = page.getByRole("group", { name: "Tasks" });
    await tasks.getByRole("button", { name: "Partition" }).click();
    await tasks.getByRole("button", { name: "Next" }).click();
    expect(await tasks.locator("td").first().innerText()).to.equal("9991");
    expect(await tasks.innerText()).to.include("9–16 of 10,000");
    await page.locator(".timeline").press("End");
    expect(await textOf(".readout")).to.match(/^Partition 999\d /);
  });

  it("draws a job of very many stages a part at a time", async () => {
    await open(
      await reportOf(`export default (sc) => {
        let rdd = sc.parallelize([1], 1);
        for (let i = 0; i < 99; i++) rdd = rdd.repartition(1);
        return rdd.count();
      };`),
      "#job=0&stage=0",
    );
    expect(await textOf("#job")).to.include("60 of 100 stages are drawn");
    await page.locator(".stage").first().press("End");
    await showsStage(99);
    expect(await page.locator(".stage:focus").textContent()).to.include("Stage 99");
  });

  it("opens on the error that ended the run, and marks the other side of a join cancelled", async () => {
    const job = `export default async (sc) => {
      await sc.range(0, 1).foreach(() => { throw new Error("a caught one"); }).catch(() => {});
      const slow = sc.range(0, 1, 1, 1).mapAsync((n) => new Promise((end) => setTimeout(end, 500, [n, n])));
      const bad = sc.range(0, 1, 1, 1).map(() => { throw new Error("fatal", { cause: new Error("the cause") }); });
      await bad.join(slow).count();
    }`;
    await open(await reportOf(job, 1));
    await showsJob(1);
    await showsStage(1);
    expect(await textOf("#failure")).to.match(
      /failed in job 1.*fatal.*Caused by: Error: the cause/s,
    );
    expect(await textOf("#findings")).to.match(/Job 0, which did not end the run: .*a caught one/);
    const states = await page.locator(".stage .state").allTextContents();
    expect(states).to.deep.equal(["failed", "cancelled", "not run"]);
  });

  it("shows a run as failed when the driver throws after its jobs have succeeded", async () => {
    const job = `export default async (sc) => {
      await sc.range(0, 1).count();
      throw new Error(${JSON.stringify(MARKUP)});
    }`;
    await open(await reportOf(job, 1));
    expect(await textOf("header .badge.failed")).to.equal("failed");
    expect(await textOf("#failure"))
      .to.include("failed in the driver")
      .and.include(MARKUP);
  });

  it("draws 20 rounds of PageRank as one chain that fits, zooms, and keeps a clicked box in view", async () => {
    const job = [join(JOBS, "pagerank.ts"), join(JOBS, "data/links.txt"), "20"];
    const { dir } = await vonk(["submit", "--report", "run.html", ...job]);
    await open(join(dir, "run.html"), "#job=0");
    const overflow = () =>
      page
        .locator(".dag")
        .evaluate((it) => it.scrollWidth - it.clientWidth + it.scrollHeight - it.clientHeight);
    expect([
      await page.locator(".stage").count(),
      await page.locator(".arrow").count(),
    ]).to.deep.equal([25, 25]);
    expect(await overflow()).to.equal(0);
    for (const width of [1280, 400]) {
      await page.setViewportSize({ width, height: 720 });
      const box = page.locator(".stage").nth(width === 400 ? 5 : 9);
      await box.click();
      await page.getByTitle("Show at full size").click();
      expect(await box.textContent()).to.include("pagerank.ts:");
      await box.click();
      expect(await isOnScreen(box)).to.equal(true);
      await page.getByRole("button", { name: "Fit" }).click();
      expect(await overflow()).to.equal(0);
    }
  });

  it("finds one of 200 jobs by its description, and brings its heading into view", async () => {
    const job = `export default async (sc) => {
      for (let i = 0; i < 200; i++) {
        sc.setJobDescription("a long beginning ".repeat(20) + \`for customer \${1000 + i}\`);
        await sc.range(0, 1, 1, 1).count();
      }
    }`;
    await open(await reportOf(job), "", { viewport: { width: 400, height: 700 } });
    await page.getByRole("searchbox", { name: "Filter jobs" }).fill("Customer 1137");
    expect(await textOf(".jobs a")).to.include("for customer 1137");
    await page.locator(".jobs a").click();
    await showsJob(137);
    expect(await isOnScreen(page.locator("#job h2"))).to.equal(true);
  });

  it("says so when no job ran", async () => {
    await open(await reportOf("export default () => {};"));
    expect(await textOf("header")).to.include("no jobs");
  });
});
