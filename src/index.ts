export { SparkConf } from "./api/conf.ts";
export { SparkContext } from "./api/context.ts";
export { defineJob, type Job } from "./api/define-job.ts";
export type { FieldSummary } from "./api/families/describing.ts";
export { RangePartitioner } from "./api/range-partitioner.ts";
export { RDD } from "./api/rdd.ts";
export { registerCodec } from "./api/register-codec.ts";
export type { Fractions, Pair, Partitioning } from "./api/types.ts";
export type {
  SparkEvents,
  SparkListener,
  StageInfo,
  TaskEndReason,
  TaskInfo,
  TaskMetrics,
} from "./events/events.ts";
export type {
  CsvReadOptions,
  CsvRow,
  CsvSchema,
  CsvWriteOptions,
  TypedCsvRow,
} from "./io/formats/csv/options.ts";
export type {
  ParquetReadOptions,
  ParquetSchema,
  ParquetType,
  ParquetWriteOptions,
} from "./io/formats/parquet/options.ts";
export type { InputPath, PartitionFields, ReadOptions, WriteOptions } from "./io/options.ts";
export type { StatCounter } from "./operators/moments.ts";
export { HashPartitioner, Partitioner } from "./plan/partitioner.ts";
export { StorageLevel } from "./plan/storage-level.ts";
export { SparkException } from "./common/errors.ts";
export type { Comparator } from "./records/order.ts";
export { PreciseDate } from "./records/precise-date.ts";
export { WideDecimal } from "./records/wide-decimal.ts";
export type { Codec } from "./records/value-types/value-type.ts";
export {
  AccumulatorV2,
  CollectionAccumulator,
  DoubleAccumulator,
  LongAccumulator,
} from "./task/accumulators.ts";
export { Broadcast } from "./task/broadcast.ts";
export type { MapAsyncOptions } from "./operators/map-async/options.ts";
export { type PerExecutor, perExecutor } from "./task/per-executor.ts";
export { SparkFiles } from "./task/spark-files.ts";
export { TaskContext } from "./task/task-context.ts";
