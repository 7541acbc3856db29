// Reads and saves as a task and the driver do, without the engine between them.
import { expect } from "chai";
import { join } from "node:path";
import type { ByteSource } from "../../src/io/bytes/bytes.ts";
import { FixedLengthRecords } from "../../src/io/formats/binary-records/format.ts";
import { openCsv } from "../../src/io/formats/csv/reader.ts";
import { JsonLinesReader } from "../../src/io/formats/json-lines/reader.ts";
import { formatOf, type InputFormat, type InputSpec } from "../../src/io/formats/table.ts";
import { openParquet } from "../../src/io/formats/parquet/read/reader.ts";
import { openLines } from "../../src/io/formats/text/format.ts";
import { openBytes, openText } from "../../src/io/formats/whole-files/reader.ts";
import { FileSystems } from "../../src/io/fs/file-systems.ts";
import { Spooler } from "../../src/io/fs/spool.ts";
import { Input } from "../../src/io/input.ts";
import { OutputCommitter, type OutputFormat } from "../../src/io/output.ts";
import type { OutputSpec } from "../../src/io/output.ts";
import { loadReader, openInTurn, splitsReader } from "../../src/io/read.ts";
import { BadRecords, type ReadContext } from "../../src/io/reader.ts";
import type { InputPartition } from "../../src/io/splits.ts";
import { openPart } from "../../src/io/write.ts";
import { iterate } from "../../src/records/cursor.ts";
import { SparkException } from "../../src/common/errors.ts";
import { tempFolder } from "../support/command.ts";

type InputOptions = Record<string, any>;
type OutputOptions = Record<string, any>;

/** Imported here, so that `readSource` need not wait for them. */
const OPENERS: Record<string, (split: any) => any> = {
  text: openLines,
  csv: openCsv,
  jsonLines: (split) => new JsonLinesReader(split),
  parquet: openParquet,
  wholeText: openText,
  binary: openBytes,
  binaryRecords: (split) => new FixedLengthRecords(split, split.options.recordLength),
};

/** fast-check's parameters, so that every run tries the same cases. */
export const seeded = (numRuns: number) => ({ seed: 20, numRuns });

/** Keeps what a reader tells its task. */
export class Task implements ReadContext {
  readonly metrics = { bytesRead: 0, recordsRead: 0, bytesWritten: 0, recordsWritten: 0 };
  readonly warnings = new Map<string, string>();
  readonly skips: string[] = [];
  /** Enough for plain records, which stay in memory. */
  readonly workspace: any = { classes: {}, writeBufferBytes: Infinity };
  private readonly releases: (() => void)[] = [];

  constructor(readonly maxRecordBytes = 2 ** 28) {}

  progress() {}

  warnOnce(key: string, message: string) {
    if (!this.warnings.has(key)) this.warnings.set(key, message);
  }

  skipped(where: string) {
    this.skips.push(where);
  }

  onClose(release: () => void) {
    this.releases.push(release);
  }

  close() {
    for (const release of this.releases.splice(0)) release();
  }
}

export interface Options extends InputOptions {
  parse?: (record: any) => unknown;
  task?: Task;
}

let sourceCount = 0;

export function sourceOf(content: string | Uint8Array, name = "input"): ByteSource {
  const bytes = Buffer.from(content);
  return {
    name,
    size: bytes.length,
    version: `memory ${sourceCount++}`,
    read: (target, position) => (position < bytes.length ? bytes.copy(target, 0, position) : 0),
  };
}

/** The records of a source that is cut at these positions. */
export function readSource(
  format: InputFormat,
  source: ByteSource,
  { parse, task = new Task(), ...options }: Options = {},
  cuts: number[] = [],
): any[] {
  return [0, ...cuts].flatMap((start, index) => {
    const split = { source, start, end: cuts[index] ?? source.size, path: source.name, options };
    const splits = [{ ...split, context: task, badRecords: new BadRecords(options, task) }];
    return [...iterate(splitsReader(formatOf(format), OPENERS[format])(splits, parse, task))];
  });
}

export function readPartition(spec: InputSpec, partition: InputPartition, task: Task) {
  const reader = splitsReader(formatOf(spec.format), OPENERS[spec.format]);
  return reader(openInTurn(partition.ranges, spec, task), undefined, task);
}

export function readContent(format: InputFormat, content: string | Uint8Array, options?: Options) {
  return readSource(format, sourceOf(content), options);
}

/** No cut, each single cut, and all cuts at once. */
export function waysToCut(content: string | Uint8Array): number[][] {
  const positions = Array.from({ length: Buffer.byteLength(content) - 1 }, (_, index) => index + 1);
  return [[], ...positions.map((position) => [position]), positions];
}

export function expectAtEverySplit(
  format: InputFormat,
  content: string | Uint8Array,
  expected: unknown[],
  options?: Options,
) {
  for (const cuts of waysToCut(content)) {
    const records = readSource(format, sourceOf(content), options, cuts);
    expect(records, `cut at ${cuts}`).to.deep.equal(expected);
  }
}

export function expectRefusalAtEverySplit(
  format: InputFormat,
  content: string | Uint8Array,
  message: string | RegExp,
  options?: Options,
) {
  for (const cuts of waysToCut(content)) {
    const reading = () => readSource(format, sourceOf(content), options, cuts);
    expect(reading, `cut at ${cuts}`).to.throw(SparkException, message);
  }
}

export function partitionsOf(
  format: InputFormat,
  path: string | string[],
  options: InputOptions = {},
) {
  const spooler = new Spooler({ scratchDir: tempFolder, warn: expect.fail });
  const input = new Input(new FileSystems({ spooler }), {
    path,
    spec: { format, options },
    minPartitions: options.minPartitions ?? 1,
    callSite: "read",
    warn: expect.fail,
    onColumnOrders() {},
  });
  return input.select().partitions;
}

export async function read(
  format: InputFormat,
  path: string | string[],
  { parse, task = new Task(), ...options }: Options = {},
): Promise<any[]> {
  const records = [];
  for (const partition of partitionsOf(format, path, options)) {
    try {
      const splits = openInTurn(partition.ranges, { format, options }, task);
      const cursor = (await loadReader(format))(splits, parse, task);
      for (const record of iterate(cursor)) records.push(record);
    } finally {
      task.close();
    }
  }
  return records;
}

export async function writePart(spec: OutputSpec, partition: number, records: Iterable<unknown>) {
  const task = new Task();
  try {
    const writer = await openPart(spec, partition, task);
    for (const record of records) writer.add(record);
    // It reaches the driver as a copy.
    return structuredClone(await writer.close());
  } finally {
    task.close();
  }
}

/** Saves the partitions, by default to a new place, and returns the path. */
export async function save(
  format: OutputFormat,
  partitions: Iterable<unknown>[],
  options: OutputOptions = {},
  path = join(tempFolder(), "out"),
): Promise<string> {
  const committer = new OutputCommitter("save", path, format, options);
  try {
    const spec = committer.begin();
    const parts = [];
    for (const [index, records] of partitions.entries()) {
      parts.push(await writePart(spec, index, records));
    }
    await committer.commit(parts);
    return path;
  } finally {
    committer.abort();
  }
}

/** The message of the SparkException that the work ends in. */
export async function refusal(work: Promise<unknown>): Promise<string> {
  const error = await work.then(
    () => expect.fail("it was not refused"),
    (error) => error,
  );
  if (error.name !== "SparkException") throw error;
  return error.message;
}
