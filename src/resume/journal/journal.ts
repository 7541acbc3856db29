/** A task's side of a journal: it finds the results of one partition, and adds those that are new. */
import { hash } from "node:crypto";
import { join } from "node:path";
import { SparkException } from "../../common/errors.ts";
import type { RecordClasses } from "../../records/classes.ts";
import { type Cursor, cursorOver, END, type Flow, type Origin } from "../../records/cursor.ts";
import { cursorsOf } from "../../records/flow.ts";
import type { AnyAccumulator } from "../../task/accumulators.ts";
import { type CallNotes, currentScope } from "../../task/call-scope.ts";
import type { DriverChannel } from "../../task/driver-channel.ts";
import type { Observation, TaskResume } from "../task-resume.ts";
import { watchAdditions } from "./additions.ts";
import { KEY_BYTES, newSegmentName, prefixOf } from "./entries.ts";
import type { JournalPlan } from "./plan.ts";
import { isHarmlessChange, type Reader, Reads } from "./reads.ts";
import { type PackedResults, ResultSet } from "./result-set.ts";
import { SegmentWriter } from "./segment-writer.ts";
import { StoredResults } from "./stored-results.ts";
import { JournalValues } from "./values.ts";

/** Records are looked up in batches, which start small for the sake of `take`. */
const FIRST_BATCH = 16;
const LARGEST_BATCH = 2048;
const LARGEST_BATCH_CHARACTERS = 1 << 20;

export interface JournalHost {
  readonly driver: DriverChannel;
  readonly classes: RecordClasses;
  readonly resume: TaskResume;
  /** All that the executor has, by id, with those of the plan. */
  readonly accumulators: ReadonlyMap<number, AnyAccumulator>;
  onClose(release: () => unknown): void;
  /** A record or result cannot be stored, for this reason. */
  onUnstorable(reason: string): void;
}

type Addition = [accumulator: number, method: string, args: unknown[]];
/** The text of a result: its value, its additions to accumulators, and the files that its record names. */
type Stored = [value: unknown, ...notes: (Addition | Observation)[]];

/** One record on its way through the step. */
export class Item implements CallNotes, Reader {
  namedReads: Reader["namedReads"];
  otherReads: Reader["otherReads"];
  origin: Origin | undefined;
  /** Where the journal has a result for it. */
  place: { readonly segment: string; readonly offset: number } | undefined;
  /** The length of the entry that gave its result. */
  storedLength: number | undefined;
  /** The text of each addition, with a comma before it. Undefined if one cannot be stored. */
  additions: string | undefined = "";

  constructor(
    readonly journal: Journal,
    readonly record: unknown,
    readonly position: number,
    /** Both are undefined if the record cannot be stored. */
    readonly text: string | undefined,
    readonly key: string | undefined,
  ) {}

  added(accumulator: object, method: string, args: unknown[]): void {
    const text = this.journal.additionText(accumulator, method, args);
    if (this.additions !== undefined) this.additions = text && this.additions + text;
  }

  succeeded(result: unknown): void {
    this.journal.add(this, result);
  }
}

let lastAttempt = 0;

export class Journal {
  private readonly attempt = ++lastAttempt;
  private readonly segment: string;
  private readonly values: JournalValues;
  private readonly writer: SegmentWriter;
  private readonly stored: StoredResults;
  private readonly reads: Reads;
  private readonly used = new ResultSet();
  private isClosed = false;

  constructor(
    private readonly plan: JournalPlan,
    private readonly partition: number,
    private readonly host: JournalHost,
  ) {
    this.segment = newSegmentName(partition);
    this.values = new JournalValues(host.classes, plan.classes);
    this.writer = new SegmentWriter(join(plan.folder, this.segment));
    this.stored = new StoredResults(
      plan.folder,
      (read) => host.resume.stillHolds(read) || isHarmlessChange(plan.folder, read),
    );
    host.onClose(watchAdditions(host.accumulators.values()));
    host.onClose(() => this.close());
    const currentItem = (): Item | undefined => {
      const item = currentScope()?.notes as Item | undefined;
      return item?.journal === this ? item : undefined;
    };
    this.reads = new Reads(plan, host.resume, currentItem, (it) => this.writer.noteRead(it));
  }

