import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted, duration, exactly } from "../../quantities.ts";
import type { Finding } from "../findings.ts";
import type { ReportJob } from "../report-data.ts";
import { Resumption } from "./reuse.tsx";
import { linkTo, type Run } from "./run.ts";
import { ABORT, amount, Badge, callFigures, ErrorBox, Figures, Size } from "./widgets.tsx";

const FINDINGS_AT_FIRST = 4;

/** The statuses with which a shell reports a signal. */
const SIGNALS: Readonly<Record<number, string>> = { 129: "SIGHUP", 130: "Ctrl-C", 143: "SIGTERM" };

export function Overview({ run, onFollow }: { run: Run; onFollow?: () => void }): JSX.Element {
  const { application, lastTime, totals, jobs, stages, executors, forgotten, isLive } = run.data;
  const { accumulators } = run.data;
  const style = { dateStyle: "medium", timeStyle: "medium" } as const;
  const started = new Date(application.startTime).toLocaleString(undefined, style);
  const about = [started, application.sparkProperties["spark.master"], application.appId];
  const ran = stages.filter(({ submissionTime }) => submissionTime !== undefined).length;
  const [kind, text] = outcome(run);
  return (
    <>
      <header>
        <p class="brand">vonk report</p>
        <div class="title">
          <h1>{application.appName}</h1>
          <Badge kind={kind} text={text} />
        </div>
        <p class="muted">{about.filter(Boolean).join(" · ")}</p>
      </header>
      {isLive && <Connection run={run} onFollow={onFollow} />}
      <Failure run={run} />
      <Figures
        items={[
          [
            "Time",
            duration(lastTime - application.startTime),
            counted(executors.length, "executor"),
          ],
          ["Jobs", exactly(jobs.length + forgotten.jobs), `${counted(ran, "stage")} run`],
          ["Tasks", exactly(totals.finishedTasks), counted(totals.retries, "retry", "retries")],
          amount("Read", totals.inputBytes, totals.inputRecords),
          amount("Shuffled", totals.shuffleWriteBytes, totals.shuffleWriteRecords),
          totals.spilledBytes > 0 && ["Spilled", <Size of={totals.spilledBytes} />, "to disk"],
          totals.outputRecords > 0 && amount("Written", totals.outputBytes, totals.outputRecords),
          ...callFigures(totals),
        ]}
      />
      {accumulators.length > 0 && (
        <p class="accumulators" role="group" aria-label="Accumulators">
          {accumulators.map(({ id, name, value }) => (
            <span key={id}>
              <span class="muted">{name}</span> <b>{exactly(value)}</b>
            </span>
          ))}
        </p>
      )}
      {forgottenNote(run)}
      <Resumption run={run} />
      {jobs.length > 0 && <Findings run={run} />}
    </>
  );
}

function outcome({ data, isRunning, isCutOff }: Run): [kind: string, text: string] {
  const { jobs, application, forgotten } = data;
  const { failure, endTime } = application;
  const count = (state: ReportJob["state"]): number =>
    jobs.filter((it) => it.state === state).length;
  if (failure && failure.exitCode in SIGNALS) {
    return ["cancelled", `stopped by ${SIGNALS[failure.exitCode]}`];
  }
  if (failure) return ["failed", "failed"];
  if (isRunning) return ["active", "running"];
  if (isCutOff) return ["active", "no longer answers"];
  if (count("failed") > 0) return ["failed", `${counted(count("failed"), "job")} failed`];
  if (endTime === undefined) return ["active", "the log stops before the end"];
  if (count("running") > 0) return ["active", "stopped early"];
  if (count("cancelled") > 0)
    return ["cancelled", `${counted(count("cancelled"), "job")} cancelled`];
  if (jobs.length === 0) return ["skipped", "no jobs"];
  const which = forgotten.jobs > 0 ? "the last " : "";
  return ["complete", `${which}${counted(jobs.length, "job")} succeeded`];
}

