// The driver's side of saving: turns the winning attempts into final files, and commits them.
import { basename } from "node:path";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import {
  alreadyExists,
  type CommitProtocol,
  type SaveMode,
  type Settlement,
} from "./commit/commit-protocol.ts";
import { encoderFor, type OutputFormat, prepareWrite } from "./formats/table.ts";
import { attempt, explained } from "./fs/errors.ts";
import { FileSystems } from "./fs/file-systems.ts";
import { Dataset } from "./saving/dataset.ts";
import { bytesIn, FileWriter } from "./saving/file-writer.ts";
import { modeOf } from "./saving/options.ts";
import type {
  Naming,
  OutputSpec,
  WrittenFile,
  WrittenPart,
  WrittenRun,
  WrittenSegment,
} from "./saving/parts.ts";
import { type Receipt, Receipts } from "./saving/receipts.ts";
import { settlementOf } from "./saving/settlement.ts";
import type { Encoder, ExistingColumns, OutputOptions } from "./writer.ts";

export { lastingSpec } from "./saving/parts.ts";
export type { OutputFormat, OutputOptions, OutputSpec, Receipt, WrittenPart };

/** Runs a job whose tasks get these runs as their records, and gives what they wrote, in order. */
export type Rewrite = (runs: WrittenRun[], spec: OutputSpec) => Promise<WrittenPart[]>;

/** For a save that an earlier run of the job may have made. */
export interface Resumption {
  /** Earlier commits whose files go when this one's are added. */
  readonly replacing?: readonly Receipt[];
  /** Runs before anything becomes visible. */
  beforePublish?(receipt: Receipt): void;
}

/** The driver rewrites this much sooner than it could run a job. */
const MOST_DRIVER_BYTES = 256 * 1024;

export class OutputCommitter {
  /** The qualified path. */
  readonly target: string;
  private readonly protocol: CommitProtocol;
  private readonly options: OutputOptions;
  private readonly mode: SaveMode;
  private readonly dataset: Dataset;
  private readonly receipts: Receipts;
  private readonly doing: string;
  /** Its staging folder is the protocol's, even if the job's tasks write elsewhere. */
  private spec: OutputSpec | undefined;
  private keepsFiles = false;
  /** Set if it replaces output without `overwrite`: the commits whose files may go. */
  private readonly replaceable: readonly Receipt[] | undefined;

  /**
   * Checks the options and refuses an existing target, before any work is done. `own` gives the
   * commits of earlier runs of this job, whose output is no obstacle. If they are "lost", only
   * output that equals the new one may be there.
   */
  constructor(
    private readonly call: string,
    path: string,
    private readonly format: OutputFormat,
    options: OutputOptions = {},
    private readonly systems = new FileSystems(),
    own?: (target: string) => readonly Receipt[] | "lost",
  ) {
    if (typeof path !== "string" || path === "" || path === "-") {
      throw new SparkException(`${call} needs the path to save to, but got ${describe(path)}.`);
    }
    this.options = prepareWrite(call, format, path, options);
    this.target = systems.qualify(path);
    this.receipts = new Receipts(systems, this.target);
    this.mode = modeOf(this.options);
    if (own && this.mode === "new") {
      systems.of(this.target).restore?.(this.target);
      const earlier = own(this.target);
      if (earlier === "lost" || this.receipts.coverTarget(earlier)) {
        this.mode = "overwrite";
        this.replaceable = earlier === "lost" ? [] : earlier;
      }
    }
    this.protocol = systems.commitProtocol(path, {
      mode: this.mode,
      singleFile: options.singleFile,
    });
    this.dataset = new Dataset(systems, this.protocol.target, format, this.options, this.adds);
    this.doing = `save to ${this.protocol.target}`;
  }

  /** Whether the save keeps some of what is at the target. */
  get adds(): boolean {
    return this.mode === "append" || this.mode === "partitions";
  }

