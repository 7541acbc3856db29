// Writes the files of a save into its staging folder, in a task or in the driver.
import { chmodSync, constants, copyFileSync, statSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { SparkException } from "../../common/errors.ts";
import { type ByteSink, copyBytes } from "../bytes/bytes.ts";
import { stagedName } from "../commit/commit-protocol.ts";
import type { FileSink } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { hasScheme, inside } from "../fs/paths.ts";
import type { Encoder, RecordWriter, Segment } from "../writer.ts";
import { bytesOf } from "./options.ts";
import {
  type OutputSpec,
  partName,
  type Place,
  type WrittenFile,
  type WrittenPart,
  type WrittenRun,
  type WrittenSegment,
} from "./parts.ts";
import { MOST_SIZE, SizeLimit } from "./size-limit.ts";

export interface Metrics {
  bytesWritten: number;
  recordsWritten: number;
}

export class FileWriter {
  private readonly doing: string;
  private readonly open = new Set<FileSink>();

  constructor(
    readonly spec: OutputSpec,
    readonly encoder: Encoder,
    private readonly systems: FileSystems,
    readonly metrics: Metrics = { bytesWritten: 0, recordsWritten: 0 },
  ) {
    this.doing = `save to ${spec.target}`;
  }

  /** Writes one file in the shared layout, with the records of the segments. */
  merge(
    segments: WrittenFile,
    shared: unknown,
    name?: string,
    onRead?: (segment: WrittenSegment) => void,
  ): WrittenFile {
    const file = this.startFile(name);
    this.encoder.merge(this.read(segments, onRead), shared, file.nextSegment());
    return file.finish([shared]);
  }

  /** Copies a kept file into the staging folder. */
  copy(segment: WrittenSegment, name?: string): WrittenSegment {
    if (!hasScheme(segment.path) && !hasScheme(this.spec.staging) && !hasScheme(this.spec.target)) {
      const path = inside(this.spec.staging, stagedName("copy"));
      // A kept file is private, and its copy gets the mode that a new file has here.
      writeFileSync(path, "");
      const { mode } = statSync(path);
      copyFileSync(segment.path, path, constants.COPYFILE_FICLONE);
      chmodSync(path, mode);
      return { ...segment, path, isKept: false };
    }
    const file = this.startFile(name);
    for (const { source } of this.read([segment])) copyBytes(source, file.nextSegment());
    return file.finish([segment.layout])[0];
  }

  /** Brings the files that are not in the shared layout to it. */
  rewrite(run: WrittenRun, shared: unknown): WrittenRun {
    const files = run.files.map((file, index) =>
      file.length === 1 && this.encoder.isFinal(file[0].layout, shared)
        ? file
        : this.merge(file, shared, this.nameOf(run.place, index)),
    );
    if (!this.encoder.recordsOf || this.haveTheirSizes(files, run.files)) return { ...run, files };
    const writer = new RunWriter(this, run.place, shared);
    for (const segment of this.read(run.files.flat())) {
      for (const record of this.encoder.recordsOf(segment, shared)) writer.add(record);
    }
    return writer.finish();
  }

  nameOf(place: Place, index: number): string | undefined {
    const { options, naming } = this.spec;
    if (naming === undefined || options.singleFile) return undefined;
    return partName(options, naming, place, index, this.encoder.extension);
  }

  startFile(name: string | undefined): StagedFile {
    return new StagedFile(this, name);
  }

  createSegment(name: string | undefined): { path: string; sink: FileSink } {
    const path = inside(this.spec.staging, stagedName("attempt"));
    const sink = this.systems.openSink(path, this.doing, name);
    this.open.add(sink);
    return { path, sink };
  }

  closeSegment(sink: FileSink): void {
    this.open.delete(sink);
    sink.close();
  }

  /** Ends the files that a failure has left open. */
  abort(): void {
    for (const sink of this.open) {
      this.open.delete(sink);
      if (sink.abort) sink.abort();
      else sink.close();
    }
  }

  /** Other columns or types may take a file too far from `maxFileSize`. */
  private haveTheirSizes(files: readonly WrittenFile[], before: readonly WrittenFile[]): boolean {
    const limit = bytesOf(this.spec.options.maxFileSize);
    const isNear = (file: WrittenFile, index: number): boolean => {
      const share = bytesIn(file) / limit!;
      return share <= MOST_SIZE && (share >= 2 - MOST_SIZE || index === files.length - 1);
    };
    return !limit || files.every((file, index) => file === before[index] || isNear(file, index));
  }

  private *read(
    segments: WrittenFile,
    onRead?: (segment: WrittenSegment) => void,
  ): Generator<Segment> {
    for (const segment of segments) {
      const { path, layout } = segment;
      const status = this.systems.of(path).stat(path);
      if (!status) throw new SparkException(`Cannot ${this.doing}: ${path} was removed.`);
      const source = this.systems.openSource({ path, ...status });
      try {
        yield { source, layout };
      } finally {
        source.close();
      }
      onRead?.(segment);
    }
  }
}

export function bytesIn(file: WrittenFile): number {
  return file.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** The segments of one file, while they are written. */
class StagedFile {
  bytes = 0;
  private readonly segments: { path: string; bytes: number; checksum?: number }[] = [];
  private sink: FileSink | undefined;

  constructor(
    private readonly files: FileWriter,
    private readonly name: string | undefined,
  ) {}

  readonly nextSegment = (): ByteSink => {
    const { files, segments } = this;
    this.endSegment();
    const { path, sink } = files.createSegment(segments.length === 0 ? this.name : undefined);
    const segment = { path, bytes: 0, checksum: files.spec.hasChecksums ? 0 : undefined };
    segments.push(segment);
    this.sink = sink;
    return {
      write: (bytes) => {
        sink.write(bytes);
        if (segment.checksum !== undefined && bytes.length > 0) {
          segment.checksum = crc32(bytes, segment.checksum);
        }
        segment.bytes += bytes.length;
        this.bytes += bytes.length;
        files.metrics.bytesWritten += bytes.length;
      },
    };
  };

  finish(layouts: readonly unknown[]): WrittenFile {
    this.endSegment();
    const isKept = this.files.spec.naming === undefined;
    return layouts.map((layout, index) => ({ ...this.segments[index], isKept, layout }));
  }

  private endSegment(): void {
    if (this.sink === undefined) return;
    this.files.closeSegment(this.sink);
    if (this.sink.path) this.segments.at(-1)!.path = this.sink.path;
    this.sink = undefined;
  }
}

/** Takes consecutive records, and starts another file whenever one is full. */
export class RunWriter {
  private readonly written: WrittenFile[] = [];
  private readonly mostRecords: number;
  private readonly sizeLimit: SizeLimit | undefined;
  private file: StagedFile | undefined;
  private writer: RecordWriter | undefined;
  private inFile = 0;
  private records = 0;

  /** `shared` is given if the records come from `recordsOf`. */
  constructor(
    private readonly files: FileWriter,
    private readonly place: Place,
    private readonly shared?: unknown,
  ) {
    const { maxRecordsPerFile, maxFileSize } = files.spec.options;
    this.mostRecords = maxRecordsPerFile ?? Infinity;
    this.sizeLimit = maxFileSize === undefined ? undefined : new SizeLimit(bytesOf(maxFileSize)!);
  }

  add(record: unknown): void {
    const writer = this.writer ?? this.startFile();
    writer.add(record);
    if (++this.inFile >= this.mostRecords || this.sizeLimit?.isReached(writer, this.file!)) {
      this.endFile();
    }
  }

  /** For a task that writes only this run. */
  close(): WrittenPart {
    return { runs: [this.finish()] };
  }

  /** A run without records has one empty file. */
  finish(): WrittenRun {
    if (this.written.length === 0 && this.writer === undefined) this.startFile();
    if (this.writer !== undefined) this.endFile();
    return { place: this.place, records: this.records, files: this.written };
  }

  private startFile(): RecordWriter {
    const { files } = this;
    this.file = files.startFile(files.nameOf(this.place, this.written.length));
    return (this.writer = files.encoder.open(this.file.nextSegment, this.shared));
  }

  private endFile(): void {
    this.written.push(this.file!.finish(this.writer!.finish()));
    if (this.shared === undefined) this.files.metrics.recordsWritten += this.inFile;
    this.records += this.inFile;
    this.inFile = 0;
    this.writer = undefined;
  }
}