/** It floats, so that a reader further down the page sees it too. */
function Connection({ run, onFollow }: { run: Run; onFollow?: () => void }): JSX.Element {
  const ending = run.isCutOff
    ? "The run no longer answers, and may have been killed. This is the last that it sent."
    : "The run has ended. This is its final state.";
  return (
    <p class={`connection ${run.isRunning ? "active" : "skipped"}`}>
      <span role="status">{run.isRunning ? "Live" : ending}</span>
      {onFollow && <button onClick={onFollow}>Follow the run</button>}
    </p>
  );
}

function Failure({ run: { data, fatalJob } }: { run: Run }): JSX.Element | null {
  const { failure } = data.application;
  if (!failure || failure.exitCode in SIGNALS) return null;
  const place = fatalJob ? [" in ", jobLink(fatalJob, "job")] : failure.error && " in the driver";
  return (
    <section class="card" id="failure">
      <h2>
        The run failed{place} <span class="muted">{`exit status ${failure.exitCode}`}</span>
      </h2>
      {failure.error && <ErrorBox text={failure.error} />}
    </section>
  );
}

function jobLink(job: ReportJob, word: string): JSX.Element {
  return <a href={linkTo(job)} data-reveals="job">{`${word} ${job.jobId}`}</a>;
}

function forgottenNote({ data: { forgotten } }: Run): ComponentChildren {
  const parts = (["job", "stage", "task"] as const)
    .filter((kind) => forgotten[`${kind}s`] > 0)
    .map((kind) => counted(forgotten[`${kind}s`], kind));
  if (parts.length === 0) return undefined;
  const list = new Intl.ListFormat("en").format(parts);
  return <p class="muted">{`This run is long, so its earliest ${list} are left out.`}</p>;
}

function Findings({ run }: { run: Run }): JSX.Element | null {
  const { jobs, stages, application, totals } = run.data;
  const [showsAll, setShowsAll] = useState(false);
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    if (showsAll) list.current!.children[FINDINGS_AT_FIRST].querySelector("a")?.focus();
  }, [showsAll]);

  const failures = jobs.filter((job) => job.failureReason !== undefined && job !== run.fatalJob);
  const items = [...failures, ...stages.flatMap((stage) => run.findingsOf(stage))];
  if (items.length === 0) {
    const hadTrouble = application.failure || totals.retriedCalls + totals.failedRecords > 0;
    return hadTrouble ? null : <p class="all-clear">No skew, spill or retries.</p>;
  }
  const failure = (job: ReportJob): JSX.Element => (
    <li key={job.jobId}>
      <Badge kind={job.state} />
      <p class="brief">
        {jobLink(job, "Job")}
        {job.state === "failed" && application.failure?.error && ", which did not end the run"}
        {`: ${job.failureReason!.replace(ABORT, "").split("\n", 1)}`}
      </p>
    </li>
  );
  const cost = (finding: Finding): JSX.Element => {
    const { stageId, kind } = finding;
    const job = run.jobThatRan(stageId);
    const link = (
      <a href={job && linkTo(job, stageId)} data-reveals="stage">{`Stage ${stageId}`}</a>
    );
    return <FindingItem key={`${kind} ${stageId}`} finding={finding} lead={[link, ": "]} />;
  };
  const shown = showsAll ? items : items.slice(0, FINDINGS_AT_FIRST);
  return (
    <section class="card" id="findings">
      <h2>Worth a look</h2>
      <ul class="findings" ref={list}>
        {shown.map((item) => ("jobId" in item ? failure(item) : cost(item)))}
      </ul>
      {shown.length < items.length && (
        <button
          onClick={() => setShowsAll(true)}
        >{`Show ${exactly(items.length - shown.length)} more`}</button>
      )}
    </section>
  );
}

export function FindingItem({
  finding,
  lead,
}: {
  finding: Finding;
  lead?: ComponentChildren;
}): JSX.Element {
  return (
    <li>
      <Badge kind="finding" text={finding.kind} />
      <p>
        {lead}
        {finding.text} <span class="muted">{finding.advice}</span>
      </p>
    </li>
  );
}
