import { JOB_DESCRIPTION, JOB_GROUP, JOB_TAGS } from "./engine/job-control.ts";
import { SourceFunctions } from "./sources.ts";

/** A context's ways to label jobs and to cancel them. A label holds for the actions called after it. */
export abstract class JobControlFunctions extends SourceFunctions {
  /** Puts later jobs in a group, which `cancelJobGroup` can cancel together. */
  setJobGroup(groupId: string, description?: string): void {
    this.setLocalProperty(JOB_GROUP, groupId);
    this.setLocalProperty(JOB_DESCRIPTION, description ?? null);
  }

  /** Takes later jobs out of the group, and drops the description. */
  clearJobGroup(): void {
    this.setLocalProperty(JOB_GROUP, null);
    this.setLocalProperty(JOB_DESCRIPTION, null);
  }

  /** Describes later jobs for listeners, the dashboard and the report. */
  setJobDescription(description: string | null): void {
    this.setLocalProperty(JOB_DESCRIPTION, description);
  }

  /** Sets a value that the tasks of later jobs read from their `TaskContext`. Null removes it. */
  setLocalProperty(key: string, value: string | null): void {
    this.engine.control.set(key, value);
  }

  /** What `setLocalProperty` has set, or null. */
  getLocalProperty(key: string): string | null {
    return this.engine.control.properties.get(key) ?? null;
  }

  /** Adds a tag to later jobs, for `cancelJobsWithTag`. */
  addJobTag(tag: string): void {
    const isValid = typeof tag === "string" && /^[^,]+$/.test(tag);
    this.engine.call("addJobTag").require(isValid, "A tag must be some text without commas", tag);
    this.engine.control.tags = this.getJobTags().add(tag);
  }

  /** Adds several tags. */
  addJobTags(tags: Iterable<string>): void {
    for (const tag of tags) this.addJobTag(tag);
  }

  /** Takes several tags off later jobs. */
  removeJobTags(tags: Iterable<string>): void {
    for (const tag of tags) this.removeJobTag(tag);
  }

  /** Takes a tag off later jobs. */
  removeJobTag(tag: string): void {
    this.engine.control.tags = new Set([...this.getJobTags()].filter((other) => other !== tag));
  }

  /** Takes all tags off later jobs. */
  clearJobTags(): void {
    this.engine.control.tags = new Set();
  }

  /** The tags that later jobs get. */
  getJobTags(): Set<string> {
    return this.engine.control.tags;
  }

  /**
   * Calls `body`, and cancels the actions that it calls, also after an `await`, when `signal` aborts.
   *
   * @example await sc.withSignal(AbortSignal.timeout(60_000), () => rdd.count())
   */
  withSignal<T>(signal: AbortSignal, body: () => T): T {
    const call = this.engine.call("withSignal");
    call.require(signal instanceof AbortSignal, "Expected an AbortSignal", signal);
    return this.engine.control.withSignal(signal, call.procedure(body));
  }

  /** Cancels one job, by the id that listeners are told. Its action rejects. */
  cancelJob(jobId: number): void {
    this.engine.control.cancel(`cancelJob(${jobId}) was called`, ({ jobIds }) => jobIds.has(jobId));
  }

  /** Cancels the running jobs of a group. Their actions reject. */
  cancelJobGroup(groupId: string): void {
    const reason = `it was part of cancelled job group ${groupId}`;
    this.engine.control.cancel(reason, ({ properties }) => properties[JOB_GROUP] === groupId);
  }

  /** Cancels the running jobs that have this tag. Their actions reject. */
  cancelJobsWithTag(tag: string): void {
    this.engine.control.cancel(`it had the cancelled job tag ${tag}`, ({ properties }) =>
      (properties[JOB_TAGS] ?? "").split(",").includes(tag),
    );
  }

  /** Cancels every running job. Their actions reject. */
  cancelAllJobs(): void {
    this.engine.control.cancel("all jobs were cancelled");
  }
}