  /** With `keepIn`, tasks write to that folder, and the commit copies their files and leaves them. */
  begin(known: Pick<OutputSpec, "source" | "headers"> = {}, keepIn?: string): OutputSpec {
    const { format, protocol } = this;
    const { columns: existing, kept } = attempt(this.doing, () => this.dataset.survey());
    const options = { ...this.options, compression: this.options.compression ?? kept?.compression };
    const naming: Naming = {
      firstNumber: this.mode === "append" && kept ? kept.lastNumber + 1 : 0,
      id: this.adds ? crypto.randomUUID() : undefined,
    };
    const staging = attempt(this.doing, () => protocol.setupJob());
    const hasChecksums = (this.keepsFiles = keepIn !== undefined);
    const { target } = protocol;
    this.spec = { ...known, format, options, target, staging, existing, naming, hasChecksums };
    return keepIn === undefined ? this.spec : { ...this.spec, staging: keepIn, naming: undefined };
  }

  /** Throws if the columns that the options give cannot lie beside the existing ones. */
  async checkOptions(): Promise<void> {
    const { existing } = this.runningSpec();
    // Files that will be replaced do not count, and which those are is not known yet.
    if (existing === undefined || this.mode === "partitions" || this.keepsFiles) return;
    const encoder = await this.encoderBeside(existing);
    encoder.checkFits?.(encoder.unify([]), existing);
  }

  /** Whether that commit ran to its end, and its files are as it left them. */
  isPublished(receipt: Receipt): boolean {
    return this.receipts.isPublished(receipt, !this.adds);
  }

  /** `written` has the winning attempt of each partition, in their order. Returns a notice for the user. */
  async commit(
    written: readonly WrittenPart[],
    rewrite?: Rewrite,
    resumption: Resumption = {},
  ): Promise<string | undefined> {
    const spec = this.runningSpec();
    try {
      // Another save may have come first.
      const survey = this.dataset.survey();
      const existing = survey.columns ?? spec.existing;
      const encoder = await this.encoderBeside(existing);
      const files = new FileWriter({ ...spec, existing }, encoder, this.systems);
      let runs = written.flatMap((part) => part.runs);
      if (survey.kept) runs = runs.filter(({ records }) => records > 0);
      if (this.keepsFiles && spec.options.partitionBy) runs = withRisingTasks(runs);
      // Fields keep the order of their first appearance, whichever task gathered the records.
      runs.sort((a, b) => a.place.task - b.place.task);
      const layouts = runs.flatMap((run) => run.files.flat()).map(({ layout }) => layout);
      const shared = encoder.unify(layouts);
      const uses = written.flatMap((part) => part.fields ?? []);
      const settle = (): Settlement => {
        const earlier = this.adds ? this.receipts.remainsOf(resumption.replacing ?? []) : [];
        return settlementOf(this.call, this.dataset, { files, shared, runs, uses }, earlier);
      };
      const announce = (staged: ReadonlyMap<string, WrittenSegment>): void => {
        if (resumption.beforePublish === undefined) return;
        const receipt = this.receiptOf(staged);
        this.checkReplaceable(receipt);
        resumption.beforePublish(receipt);
      };

      if (spec.options.singleFile) {
        const layout = encoder.joinable?.(shared) ?? shared;
        const segments = (await this.conform(runs, files, layout, rewrite)).flatMap((it) =>
          it.files.flat(),
        );
        const file = this.finalFile(files, segments, shared, basename(this.target));
        settle();
        announce(new Map([["", file]]));
        this.protocol.commitJob(file.path);
      } else {
        const staged = new Map<string, WrittenSegment>();
        for (const { place, files: own } of await this.conform(runs, files, shared, rewrite)) {
          for (const [index, segments] of own.entries()) {
            const name = files.nameOf(place, index)!;
            staged.set(name, this.finalFile(files, segments, shared, name));
          }
        }
        announce(staged);
        const paths = new Map([...staged].map(([name, { path }]) => [name, path]));
        this.protocol.commitJob({ files: paths, settle });
      }
      return encoder.noticeOf?.(layouts);
    } catch (error) {
      throw explained(error, this.doing);
    } finally {
      this.abort();
    }
  }

