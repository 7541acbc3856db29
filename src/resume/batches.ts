/**
 * Tells whether an append repeats an earlier one, or brings new records. A job that is run again
 * after a fix, or with one more file, should replace what it appended. One that is run each day on
 * that day's file, or with that day's date, should not.
 */
import { closeSync, openSync, readSync } from "node:fs";
import { orElse } from "../io/fs/errors.ts";
import type { ListedFile } from "../io/fs/file-system.ts";
import { hasScheme, isWithin } from "../io/fs/paths.ts";
import type { Plan, PlanNode } from "../plan/plan.ts";
import { digestOf } from "./digest.ts";
import type { LastingCode } from "./lasting-code.ts";
import type { PlanFingerprints } from "./plan-fingerprints.ts";
import type { Services } from "./services.ts";

/** What an append was made from. */
export interface Batch {
  /** The values that its functions captured, but not the functions. */
  readonly values: string;
  /** For each input, by the digest of each file's path. */
  readonly inputs: readonly ReadonlyMap<string, FileMark>[];
  readonly readsTarget: boolean;
}

/** Recognises a file also after it has been copied, or has grown. */
interface FileMark {
  readonly size: number;
  readonly ends: string;
}

/** How the input of a new append relates to that of an earlier one with the same values. */
export type Relation = "same" | "covers" | "overlaps" | "other";

interface Ancestry {
  readonly data: Set<string>;
  /** A collection is known by its digest. */
  readonly sources: Set<NonNullable<PlanNode["splits"]> | string>;
}

const END_BYTES = 4096;

export class Batches {
  /** By cache id, for the plans in which a checkpoint stands for its lineage. */
  private readonly behindCheckpoints = new Map<number, Ancestry>();

  /** `prints` are made with `code`, so that a rotated secret makes no new batch. */
  constructor(
    private readonly services: Services,
    private readonly code: LastingCode,
    private readonly prints: PlanFingerprints,
  ) {}

  noteCheckpoints(plan: Plan): void {
    for (const { cache } of plan.nodes.values())
      if (cache?.isCheckpoint && !this.behindCheckpoints.has(cache.id))
        this.behindCheckpoints.set(cache.id, this.ancestryOf(plan));
  }

  /** The batch that a plan appends to `target`, and how it relates to an earlier one. */
  of(plan: Plan, target: string): { batch: Batch; relationTo(earlier: Batch): Relation } {
    const { salt } = this.services.folder;
    const { data, sources } = this.ancestryOf(plan);
    const files = new Map<string, ListedFile>();
    let readsTarget = false;
    const inputs = [...sources].map((source) => {
      if (typeof source === "string") return new Map([[source, { size: 0, ends: "" }]]);
      const marks = new Map<string, FileMark>();
      for (const { file } of source.flatMap(({ ranges }) => ranges)) {
        const name = digestOf(salt, file.name ?? file.path);
        if (file.path === target || isWithin(file.path, target)) readsTarget = true;
        else if (!marks.has(name))
          marks.set(name, { size: file.size, ends: this.endsOf(file, file.size) });
        files.set(name, file);
      }
      return marks;
    });
    const batch = {
      values: digestOf(salt, [...data].sort()),
      inputs: inputs.filter((it) => it.size > 0),
      readsTarget,
    };
    const marks = new Map(inputs.flatMap((input) => [...input]));

    const isStillThere = ([name, { size, ends }]: [string, FileMark]): boolean => {
      const now = marks.get(name);
      if (now === undefined || now.size < size) return false;
      return ends === (now.size === size ? now.ends : this.endsOf(files.get(name)!, size));
    };
    const relationTo = (earlier: Batch): Relation => {
      if (earlier.values !== batch.values) return "other";
      if (!earlier.inputs.every((input) => [...input].some(isStillThere))) return "other";
      const names = earlier.inputs.flatMap((input) => [...input.keys()]);
      if (!names.every((name) => marks.has(name))) return "overlaps";
      return digestOf(salt, earlier.inputs) === digestOf(salt, batch.inputs) ? "same" : "covers";
    };
    return { batch, relationTo };
  }

  private ancestryOf(plan: Plan): Ancestry {
    const { code, prints } = this;
    const { origins, folder } = this.services;
    code.readVariables();
    const { data, sources }: Ancestry = { data: new Set(), sources: new Set() };
    const variables = this.services.prints.variablesOf(plan);
    const nodes = [...plan.nodes.values()];
    const all = [
      ...nodes.map((node) => prints.ofNode(node)),
      ...[...plan.shuffles.values()].map((shuffle) => prints.ofShuffle(shuffle)),
    ];
    for (const print of all) {
      for (const digest of print.data) data.add(digest);
      for (const name of print.uses.variables) {
        const value = code.variable(name, variables[name]);
        if (value !== true) data.add(digestOf(folder.salt, name, value));
      }
    }
    for (const { head, cache, splits, inputs, numPartitions } of nodes) {
      const behind = head.kind === "checkpoint" ? this.behindCheckpoints.get(cache!.id) : undefined;
      for (const digest of behind?.data ?? []) data.add(digest);
      for (const source of behind?.sources ?? []) sources.add(source);
      if (splits) sources.add(splits);
      if (head.kind === "range") sources.add(digestOf(folder.salt, head));
      for (const input of inputs.filter((it) => it.kind === "published")) {
        const slices = Array.from({ length: numPartitions }, (_, partition) =>
          origins.of({ ...input, partition }),
        );
        sources.add(digestOf(folder.salt, slices));
      }
    }
    return { data, sources };
  }

  /** The digest of the first and last bytes that a file had at this size. */
  private endsOf(file: ListedFile, size: number): string {
    const { salt } = this.services.folder;
    if (hasScheme(file.path)) return digestOf(salt, file.etag ?? file.modified);
    return orElse("", () => {
      const descriptor = openSync(file.path, "r");
      try {
        const length = Math.min(size, END_BYTES);
        const ends = Buffer.alloc(2 * length);
        readSync(descriptor, ends, 0, length, 0);
        readSync(descriptor, ends, length, length, size - length);
        return digestOf(salt, ends);
      } finally {
        closeSync(descriptor);
      }
    });
  }
}
