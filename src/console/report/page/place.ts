/** What the reader is looking at. The URL's fragment selects it, as in `#job=2&stage=5`. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ReportJob, ReportStage } from "../report-data.ts";
import type { Run } from "./run.ts";

/** After any of these, a live page stops moving on to the job that is running. */
const SIGNS_OF_READING = ["pointerdown", "keydown", "wheel", "scroll", "focusin"];
const MARGIN = 16;
/** How much of a stage's panel a click on its box tries to show. */
const GLIMPSE = 220;

interface Place {
  readonly job?: ReportJob;
  readonly stage?: ReportStage;
}

/** `follow` lets a live page move on with the run again. It is absent while it does. */
export function usePlace(run: Run): Place & { follow?: () => void } {
  const [address, setAddress] = useState(location.hash);
  const [isReading, setReading] = useState(false);
  const [click, setClick] = useState<{ reveal(): void }>();
  const shown = useRef<Place & { address?: string }>({});

  useLayoutEffect(() => {
    addEventListener("hashchange", () => setAddress(location.hash));
    for (const name of SIGNS_OF_READING) {
      addEventListener(name, () => setReading(true), { passive: true });
    }
    addEventListener("click", (event) => {
      const link = (event.target as Element).closest("a[href^='#']");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      const { reveals } = (link as HTMLElement).dataset;
      const takesFocus = !link.closest("nav");
      setAddress(link.getAttribute("href")!);
      setClick({ reveal: () => (reveals ? revealPanel(reveals, takesFocus) : glimpseStage(link)) });
    });
  }, []);
  useLayoutEffect(() => click?.reveal(), [click]);

  const wanted = new URLSearchParams(address.slice(1));
  const kept = isReading && shown.current.address === address ? shown.current : {};
  const jobId = wanted.get("job") ?? `${kept.job?.jobId}`;
  const job = run.data.jobs.find((it) => `${it.jobId}` === jobId) ?? run.mostTellingJob();
  const stageId = wanted.get("stage") ?? `${kept.stage?.stageId}`;
  const stage =
    job &&
    (run.stagesOf(job).find((it) => `${it.stageId}` === stageId) ?? run.mostTellingStage(job));
  shown.current = { job, stage, address };

  const follow = (): void => {
    history.pushState(null, "", location.search);
    setAddress("");
    setReading(false);
  };
  return { job, stage, follow: run.isRunning && (isReading || address) ? follow : undefined };
}

function revealPanel(id: string, takesFocus: boolean): void {
  const panel = document.getElementById(id);
  if (!panel) return;
  if (takesFocus) panel.focus({ preventScroll: true });
  const { top } = panel.getBoundingClientRect();
  if (takesFocus || top < 0 || top > innerHeight / 2) panel.scrollIntoView();
}

/** Scrolls towards the stage's figures, as far as leaves the clicked box on the screen. */
function glimpseStage(box: Element): void {
  const panel = document.getElementById("stage")!.getBoundingClientRect();
  const room = box.getBoundingClientRect().top - MARGIN;
  scrollBy(0, Math.min(room, Math.max(0, panel.top + GLIMPSE - innerHeight)));
}