  /** Removes all that is not committed. It is synchronous, so that an exit handler can call it. */
  abort(): void {
    try {
      this.protocol.cleanupJob();
      this.spec = undefined;
    } catch {
      // The job's own outcome matters more. The next call, or a later run, tries again.
    }
  }

  /** The output may have been edited while the job ran. */
  private checkReplaceable(receipt: Receipt): void {
    const { replaceable, target } = this;
    const status = replaceable && this.systems.of(target).stat(target);
    if (status && !this.receipts.coverTarget([...replaceable, receipt]))
      throw alreadyExists(target, status.kind === "folder");
  }

  private runningSpec(): OutputSpec {
    if (this.spec !== undefined) return this.spec;
    throw new SparkException(`Cannot ${this.doing}: it was cancelled.`);
  }

  private encoderBeside(existing: ExistingColumns | undefined): Promise<Encoder> {
    const { options, source } = this.runningSpec();
    return encoderFor(this.format, { ...options, source, existing });
  }

  /** Brings the files to one layout, so that the driver need only move or join them. */
  private async conform(
    runs: readonly WrittenRun[],
    files: FileWriter,
    layout: unknown,
    rewrite: Rewrite | undefined,
  ): Promise<readonly WrittenRun[]> {
    const { singleFile } = this.options;
    const isStale = (file: WrittenFile): boolean =>
      (file.length > 1 && !singleFile) ||
      file.some((it) => it.bytes > 0 && !files.encoder.isFinal(it.layout, layout));
    const stale = runs.filter((run) => run.files.some(isStale));
    const isLittle = bytesIn(stale.flatMap((run) => run.files.flat())) <= MOST_DRIVER_BYTES;
    let rewritten: WrittenRun[];
    if (rewrite && !isLittle) {
      const parts = await rewrite(stale, { ...files.spec, rewriteTo: { layout } });
      rewritten = parts.flatMap((part) => part.runs);
    } else if (singleFile) return runs;
    else rewritten = stale.map((run) => files.rewrite(run, layout));
    this.runningSpec();

    // Not before now, as a task may have been tried again.
    const used = new Set(rewritten.flatMap((run) => run.files.flat()).map(({ path }) => path));
    for (const segment of stale.flatMap((run) => run.files.flat())) {
      if (!used.has(segment.path)) this.discard(segment);
    }
    const replacements = new Map(stale.map((run, index) => [run, rewritten[index]]));
    return runs.map((run) => replacements.get(run) ?? run);
  }

  private finalFile(
    files: FileWriter,
    segments: WrittenFile,
    shared: unknown,
    name?: string,
  ): WrittenSegment {
    const [first] = segments;
    const isFinal = segments.length === 1 && files.encoder.isFinal(first.layout, shared);
    if (isFinal) return first.isKept ? files.copy(first, name) : first;
    // Each segment is deleted once it is read, so that the output is never on disk twice.
    return files.merge(segments, shared, name, (segment) => this.discard(segment))[0];
  }

  private discard({ path, isKept }: WrittenSegment): void {
    if (!isKept) this.systems.of(path).remove(path);
  }

  private receiptOf(staged: ReadonlyMap<string, WrittenSegment>): Receipt {
    const files = [...staged].map(([name, { path, bytes, checksum }]) => {
      return { name: name && (this.protocol.publishedName?.(name, path) ?? name), bytes, checksum };
    });
    return { files };
  }
}

/** A kept run has the index that its task had in an earlier run, which another task may have now. */
function withRisingTasks(runs: readonly WrittenRun[]): WrittenRun[] {
  const next = new Map<string, number>();
  return runs.map((run) => {
    const partition = run.place.folder + run.place.mark;
    const task = Math.max(run.place.task, next.get(partition) ?? 0);
    next.set(partition, task + 1);
    return { ...run, place: { ...run.place, task } };
  });
}
