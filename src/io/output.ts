// The driver's side of saving: turns the winning attempts into final files, and commits them.
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import type { ByteSink } from "./bytes/bytes.ts";
import { type CommitProtocol, stagedName } from "./commit/commit-protocol.ts";
import { encoderFor, type OutputFormat, prepareWrite } from "./formats/table.ts";
import { attempt, explained } from "./fs/errors.ts";
import { FileSystems } from "./fs/file-systems.ts";
import { inside } from "./fs/paths.ts";
import type { Encoder, OutputOptions, Segment, SourceColumns } from "./writer.ts";

export type { OutputFormat, OutputOptions };

export interface OutputSpec {
  readonly format: OutputFormat;
  readonly options: OutputOptions;
  readonly target: string;
  readonly staging: string;
  readonly source?: SourceColumns;
  /** If set, each task gets one `WrittenPart` in place of records, and writes it in this layout. */
  readonly rewriteTo?: { readonly layout: unknown };
}

/** The segments that one task attempt wrote, as files in the staging folder. */
export type WrittenPart = readonly {
  readonly path: string;
  readonly bytes: number;
  readonly layout: unknown;
}[];

/** Runs a job with a task for each part, and gives what they wrote. */
export type Rewrite = (parts: WrittenPart[], spec: OutputSpec) => Promise<WrittenPart[]>;

/** The driver rewrites this much sooner than it could run a job. */
const MOST_DRIVER_BYTES = 256 * 1024;

export class OutputCommitter {
  private readonly protocol: CommitProtocol;
  private readonly options: OutputOptions;
  private readonly doing: string;
  private spec: OutputSpec | undefined;

  /** Checks the options and refuses an existing target, before any work is done. */
  constructor(
    call: string,
    path: string,
    private readonly format: OutputFormat,
    options: OutputOptions = {},
    private readonly systems = new FileSystems(),
  ) {
    if (typeof path !== "string" || path === "" || path === "-") {
      throw new SparkException(`${call} needs the path to save to, but got ${describe(path)}.`);
    }
    this.options = prepareWrite(call, format, path, options);
    const { overwrite, singleFile } = this.options;
    this.protocol = systems.commitProtocol(path, {
      mode: overwrite ? "overwrite" : "new",
      singleFile,
    });
    this.doing = `save to ${this.protocol.target}`;
  }

  begin(source?: SourceColumns): OutputSpec {
    const { format, options, protocol } = this;
    const staging = attempt(this.doing, () => protocol.setupJob());
    return (this.spec = { format, options, target: protocol.target, staging, source });
  }

  /** `written` has the winning attempt of each partition, in their order. Returns a notice for the user. */
  async commit(written: readonly WrittenPart[], rewrite?: Rewrite): Promise<string | undefined> {
    const { staging, source } = this.runningSpec();
    try {
      const encoder = await encoderFor(this.format, { ...this.options, source });
      const layouts = written.flat().map(({ layout }) => layout);
      const shared = encoder.unify(layouts);
      const parts = rewrite ? await this.conform(written, encoder, shared, rewrite) : written;
      const fileOf = (segments: WrittenPart): string =>
        segments.length === 1 && encoder.isFinal(segments[0].layout, shared)
          ? segments[0].path
          : this.stage(staging, (sink) => encoder.merge(this.consume(segments), shared, sink));
      if (this.options.singleFile) this.protocol.commitJob(fileOf(parts.flat()));
      else {
        const files = new Map<string, string>();
        for (const [partition, part] of parts.entries()) {
          const name = `part-${String(partition).padStart(5, "0")}${encoder.extension}`;
          files.set(name, fileOf(part));
        }
        const summary = encoder.noteOf?.(shared) ?? "";
        this.protocol.commitJob({ files, settle: () => ({ summary, replaced: [] }) });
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

  private runningSpec(): OutputSpec {
    if (this.spec !== undefined) return this.spec;
    throw new SparkException(`Cannot ${this.doing}: it was cancelled.`);
  }

  /** Has tasks bring the parts to the shared layout, so that the driver need only move or join them. */
  private async conform(
    parts: readonly WrittenPart[],
    encoder: Encoder,
    shared: unknown,
    rewrite: Rewrite,
  ): Promise<readonly WrittenPart[]> {
    const { singleFile } = this.options;
    const layout = singleFile && encoder.joinable ? encoder.joinable(shared) : shared;
    const stale = parts.filter(
      (part) =>
        (part.length > 1 && !singleFile) ||
        part.some((segment) => segment.bytes > 0 && !encoder.isFinal(segment.layout, layout)),
    );
    const segments = stale.flat();
    if (segments.reduce((sum, { bytes }) => sum + bytes, 0) <= MOST_DRIVER_BYTES) return parts;
    const rewritten = await rewrite(stale, { ...this.runningSpec(), rewriteTo: { layout } });
    // Not before now, as a task may have been tried again.
    for (const { path } of segments) this.systems.of(path).remove(path);
    const replacements = new Map(stale.map((part, index) => [part, rewritten[index]]));
    return parts.map((part) => replacements.get(part) ?? part);
  }

  /** Writes a new file in the staging folder, and returns its path. */
  private stage(staging: string, write: (sink: ByteSink) => void): string {
    const path = inside(staging, stagedName("merged"));
    const sink = this.systems.openSink(path, this.doing);
    try {
      write(sink);
    } finally {
      sink.close();
    }
    return path;
  }

  /** Deletes each segment once it is read, so that the output is never on disk twice. */
  private *consume(segments: WrittenPart): Generator<Segment> {
    for (const segment of segments) {
      yield* openSegments([segment], this.systems, this.doing);
      this.systems.of(segment.path).remove(segment.path);
    }
  }
}

/** Opens each segment in turn. */
export function* openSegments(
  segments: WrittenPart,
  systems: FileSystems,
  doing: string,
): Generator<Segment> {
  for (const { path, layout } of segments) {
    const status = systems.of(path).stat(path);
    if (!status) throw new SparkException(`Cannot ${doing}: ${path} was removed.`);
    const source = systems.openSource({ path, ...status });
    try {
      yield { source, layout };
    } finally {
      source.close();
    }
  }
}
