import { crc32 } from "node:zlib";
import { describe } from "../../../../common/describe.ts";
import { SparkException } from "../../../../common/errors.ts";
import { errorQuoting } from "../../../../events/quoting.ts";
import { iterate } from "../../../../records/cursor.ts";
import { savedForm } from "../../../../records/text.ts";
import { WideDecimal } from "../../../../records/wide-decimal.ts";
import type { ByteSink } from "../../../bytes/bytes.ts";
import { wholeSplit } from "../../../reader.ts";
import { hasFields } from "../../../row-objects.ts";
import { onlyPartitionFields } from "../../../saving/options.ts";
import type {
  Encoder,
  EncoderOptions,
  ExistingColumns,
  RecordWriter,
  Segment,
} from "../../../writer.ts";
import { type StructType, typeFromSchema } from "../../column-types.ts";
import type { ParquetWriteOptions } from "../options.ts";
import { openParquet } from "../read/reader.ts";
import type { Buffering } from "./builder.ts";
import type { Codec } from "./chunk.ts";
import { arrangedLike, checkFits, hintsBeside, noticeOfNulls } from "./existing.ts";
import { ParquetFile } from "./file.ts";
import { Inference, NO_FIELDS } from "./inference.ts";
import { appendSegment } from "./merge.ts";
import { checkDepth } from "./misfit.ts";
import { StructBuilder } from "./nested.ts";
import { type Profile, type StructProfile, unite, withoutHints } from "./profile.ts";
import { fileSchema } from "./schema.ts";
import { compressSnappy } from "./snappy.ts";

/** A row group ends at this many rows, or once its builders hold this much. */
const ROW_GROUP_ROWS = 128 * 1024;
const ROW_GROUP_BYTES = 24 * 2 ** 20;
const CODEC_IDS = { snappy: 1, gzip: 2, zstd: 6 };

interface Layout {
  readonly type: StructType;
  /** In a task's last segment: the profile of all its records. */
  readonly profile?: StructProfile;
  /** Stands for the existing columns' types that the profile was made with. */
  readonly basis?: number;
}

export class ParquetEncoder implements Encoder<Layout> {
  readonly extension = ".parquet";
  private readonly inference: Inference;
  private readonly codec: Codec;
  private readonly signatures = new WeakMap<StructType, string>();
  private readonly basis: number | undefined;

  constructor(private readonly options: EncoderOptions<ParquetWriteOptions>) {
    const { schema, source, existing, compression = "snappy" } = options;
    const own = schema ? (typeFromSchema(schema) as StructType) : (source?.types ?? NO_FIELDS);
    const fields = new Map(own.fields);
    for (const name of options.partitionBy ?? []) fields.delete(name);
    const isGiven = schema !== undefined;
    const isSibling = existing?.areSiblings === true;
    const hints = hintsBeside({ ...own, fields }, existing?.types, isGiven, isSibling);
    this.inference = new Inference(hints as StructType, isGiven, isSibling && !isGiven);
    this.basis = existing && !isGiven ? crc32(this.signature(existing.types)) : undefined;
    this.codec = { id: CODEC_IDS[compression], compress: options.compress ?? compressSnappy };
  }

  /** A file has one schema, so a row group of a wider type than the last starts a new segment. */
  open(nextSegment: () => ByteSink, shared?: Layout): RecordWriter<Layout> {
    const { basis } = this;
    const inference = shared ? new Inference(shared.type, true) : this.inference;
    const buffering: Buffering = { inference, bytes: 0 };
    const records = new StructBuilder({ path: [], depth: 0, hint: inference.hints, buffering });
    const types: StructType[] = [];
    let profile: StructProfile | undefined;
    let file: ParquetFile | undefined;
    const flush = (): void => {
      if (records.count === 0) return;
      if (!shared) profile = unite(profile, records.profile()) as StructProfile;
      const type = shared?.type ?? this.completed(inference.recordType(profile, false));
      if (file === undefined || this.signature(type) !== this.signature(types.at(-1)!)) {
        file?.finish();
        file = new ParquetFile(fileSchema(type), nextSegment(), this.codec);
        types.push(type);
      }
      for (const [name, column] of file.schema.columns) {
        file.encodeColumn(column, records.fields.get(name), records.count);
      }
      file.endRowGroup(records.count);
      records.clear();
      buffering.bytes = 0;
    };
    return {
      add(record) {
        if (!records.add(record)) addInstance(records, record);
        if (records.count === ROW_GROUP_ROWS || buffering.bytes >= ROW_GROUP_BYTES) flush();
      },
      bufferedBytes: () => buffering.bytes,
      trailingBytes: () => file?.trailingBytes ?? 0,
      flush,
      finish() {
        flush();
        file?.finish();
        return types.map((type) => (type === types.at(-1) ? { type, profile, basis } : { type }));
      },
    };
  }

