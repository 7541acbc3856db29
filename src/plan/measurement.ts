import type { Lineage } from "./lineage.ts";

/**
 * Something that a job needs to know about its data first: the bounds of a sort, or the sizes of
 * partitions. Spark runs a job for it within the transformation; vonk waits until an action needs it.
 */
export class Measurement<T> {
  private latest: { readonly version: string; readonly value: Promise<T> } | undefined;

  constructor(
    /** Gives one record for each partition. */
    readonly lineage: Lineage,
    private readonly conclude: (results: never[]) => T,
    /** Whether the answer goes wrong, and not only stale, when captured variables change. */
    readonly mustBeCurrent: boolean,
  ) {}

  /** Runs the job unless this version of it has run, or is running. */
  async take(version: string, run: () => Promise<unknown[]>): Promise<T> {
    while (this.latest?.version === version) {
      try {
        return await this.latest.value;
      } catch {
        // That was another action's job, which may only have been cancelled.
      }
    }
    const value = run()
      .then((results) => this.conclude(results as never[]))
      .catch((error: unknown) => {
        if (this.latest?.value === value) this.latest = undefined;
        throw error;
      });
    this.latest = { version, value };
    return value;
  }
}