  /** Gives an item for each record, with the place of its result if it has one. */
  async *lookUp(input: Flow): AsyncGenerator<Cursor<Item>> {
    const { attempt, partition, segment } = this;
    const { folder, action, step } = this.plan;
    const question = { attempt, folder, action, step, partition, segment };
    const { isEmpty } = await this.host.driver.ask("journal", question).catch(this.fail);
    let [position, size] = [0, FIRST_BATCH];
    for await (const cursor of cursorsOf(input)) {
      for (let isLast = false; !isLast; size = Math.min(2 * size, LARGEST_BATCH)) {
        const batch: Item[] = [];
        for (let characters = 0; batch.length < size && characters < LARGEST_BATCH_CHARACTERS;) {
          const record = cursor.next();
          if ((isLast = record === END)) break;
          const item = this.itemOf(record, position++);
          item.origin = cursor.locate?.(0, true);
          characters += item.text?.length ?? LARGEST_BATCH_CHARACTERS;
          batch.push(item);
        }
        if (!isEmpty) await this.find(batch);
        yield cursorOver(batch);
      }
    }
  }

  /** Asks the driver for results that no other record of the action has. */
  async find(items: readonly Item[]): Promise<void> {
    const keyed = items.filter(({ key }) => key !== undefined);
    if (keyed.length === 0) return;
    const prefixes = Float64Array.from(keyed, ({ key }) => prefixOf(key!));
    const question = { attempt: this.attempt, prefixes };
    const { segments, places } = await this.host.driver.ask("results", question).catch(this.fail);
    for (const [index, item] of keyed.entries()) {
      const segment = segments[places[2 * index]] as string | undefined;
      item.place = segment === undefined ? undefined : { segment, offset: places[2 * index + 1] };
    }
  }

  /** Gives the result at the item's place, and repeats its additions. Undefined if it is of no use. */
  replay(item: Item): { readonly value: unknown } | undefined {
    const { segment, offset } = item.place!;
    const entry = this.orFail(() => this.stored.at(segment, offset));
    if (entry === undefined || entry.key !== item.key) return undefined;
    let decoded;
    try {
      decoded = this.values.decode(entry.text) as Stored;
    } catch {
      return undefined;
    }
    const [value, ...notes] = decoded;
    if (!notes.every((it) => Array.isArray(it) || this.host.resume.stillHolds(it)))
      return undefined;
    for (const [index, method, args] of notes.filter((it) => Array.isArray(it))) {
      const accumulator = this.host.accumulators.get(this.plan.accumulators[index])!;
      Reflect.apply(Reflect.get(accumulator, method), accumulator, args);
    }
    this.used.add(segment, entry.position);
    item.storedLength = entry.text.length;
    return { value };
  }

  /** The record as it was when its key was made. An earlier step may give one object again and again. */
  recordOf({ record, text }: Item): unknown {
    if (text === undefined || typeof record !== "object") return record;
    return this.encode(record) === text ? record : this.values.decode(text);
  }

  add(item: Item, result: unknown): void {
    const { key, position, additions } = item;
    if (this.isClosed || key === undefined || additions === undefined) return;
    const text = this.encode(result);
    if (text === undefined) return;
    this.reads.guess();
    const reads = this.reads.namedBy(item).map((read) => `,${JSON.stringify(read)}`);
    this.orFail(() =>
      this.writer.addResult(key, position, `[${text}${additions}${reads.join("")}]`),
    );
    this.used.add(this.segment, position);
  }

  /** The item's last call has ended, with or without a result. */
  ended(item: Item): void {
    this.orFail(() => this.reads.ended(item));
  }

  additionText(accumulator: object, method: string, args: unknown[]): string | undefined {
    const index = this.plan.accumulators.indexOf((accumulator as AnyAccumulator).id);
    if (index < 0)
      this.host.onUnstorable(
        "They add to an accumulator that only the class of a record refers to.",
      );
    const text = index < 0 ? undefined : this.encode([index, method, args]);
    return text && `,${text}`;
  }

  /** The results that the partition's records have been given. */
  usedResults(): PackedResults {
    return this.used.pack();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.orFail(() => this.stored.close());
    await this.writer.close().catch(this.fail);
  }

  private itemOf(record: unknown, position: number): Item {
    const text = this.encode(record);
    const key = text && hash("sha256", this.plan.salt + text, "binary").slice(0, KEY_BYTES);
    return new Item(this, record, position, text, key);
  }

  private encode(value: unknown): string | undefined {
    try {
      return this.values.encode(value);
    } catch (error) {
      this.host.onUnstorable((error as Error).message);
      return undefined;
    }
  }

  private orFail<T>(operation: () => T): T {
    try {
      return operation();
    } catch (error) {
      return this.fail(error);
    }
  }

  private readonly fail = (cause: unknown): never => {
    throw new SparkException(
      `Cannot use the journal in ${this.plan.folder}: ${(cause as Error).message}. Put that right, ` +
        "and run the same command again: the results so far are kept.",
      { cause },
    );
  };
}
