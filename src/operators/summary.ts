/** Reduces a partition to one record. */
export interface Summary<Result, Input = unknown> {
  add(record: Input): void;
  result(): Result;
}