  unify(layouts: readonly Layout[]): Layout {
    const { source, existing, partitionBy } = this.options;
    let all: Profile;
    for (const { profile, basis } of layouts) {
      all = unite(all, basis === this.basis ? profile : withoutHints(profile));
    }
    const isKnown = source?.columns.length && existing?.areSiblings !== false;
    const guessed = isKnown ? source.columns : [...(existing?.types.fields.keys() ?? [])];
    const names = guessed.filter((name) => !partitionBy?.includes(name));
    const none = { kind: "struct", fields: new Map(names.map((it) => [it, undefined])) } as const;
    const type = this.inference.recordType((all as StructProfile | undefined) ?? none, true);
    if (all === undefined || type.fields.size > 0) return { type: this.completed(type) };
    if (partitionBy) throw onlyPartitionFields("saveAsParquet");
    throw new SparkException(
      "saveAsParquet: the records have no properties. Name their columns in the schema option.",
    );
  }

  portable(record: Record<string, unknown>): unknown {
    for (const name in record) {
      if (typeof record[name] === "object") record[name] = plainForm(record[name], 0);
    }
    return record;
  }

  checkFits(shared: Layout, existing: ExistingColumns): void {
    checkFits(shared.type, existing);
  }

  noticeOf(layouts: readonly Layout[]): string | undefined {
    const { existing, append, overwrite } = this.options;
    const isAddedTo = append === true || overwrite === "partitions";
    if (layouts.length === 0 || !(existing || isAddedTo)) return undefined;
    return noticeOfNulls(this.unify(layouts).type, existing, isAddedTo);
  }

  isFinal(layout: Layout, shared: Layout): boolean {
    return this.signature(layout.type) === this.signature(shared.type);
  }

  merge(segments: Iterable<Segment<Layout>>, shared: Layout, sink: ByteSink): void {
    const file = new ParquetFile(fileSchema(shared.type), sink, this.codec);
    for (const { source, layout } of segments) {
      appendSegment(file, shared.type, source, fileSchema(layout.type));
    }
    file.finish();
  }

  recordsOf({ source }: Segment<Layout>): Iterable<unknown> {
    return iterate(openParquet(wholeSplit(source, {})));
  }

  private completed(type: StructType): StructType {
    const { existing } = this.options;
    return existing
      ? (arrangedLike(type, existing.types, existing.areSiblings) as StructType)
      : type;
  }

  /** Equal for types that give a footer the same schema. */
  private signature(type: StructType): string {
    if (!this.signatures.has(type)) {
      const { columns, keyValues } = fileSchema(type);
      const elements = Array.from(columns.values(), (column) => column.elements);
      this.signatures.set(type, JSON.stringify([elements, keyValues]));
    }
    return this.signatures.get(type)!;
  }
}

/** A copy in which each instance of a class is replaced by what is saved for it. */
function plainForm(given: unknown, depth: number): unknown {
  const value = savedForm(given);
  checkDepth(depth, []);
  const inner = (item: unknown): unknown => plainForm(item, depth + 1);
  if (Array.isArray(value)) return value.map(inner);
  if (value instanceof Map) return new Map([...value].map(([key, it]) => [inner(key), inner(it)]));
  if (!hasFields(value) || value instanceof WideDecimal) return value;
  const copy = { ...value };
  for (const name in copy) if (typeof copy[name] === "object") copy[name] = inner(copy[name]);
  return copy;
}

function addInstance(records: StructBuilder, record: unknown): boolean {
  const form = hasFields(record) ? savedForm(record) : record;
  if (hasFields(form)) return records.add(form) || records.addFields(form);
  throw errorQuoting(
    describe(record),
    `saveAsParquet needs objects, whose properties become the columns, but got ${describe(record)}. ` +
      "Map each record to one first, as in ([word, count]) => ({ word, count }).",
  );
}
