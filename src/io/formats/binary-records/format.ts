import { SparkException } from "../../../common/errors.ts";
import { END, type End } from "../../../records/cursor.ts";
import { CHUNK_BYTES, readRange } from "../../bytes/bytes.ts";
import { codecOf, codecOfName } from "../../bytes/compression.ts";
import { wholeNumberFrom } from "../../option-rules.ts";
import { FILE_RULES } from "../../options.ts";
import {
  countBytes,
  type InputOptions,
  type RecordOrigin,
  type RecordReader,
  type Split,
  tooLarge,
} from "../../reader.ts";
import type { Format } from "../format.ts";

export const binaryRecords: Format<InputOptions & { readonly recordLength: number }> = {
  readRules: { ...FILE_RULES, recordLength: wholeNumberFrom(1) },
  isSplittable: () => true,
  recordLength: (options) => options.recordLength,
  loadReader: async () => (split) => new FixedLengthRecords(split, split.options.recordLength),
  sparkRdd: { className: "NewHadoopRDD" },
};

/** Records of `recordLength` bytes, from a split that starts and ends between records. */
export class FixedLengthRecords implements RecordReader<Buffer> {
  private chunk: Buffer = Buffer.alloc(0);
  private offset = 0;
  private position: number;

  constructor(
    private readonly split: Split,
    private readonly recordLength: number,
  ) {
    const { source, context } = split;
    this.position = split.start;
    if (this.recordLength > context.maxRecordBytes) {
      throw tooLarge(`A recordLength of ${this.recordLength}`, context.maxRecordBytes);
    }
    // Records may start with any bytes, so the name has to agree.
    const codec = codecOfName(source.name);
    if (codec !== undefined && codec === codecOf(source)) {
      throw new SparkException(
        `${source.name} is ${codec.kind}, which binaryRecords does not unpack. Unpack it first, or pipe it in.`,
      );
    }
    if (source.size % this.recordLength !== 0) {
      throw new SparkException(
        `${source.name} has ${source.size} bytes, which is no whole number of records of ` +
          `${this.recordLength} bytes. Check recordLength, and whether the file is cut short.`,
      );
    }
  }

  next(): Buffer | End {
    const { recordLength, position, split } = this;
    if (position >= split.end) return END;
    if (this.offset === this.chunk.length) {
      const chunkEnd = position + Math.ceil(CHUNK_BYTES / recordLength) * recordLength;
      this.chunk = readRange(split.source, position, Math.min(chunkEnd, split.end));
      this.offset = 0;
      countBytes(split.context, this.chunk.length);
    }
    this.position += recordLength;
    this.offset += recordLength;
    return this.chunk.subarray(this.offset - recordLength, this.offset);
  }

  origin(): RecordOrigin {
    const { split, position, offset, recordLength } = this;
    const text = this.chunk.toString("base64", offset - recordLength, offset);
    return { file: split.source.name, line: position / recordLength, text };
  }

  place(): string {
    return `${this.split.source.name}, record ${this.position / this.recordLength}`;
  }
}
