/** The entries in `tasks/`. Each is a file, named for its place in the job and for its key. */
import { readdirSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { orElse } from "../io/fs/errors.ts";
import { removeTree } from "../io/fs/file-tree.ts";
import type { ResumeFolder } from "./folder.ts";
import type { LastingReport } from "./lasting-report.ts";
import type { TaskQuestion } from "./outside-reads.ts";
import { type KeptBlocks, type KeptFile, readValue, writeValue } from "./stored.ts";
import type { Origin } from "./units.ts";

/** A finished unit of work: a cached partition, or a task without the partitions that it cached. */
export interface Entry extends Origin {
  readonly output: KeptBlocks;
  /** Of a result task: how many records it had. */
  readonly total: number;
  /** Of a map task: how its pairs were placed, and in which order. */
  readonly placement?: { readonly digest: string; readonly numPartitions: number };
  readonly order?: KeptFile;
  readonly provenance: Provenance;
}

/** What the job's functions saw and did while they made an output. */
export interface Provenance {
  readonly traces: readonly string[];
  readonly answers: readonly [TaskQuestion, argument: string | undefined, digest: string][];
  /** What it wrote for a save or a side output. */
  readonly files: readonly KeptFile[];
  readonly report: LastingReport;
  readonly warnings: readonly [key: string, message: string][];
}

/** Left in place of an entry, to tell the next run why there is none. */
export interface Refusal {
  readonly refusal: string;
}

/** Where an entry belongs. An entry that a run has not used is dropped if the run took its place. */
export interface Place {
  /** The job's name, and the input paths that its records come from. */
  readonly scope: string;
  /** The operators between the input and it, without their functions. */
  readonly shape: string;
  /** Effects and saves are replaced only by others of their kind. */
  readonly kind: "records" | "foreach" | "save";
}

export class Entries {
  readonly wasEmpty: boolean;
  /** The keys of the entries that this run has used or written. */
  readonly used = new Set<string>();
  /** File names, by key. */
  private readonly names = new Map<string, string>();
  /** By key, the files in `data/` of each entry that this run has read or written. */
  private readonly references = new Map<string, string[]>();

  constructor(private readonly folder: ResumeFolder) {
    for (const name of orElse([], () => readdirSync(folder.tasks)))
      this.names.set(name.slice(name.lastIndexOf("-") + 1), name);
    this.wasEmpty = this.names.size === 0;
  }

  read<T extends object = Entry | Refusal>(key: string): T | "damaged" | undefined {
    const name = this.names.get(key);
    if (name === undefined) return undefined;
    const stored = readValue<{ key: string; root: string; value: T }>(
      join(this.folder.tasks, name),
    );
    if (stored?.key !== key) return "damaged";
    const value = stored.root === this.folder.root ? stored.value : this.afterMove(stored.value);
    this.references.set(key, referencesOf(value as Partial<Entry>));
    return value as T;
  }

  markUsed(key: string): void {
    this.used.add(key);
  }

  write(key: string, { scope, shape, kind }: Place, value: object): void {
    const name = [scope, shape, kind, key].join("-");
    if (this.names.get(key) !== name) this.remove(key);
    this.names.set(key, name);
    this.references.set(key, referencesOf(value));
    this.used.add(key);
    writeValue(join(this.folder.tasks, name), { key, root: this.folder.root, value });
  }

  remove(key: string): void {
    const name = this.names.get(key);
    this.names.delete(key);
    if (name !== undefined) orElse(undefined, () => unlinkSync(join(this.folder.tasks, name)));
  }

  /** The keys of the entries that this run has not used, in the places that are `replaced`. */
  unused(isReplaced: (place: Place) => boolean): string[] {
    return [...this.names].flatMap(([key, name]) => {
      const [scope, shape, kind] = name.split("-");
      return !this.used.has(key) && isReplaced({ scope, shape, kind } as Place) ? key : [];
    });
  }

  /** Removes these entries, and every file that no other entry refers to. */
  prune(keys: readonly string[]): void {
    for (const key of keys) this.remove(key);
    const needed = new Set<string>();
    for (const key of this.names.keys()) {
      if (!this.references.has(key) && this.read(key) === "damaged") this.remove(key);
      for (const name of this.references.get(key) ?? []) needed.add(name);
    }
    for (const name of readdirSync(this.folder.data))
      if (!needed.has(name)) removeTree(join(this.folder.data, name));
  }

  /** The results of a save name its files by their full paths, and cannot follow the folder. */
  private afterMove(value: Partial<Entry>): Partial<Entry> | Refusal {
    const { output, order, provenance } = value;
    if (provenance?.files.length) return { refusal: "the resume folder has moved" };
    const moved = <T extends { path: string }>(file?: T): T | undefined =>
      file && { ...file, path: join(this.folder.data, basename(file.path)) };
    return output ? { ...value, output: moved(output), order: moved(order) } : value;
  }
}

function referencesOf({ output, order, provenance }: Partial<Entry>): string[] {
  const { files = [], traces = [] } = provenance ?? {};
  return [...[output, order, ...files].flatMap((it) => (it ? basename(it.path) : [])), ...traces];
}
