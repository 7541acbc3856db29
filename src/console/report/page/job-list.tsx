import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { duration, exactly } from "../../quantities.ts";
import type { ReportJob } from "../report-data.ts";
import { JOB_STATES, linkTo, type Run } from "./run.ts";
import { revealWithin, stepByKey } from "./widgets.tsx";

const JOBS_WITHOUT_FILTER = 5;
/** A match further into a description than this would be cut off. */
const VISIBLE_CHARACTERS = 36;
const BEFORE_MATCH = 12;

/** A link to each job, with a bar that shows when in the run it ran. */
export function JobList({ run, selected }: { run: Run; selected: ReportJob }): JSX.Element {
  const { jobs, lastTime, isLive } = run.data;
  const list = useRef<HTMLDivElement>(null);
  const [filter, setFilter] = useState("");
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = matching(run, words);
  const tabStop = shown.includes(selected) ? selected : shown[0];

  useLayoutEffect(() => {
    const link = list.current!.querySelector("[aria-current=true]");
    if (link) revealWithin(list.current!, link);
  }, [selected.jobId, filter]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const links = [...list.current!.querySelectorAll("a")];
    const index = stepByKey(event, links.indexOf(event.target as HTMLAnchorElement), links.length);
    if (index === undefined) return;
    links[index].focus();
    location.replace(linkTo(shown[index]));
    document.querySelector("#job h2")!.scrollIntoView({ block: "nearest" });
  };
  const onFilterKey = ({ key }: KeyboardEvent): void => {
    if (key === "Enter") list.current!.querySelector("a")?.click();
    if (key === "ArrowDown") list.current!.querySelector("a")?.focus();
  };
  const start = jobs[0].submissionTime;
  return (
    <nav class="card jobs" aria-label="Jobs">
      {(jobs.length > JOBS_WITHOUT_FILTER || isLive) && (
        <input
          type="search"
          aria-label="Filter jobs"
          placeholder="Filter jobs"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
          onKeyDown={onFilterKey}
        />
      )}
      {words.length > 0 && (
        <small role="status">{`${exactly(shown.length)} of ${exactly(jobs.length)} match`}</small>
      )}
      <div ref={list} onKeyDown={onKeyDown} style={{ "--total": Math.max(1, lastTime - start) }}>
        {shown.map((job) => (
          <JobLink
            key={job.jobId}
            {...{ run, job, start }}
            name={around(words, job.description ?? job.name)}
            isSelected={job === selected}
            isTabStop={job === tabStop}
          />
        ))}
      </div>
    </nav>
  );
}

/** The jobs that have the words as a phrase or, if none has, each of them somewhere. */
function matching(run: Run, words: readonly string[]): readonly ReportJob[] {
  const { jobs } = run.data;
  if (words.length === 0) return jobs;
  const texts = jobs.map((job) =>
    [`job ${job.jobId}`, job.description, job.name, job.group, run.jobWord(job)]
      .join("\n")
      .toLowerCase(),
  );
  const withPhrase = jobs.filter((_, index) => texts[index].includes(words.join(" ")));
  if (withPhrase.length > 0) return withPhrase;
  return jobs.filter((_, index) => words.every((word) => texts[index].includes(word)));
}

/** Long descriptions often begin alike, so the part that matches is shown. */
function around(words: readonly string[], text: string): string {
  if (words.length === 0) return text;
  const places = [words.join(" "), ...words].map((it) => text.toLowerCase().indexOf(it));
  const place = places.find((it) => it >= 0) ?? 0;
  return place > VISIBLE_CHARACTERS ? `…${text.slice(place - BEFORE_MATCH)}` : text;
}

interface JobLinkProps {
  readonly run: Run;
  readonly job: ReportJob;
  readonly start: number;
  readonly name: string;
  readonly isSelected: boolean;
  readonly isTabStop: boolean;
}

function JobLink({ run, job, start, name, isSelected, isTabStop }: JobLinkProps): JSX.Element {
  const { kind, sign } = JOB_STATES[job.state];
  const [word, time] = [run.jobWord(job), run.elapsed(job)];
  return useMemo(
    () => (
      <a
        href={linkTo(job)}
        class={kind}
        title={job.description ?? job.name}
        data-reveals="job"
        aria-current={isSelected}
        tabindex={isTabStop ? 0 : -1}
      >
        <span class="sign" role="img" aria-label={word}>
          {sign}
        </span>
        <b>{`Job ${job.jobId}`}</b>
        <span class="muted">{duration(time)}</span>
        <span class="name">{name}</span>
        <span class="span">
          <i style={{ "--start": job.submissionTime - start, "--length": time }} />
        </span>
      </a>
    ),
    [job, word, time, start, name, isSelected, isTabStop],
  );
}
