/** What a running task can tell `--resume`, and learn from it. */

/** Something outside the job that a task has looked at, and what it found. */
export interface Observation {
  /** `settings` is the content of a `.env` file without its secrets. */
  readonly kind: "content" | "settings" | "status" | "entry" | "names" | "variable" | "process";
  /** A path, or the name of an environment variable. */
  readonly name: string;
  readonly digest: string;
  /** For `content`: the file's size and times. While these stay, it need not be read again. */
  readonly stamp?: string;
}

export interface TaskResume {
  /** Makes the next run compute this task again. `reason` is such as "2 records failed". */
  doNotKeep(reason: string): void;
  /**
   * Calls `listener` in the reader's async context whenever the task reads a file, a folder or an
   * environment variable that holds no secret. It starts with what earlier tasks have read into
   * values that outlast them.
   */
  watchReads(listener: (read: Observation) => void): void;
  /** Whether looking again would find the same. If so, the task counts as having read it. */
  stillHolds(read: Observation): boolean;
  /** Where reads cannot be seen, takes each of these strings that names a file for a read of it. */
  guessReads(paths: readonly string[]): void;
  /** What looking again finds, if the task has changed that file itself. Otherwise `read`. */
  asLeft(read: Observation): Observation;
}
