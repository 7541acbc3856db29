// A task's share of a side output: JSON Lines that it puts aside, such as its bad records.
import { stagedName } from "../commit/commit-protocol.ts";
import type { FileSink } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { inside } from "../fs/paths.ts";

const BUFFER_LENGTH = 256 * 1024;

/** What one pass over one partition has put aside. It goes to the driver in the task's report. */
export interface SideFile {
  /** The output's path, as the job gave it. */
  readonly saveTo: string;
  /** Undefined if there are no records. */
  path: string | undefined;
  /** In the order of their bytes, with no gaps. */
  readonly parts: SidePart[];
  /** For a reader's bad records: the partition of the plan that read them. */
  readonly nodeId?: number;
  readonly partition?: number;
}

export type SidePart = { records: number; bytes: number } & (KeyedPart | LinesPart);

/** The records of a unit of work, which replace those of an earlier pass with the same key. */
interface KeyedPart {
  readonly key: string;
  isFinished: boolean;
}

/** Records for some lines of an input file, each with its rising `line`. A line is saved once. */
export interface LinesPart {
  readonly file: string;
  readonly firstLine: number;
  lastLine: number;
}

export class SideWriter {
  readonly report: SideFile;
  private sink: FileSink | undefined;
  private buffered = "";

  /** A writer with a `key` takes `add`, and one without takes `addLine`. */
  constructor(
    private readonly systems: FileSystems,
    private readonly folder: string,
    saveTo: string,
    key?: string,
  ) {
    const parts = key === undefined ? [] : [{ key, isFinished: false, records: 0, bytes: 0 }];
    this.report = { saveTo, path: undefined, parts };
  }

  /** `json` has no line break. */
  add(json: string): void {
    const part = this.report.parts.at(-1)!;
    part.records++;
    part.bytes += Buffer.byteLength(json) + 1;
    this.buffered += `${json}\n`;
    if (this.buffered.length >= BUFFER_LENGTH) this.flush();
  }

  addLine(record: { readonly file: string; readonly line: number }): void {
    const { file, line } = record;
    const { parts } = this.report;
    const last = parts.at(-1) as LinesPart | undefined;
    if (last?.file === file && last.lastLine < line) last.lastLine = line;
    else parts.push({ file, firstLine: line, lastLine: line, records: 0, bytes: 0 });
    this.add(JSON.stringify(record));
  }

  /** Says that the pass has reached the end of its partition. */
  finish(): void {
    for (const part of this.report.parts) if ("key" in part) part.isFinished = true;
    this.close();
  }

  close(): void {
    try {
      this.flush();
    } finally {
      const { sink } = this;
      this.sink = undefined;
      sink?.close();
      this.report.path = sink?.path ?? this.report.path;
    }
  }

  private flush(): void {
    const { buffered, report } = this;
    if (buffered === "") return;
    this.buffered = "";
    if (this.sink === undefined) {
      report.path = inside(this.folder, stagedName("side"));
      this.sink = this.systems.openSink(report.path, `save to ${report.saveTo}`);
    }
    this.sink.write(Buffer.from(buffered));
  }
}
