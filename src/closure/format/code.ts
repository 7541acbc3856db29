import type { Watch } from "../lint/writes/watch.ts";

/** Serialised functions, with all that they capture. Equal captured state gives equal bytes. */
export interface Code {
  readonly bytes: Uint8Array;
  /** The URLs of the ES modules to import before reviving it. */
  readonly modules: readonly string[];
  /** The same for the same functions, whatever values they captured. */
  readonly sourceKey: string;
  /** The watched objects are the last of the revived values, in this order. */
  readonly watches: readonly Watch[];
  /** Only in the code that every stage has: whether the driver's `fetch` is a stub. */
  readonly stubsFetch?: boolean;
}
