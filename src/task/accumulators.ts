import { inspect } from "node:util";
import { errorQuoting } from "../events/quoting.ts";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import { TRAVEL, type Travel } from "../common/travel.ts";

// Private state has quoted names such as "#small", which Tab completion leaves out. A real private
// field would be lost when an accumulator travels between the driver and a task.

const UNREGISTERED: Travel = {
  refuse: {
    what: "an accumulator that is not registered",
    fix: "Pass it to sc.register first, or what tasks add to it would be lost.",
  },
};

/**
 * A value that tasks add to and the driver reads. Extend it for an accumulator of your own, and
 * give an instance to `sc.register`. Each task adds to an empty copy, which is merged into the
 * driver's when the task succeeds, so a retry counts nothing twice.
 */
export abstract class AccumulatorV2<In, Out> {
  /** Unique in this process. Set by `sc.register`. */
  declare readonly id: number;
  /** The name given to `sc.register`. */
  declare readonly name: string | undefined;

  constructor() {
    Object.defineProperty(this, TRAVEL, { value: () => UNREGISTERED, configurable: true });
  }

  /** What has been added so far. */
  abstract get value(): Out;
  /** Whether nothing has been added. */
  abstract isZero(): boolean;
  /** A new accumulator with the same value. */
  abstract copy(): AccumulatorV2<In, Out>;
  /** Forgets what has been added. */
  abstract reset(): void;
  /** Adds one value. */
  abstract add(value: In): void;
  /** Adds all that another accumulator of this class holds. */
  abstract merge(other: this): void;

  /** A new, empty accumulator of this class. */
  copyAndReset(): AccumulatorV2<In, Out> {
    const copy = this.copy();
    copy.reset();
    return copy;
  }
}

/** Sums numbers, and counts them. */
export class DoubleAccumulator extends AccumulatorV2<number, number> {
  /** The total of the numbers added. */
  sum = 0;
  /** How many numbers were added. */
  count = 0;

  get value(): number {
    return this.sum;
  }

  /** The mean of the numbers added. */
  get avg(): number {
    return this.sum / this.count;
  }

  isZero(): boolean {
    return this.sum === 0 && this.count === 0;
  }

  copy(): this {
    const copy = new (this.constructor as new () => this)();
    copy.merge(this);
    return copy;
  }

  reset(): void {
    this.sum = this.count = 0;
  }

  add(value: number): void {
    if (typeof value !== "number") throw notANumber(value);
    this.sum += value;
    this.count++;
  }

  merge(other: this): void {
    this.sum += other.sum;
    this.count += other.count;
  }
}

/** Sums whole numbers and bigints, with every digit, and counts them. */
export class LongAccumulator extends AccumulatorV2<number | bigint, number> {
  /** How many numbers were added. */
  count = 0;
  // The total is the sum of these two. Bigint arithmetic is slow, so it takes only the overflow.
  private "#small" = 0;
  private "#large" = 0n;

  /** The total. It is an error if that is past 2^53, where only `bigint` has every digit. */
  get value(): number {
    const total = Number(this.bigint);
    if (Number.isSafeInteger(total)) return total;
    throw new SparkException(
      `The accumulator's total, ${this.bigint}, is past 2^53, where a number loses digits. ` +
        "Read its bigint property instead.",
    );
  }

  /** The total, however large. */
  get bigint(): bigint {
    return this["#large"] + BigInt(this["#small"]);
  }

  /** The same as `value`. */
  get sum(): number {
    return this.value;
  }

  /** The mean of the numbers added. */
  get avg(): number {
    return Number(this.bigint) / this.count;
  }

  isZero(): boolean {
    return this.count === 0;
  }

  copy(): this {
    const copy = new (this.constructor as new () => this)();
    copy.merge(this);
    return copy;
  }

  reset(): void {
    this["#small"] = this.count = 0;
    this["#large"] = 0n;
  }

  add(value: number | bigint): void {
    if (typeof value === "bigint") this["#large"] += value;
    else if (typeof value !== "number") throw notANumber(value);
    else if (!Number.isInteger(value)) {
      throw new SparkException(
        `A longAccumulator adds whole numbers, but was given ${value}. Use sc.doubleAccumulator().`,
      );
    } else if (Number.isSafeInteger(this["#small"] + value)) this["#small"] += value;
    else this["#large"] += BigInt(value);
    this.count++;
  }

  merge(other: this): void {
    this["#large"] += other.bigint;
    this.count += other.count;
  }

  /** What is printed for it. The sum is a bigint only past 2^53. */
  toJSON(): { sum: number | bigint; count: number } {
    const sum = Number(this.bigint);
    return { sum: Number.isSafeInteger(sum) ? sum : this.bigint, count: this.count };
  }

  /** @internal */
  [inspect.custom](): string {
    return `${this.constructor.name} ${inspect(this.toJSON())}`;
  }
}

function notANumber(value: unknown): SparkException {
  return errorQuoting(
    describe(value),
    `This accumulator adds numbers, but was given ${describe(value)}.`,
  );
}

/** Gathers values in an array. */
export class CollectionAccumulator<T> extends AccumulatorV2<T, T[]> {
  private "#items": T[] = [];

  get value(): T[] {
    return [...this["#items"]];
  }

  isZero(): boolean {
    return this["#items"].length === 0;
  }

  copy(): CollectionAccumulator<T> {
    const copy = new CollectionAccumulator<T>();
    copy.merge(this);
    return copy;
  }

  reset(): void {
    this["#items"] = [];
  }

  add(value: T): void {
    this["#items"].push(value);
  }

  merge(other: CollectionAccumulator<T>): void {
    for (const item of other["#items"]) this["#items"].push(item);
  }

  /** What is printed for it. */
  toJSON(): { items: T[] } {
    return { items: this.value };
  }
}

export type AnyAccumulator = AccumulatorV2<unknown, unknown>;

/** The number to show for one of vonk's own accumulators: its total, or how many items it has. */
export function sumOf(accumulator: object): number | undefined {
  if (accumulator instanceof LongAccumulator) return Number(accumulator.bigint);
  if (accumulator instanceof DoubleAccumulator) return accumulator.sum;
  return accumulator instanceof CollectionAccumulator ? accumulator["#items"].length : undefined;
}

/** Not enumerable, so that the id and name are not in the updates that tasks send back. */
export function identify(accumulator: object, id: number, name: string | undefined): void {
  Object.defineProperties(accumulator, { id: { value: id }, name: { value: name } });
}
