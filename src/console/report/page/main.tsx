/** The report's script. Preact sets every string as text, and on an update changes only what differs. */
import { render, type JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ReportData } from "../report-data.ts";
import { applyUpdate } from "../updates.ts";
import { Environment } from "./environment.tsx";
import { JobList } from "./job-list.tsx";
import { JobPanel, StageTable } from "./job-panel.tsx";
import { Overview } from "./overview.tsx";
import { usePlace } from "./place.ts";
import { Run } from "./run.ts";
import { StagePanel } from "./stage-panel.tsx";

function Report({ first }: { first: ReportData }): JSX.Element {
  const [data, setData] = useState(first);
  const [isCutOff, setCutOff] = useState(false);
  const run = useMemo(() => new Run(data, isCutOff), [data, isCutOff]);
  const { job, stage, follow } = usePlace(run);
  const shownJobId = useRef<number | undefined>(undefined);
  shownJobId.current = job?.jobId;

  useEffect(() => {
    if (!first.isLive) return;
    const updates = new EventSource(`updates${location.search}`);
    let latest = first;
    updates.onmessage = (message) => {
      setData((latest = applyUpdate(latest, JSON.parse(message.data), shownJobId.current)));
      setCutOff(false);
    };
    updates.onerror = () =>
      latest.application.endTime === undefined ? setCutOff(true) : updates.close();
  }, []);

  return (
    <main class={run.isRunning ? "live" : undefined}>
      <Overview run={run} onFollow={follow} />
      {job && (
        <div class="explorer">
          {(data.jobs.length > 1 || data.isLive) && <JobList run={run} selected={job} />}
          <div class="panels" key={job.jobId}>
            <JobPanel run={run} job={job} selected={stage} />
            {stage && <StagePanel key={stage.stageId} run={run} job={job} stage={stage} />}
            <StageTable run={run} job={job} />
          </div>
        </div>
      )}
      <Environment run={run} />
    </main>
  );
}

const first: ReportData = JSON.parse(document.getElementById("run")!.textContent);
document.title = `${first.application.appName} · vonk report`;
render(<Report first={first} />, document.body.appendChild(document.createElement("div")));
