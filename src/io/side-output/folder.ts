// The driver's side of a side output: gathers what tasks have put aside, and commits it as a folder.
import { basename } from "node:path";
import { SparkException } from "../../common/errors.ts";
import type { ByteSink } from "../bytes/bytes.ts";
import {
  type CommitProtocol,
  jobOutputIn,
  type Settlement,
  stagedName,
} from "../commit/commit-protocol.ts";
import { loadSummary, summaryText } from "../commit/summary.ts";
import { attempt } from "../fs/errors.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { inside, isHidden } from "../fs/paths.ts";
import { type StoredPart, writeParts } from "./merge.ts";
import type { SideFile, SidePart } from "./writer.ts";

const PART_NAME = "part-00000.jsonl";

/**
 * It is committed anew after each action that changes it. Tasks write into a staging folder that is
 * never committed itself, since their files are needed again for each later commit.
 */
export class SideFolder {
  readonly target: string;
  /** Where tasks write. */
  readonly staging: string;
  private readonly holder: CommitProtocol;
  private readonly parts = new Map<string, StoredPart>();
  private readonly paths = new Set<string>();
  private isCommitted = false;

  /** Refuses a target that holds anything but an earlier side output. */
  constructor(
    private readonly systems: FileSystems,
    private readonly path: string,
  ) {
    this.holder = this.newProtocol();
    this.target = this.holder.target;
    this.checkTarget();
    this.staging = attempt(this.doing, () => this.holder.setupJob());
  }

  add({ path, parts }: SideFile): void {
    if (path?.startsWith(this.staging)) this.paths.add(path);
    let start = 0;
    for (const part of parts) {
      const key = keyOf(part);
      const old = this.parts.get(key);
      if (old === undefined || replaces(part, old)) {
        this.parts.set(key, { ...part, path, start });
        if (part.records > 0 || old?.records) this.isCommitted = false;
      }
      start += part.bytes;
    }
  }

  commit(): void {
    if (!this.isCommitted) attempt(this.doing, () => this.publish());
    this.isCommitted = true;
    const needed = new Set([...this.parts.values()].map(({ path }) => path));
    for (const path of this.paths) if (!needed.has(path)) this.systems.of(path).remove(path);
    this.paths.clear();
  }

  /** It is synchronous, so that an exit handler can call it. */
  cleanUp(): void {
    this.holder.cleanupJob();
  }

  private get doing(): string {
    return `save to ${this.target}`;
  }

  private publish(): void {
    const protocol = this.newProtocol();
    try {
      const parts = [...this.parts.values()].filter(({ records }) => records > 0);
      const staged = this.stage(protocol.setupJob(), (sink) =>
        writeParts(parts, this.systems, sink),
      );
      const files = new Map([[PART_NAME, staged]]);
      const settle = (): Settlement => {
        this.checkTarget();
        return { summary: summaryText({ isSideOutput: true }), replaced: [] };
      };
      protocol.commitJob({ files, settle });
    } finally {
      protocol.cleanupJob();
    }
  }

  private stage(staging: string, write: (sink: ByteSink) => void): string {
    const path = inside(staging, stagedName("merged"));
    const sink = this.systems.openSink(path, this.doing, PART_NAME);
    try {
      write(sink);
    } finally {
      sink.close();
    }
    return sink.path ?? path;
  }

  /** A save with `overwrite` replaces the output of any job, but nobody has asked for that here. */
  private checkTarget(): void {
    const { systems, target } = this;
    const system = systems.of(target);
    if (!system.stat(target) || loadSummary(systems, target).isSideOutput) return;
    const name = jobOutputIn(system, target).find((it) => !isHidden(basename(it)));
    if (name === undefined) return;
    throw new SparkException(
      `Will not overwrite ${target}: it holds ${name}, which saveTo did not write. ` +
        "Choose another path, or remove the folder yourself.",
    );
  }

  private newProtocol(): CommitProtocol {
    const { systems } = this;
    const path = systems.qualify(this.path);
    if (systems.of(path).stat(path)?.kind === "file") {
      throw new SparkException(
        `Will not overwrite ${path}: it is a file, and saveTo names a folder. Choose another path.`,
      );
    }
    return systems.commitProtocol(path, { mode: "overwrite" });
  }
}

/** Two passes over the same lines give one part, unless they have found different records. */
function keyOf(part: SidePart): string {
  return "key" in part ? part.key : JSON.stringify(part);
}

function replaces(part: SidePart, old: SidePart): boolean {
  if (!("key" in part && "key" in old)) return false;
  return part.isFinished || (!old.isFinished && part.records > old.records);
}
