import { resolve } from "node:path";
import { inspect } from "node:util";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import { TRAVEL, type Travel } from "../common/travel.ts";
import type { SparkListener } from "../events/events.ts";
import type { CsvReadOptions, CsvRow, CsvSchema, TypedCsvRow } from "../io/formats/csv/options.ts";
import type { ParquetReadOptions } from "../io/formats/parquet/options.ts";
import type { TextReadOptions, WholeTextReadOptions } from "../io/formats/text/options.ts";
import type { InputPath, ReadOptions } from "../io/options.ts";
import type { Lineage } from "../plan/lineage.ts";
import {
  AccumulatorV2,
  CollectionAccumulator,
  DoubleAccumulator,
  LongAccumulator,
} from "../task/accumulators.ts";
import type { Broadcast } from "../task/broadcast.ts";
import type { TaskContext } from "../task/task-context.ts";
import { SparkConf } from "./conf.ts";
import { activeContexts, addContext, removeContext } from "./contexts.ts";
import { runAction } from "./engine/action.ts";
import { broadcast } from "./engine/broadcast.ts";
import { Call } from "./engine/call.ts";
import { Engine } from "./engine/engine.ts";
import { JOB_DESCRIPTION, JOB_GROUP, JOB_TAGS } from "./engine/job-control.ts";
import { runJob } from "./families/effects.ts";
import { union } from "./families/partitions.ts";
import { setCheckpointDir } from "./families/persistence.ts";
import * as sources from "./families/sources.ts";
import { INTERNALS, lineagesOf } from "./internals.ts";
import { RDD, type RddOwner } from "./rdd.ts";
import { addSparkDefaults } from "./setting-files.ts";
import { refuseUnsupported } from "./setting-refusals.ts";
import type { Inferred } from "./types.ts";
import { VERSION } from "./version.ts";

type WithPath<Options> = Options & { readonly withPath: true };
type WithoutHeader<T> = CsvReadOptions<T, string[]> & { readonly header: false };
type WithSchema<Schema, T> = CsvReadOptions<T, TypedCsvRow<Schema>> & { readonly schema: Schema };

const DRIVER_ONLY =
  "It works only in the driver. Make RDDs, and read what you need from sc, outside the function.";

/**
 * The entry point: it makes RDDs, and owns the executors that run their jobs.
 *
 * @example
 * const sc = new SparkContext(new SparkConf().setMaster("local[2]"));
 * console.log(await sc.range(0, 100).sum());
 * await sc.stop();
 */
export class SparkContext {
  readonly #conf: SparkConf;
  readonly #engine: Engine;
  readonly #owner: RddOwner;
  readonly #files = new Set<string>();
  #stopping: Promise<void> | undefined;

  /** Settings from the command line are the defaults. */
  constructor(conf?: SparkConf);
  /** A short way to give the master and the application's name. */
  constructor(master: string, appName?: string, conf?: SparkConf);
  constructor(first: SparkConf | string = new SparkConf(), appName?: string, conf?: SparkConf) {
    if (first instanceof SparkConf) this.#conf = first.clone();
    else if (typeof first === "string")
      this.#conf = (conf?.clone() ?? new SparkConf()).setMaster(first);
    else {
      throw new SparkException(
        `SparkContext takes a SparkConf, as in new SparkConf().setMaster("local[2]"), but got ${describe(first)}.`,
      );
    }
    if (appName !== undefined) this.#conf.setAppName(appName);
    addSparkDefaults(this.#conf);
    refuseUnsupported(this.#conf);
    const engine = (this.#engine = new Engine(this.#conf));
    this.#owner = { context: this, engine, persistent: new Map(), keptAlive: new WeakMap() };
    const { master, appName: name, files, checkpointDir } = this.#engine.settings;
    this.#conf.setMaster(master).setAppName(name).set("spark.app.id", this.applicationId);
    try {
      for (const file of files) this.addFile(file, true);
      if (checkpointDir !== undefined) this.setCheckpointDir(checkpointDir);
    } catch (error) {
      this.#engine.stopNow();
      throw error;
    }
    addContext(this.#owner);
  }

  /** The latest context that has not been stopped, or else a new one. */
  static getOrCreate(conf?: SparkConf): SparkContext {
    const latest = activeContexts().findLast(({ engine }) => !engine.isStopped)?.context;
    return latest instanceof SparkContext ? latest : new SparkContext(conf);
  }

  /** Where its jobs run, such as `local[*]`. */
  get master(): string {
    return this.#engine.settings.master;
  }

  /** The application's name. */
  get appName(): string {
    return this.#engine.settings.appName;
  }

  /** Such as `local-1700000000000`. */
  get applicationId(): string {
    return this.#engine.backend.applicationId;
  }

  /** With `--ui`, the address of the live report. It holds the token that opens the page. */
  get uiWebUrl(): string | undefined {
    return this.#engine.console.uiAddress();
  }

  /** When it was made, in epoch milliseconds. */
  get startTime(): number {
    return this.#engine.startTime;
  }

  /** vonk's version. */
  get version(): string {
    return VERSION;
  }

  /** Whether its jobs run on this machine, and not on Apache Spark. */
  get isLocal(): boolean {
    return /^local(\[|$)/.test(this.master);
  }

  /** Whether `stop` has been called. */
  get isStopped(): boolean {
    return this.#engine.isStopped;
  }

  /** A copy of its settings, which cannot change once it has started. */
  getConf(): SparkConf {
    return this.#conf.clone();
  }

  /** One of `all`, `debug`, `info`, `warn`, `error` and `off`, in any case. */
  setLogLevel(level: string): void {
    this.#engine.console.setLogLevel(level);
  }

  /**
   * Sends `listener` the events of jobs, stages and tasks, each before its action settles.
   *
   * @example sc.addSparkListener({ onTaskEnd: (event) => console.log(event.taskInfo.taskId) })
   */
  addSparkListener(listener: SparkListener): void {
    const rule = "Expected an object with methods such as onJobEnd";
    const isObject = typeof listener === "object" && listener !== null;
    this.#call("addSparkListener").require(isObject, rule, listener);
    this.#engine.bus.add(listener);
  }

  /** Stops sending events to `listener`. */
  removeSparkListener(listener: SparkListener): void {
    this.#engine.bus.remove(listener);
  }

  /** Sends a large value to each executor once, where its tasks share it through `.value`. */
  broadcast<T>(value: T): Broadcast<T> {
    return broadcast(this.#call("broadcast"), value);
  }

  /**
   * A whole number that tasks add to, and the driver reads.
   *
   * @example
   * const empty = sc.longAccumulator("empty lines");
   * await lines.foreach((line) => line === "" && empty.add(1));
   */
  longAccumulator(name?: string): LongAccumulator {
    return this.register(new LongAccumulator(), name);
  }

  /** A number that tasks add to, and the driver reads. */
  doubleAccumulator(name?: string): DoubleAccumulator {
    return this.register(new DoubleAccumulator(), name);
  }

  /** An array that tasks add to, and the driver reads. */
  collectionAccumulator<T = unknown>(name?: string): CollectionAccumulator<T> {
    return this.register(new CollectionAccumulator<T>(), name);
  }

  /** Registers an accumulator of your own for use in tasks, and returns it. */
  register<A extends AccumulatorV2<never, unknown>>(accumulator: A, name?: string): A {
    const call = this.#call("register");
    call.require(accumulator instanceof AccumulatorV2, "Expected an AccumulatorV2", accumulator);
    if (accumulator.id !== undefined) call.fail("Cannot register an accumulator twice.");
    this.#engine.accumulators.register(
      accumulator as AccumulatorV2<unknown, unknown>,
      name,
      call.site,
    );
    return accumulator;
  }

  /** Sends a file, or with `recursive` a folder, to the executors, for `SparkFiles.get(name)`. */
  addFile(path: string, recursive = false): void {
    this.#call("addFile").require(typeof path === "string", "Expected a path", path);
    this.#engine.backend.addedFiles.add(path, recursive);
    this.#files.add(resolve(path));
  }

  /** The paths of the files that have been added. */
  listFiles(): string[] {
    return [...this.#files];
  }

  /** Where `rdd.checkpoint()` writes. Its files are removed when the context stops. */
  setCheckpointDir(directory: string): void {
    setCheckpointDir(this.#call("setCheckpointDir"), directory);
  }

  /** This context's own folder under the checkpoint directory, or null if none is set. */
  getCheckpointDir(): string | null {
    return this.#engine.checkpointDir ?? null;
  }

  /** The RDDs that are marked to be cached, by their ids. */
  getPersistentRDDs(): Map<number, RDD<unknown>> {
    const rdds = [...this.#owner.persistent.values()].flatMap((it) => it.deref() ?? []);
    return new Map(rdds.map((rdd) => [rdd.id, rdd]));
  }

  /**
   * Applies `f` to each of the given partitions, or to all, and gives a value for each.
   * `resultHandler` gets each value as it arrives, with its place in `partitions`.
   *
   * @example await sc.runJob(rdd, (records) => [...records].length, [0, 2])
   */
  runJob<T, U>(
    rdd: RDD<T>,
    f: (records: IterableIterator<T>, context: TaskContext) => U | PromiseLike<U>,
    partitions?: Iterable<number>,
    resultHandler?: (index: number, value: U) => unknown,
  ): Promise<U[]> {
    const begin = (): Call => this.#call("runJob");
    return runAction(begin, (action) => runJob<U>(action, rdd, f, partitions, resultHandler));
  }

  // Sources of RDDs.

  /** How many partitions `parallelize` and `range` make, unless they are told. */
  get defaultParallelism(): number {
    return this.#engine.backend.defaultParallelism;
  }

  /** The least number of partitions that files are cut into, unless one is given. */
  get defaultMinPartitions(): number {
    return Math.min(this.defaultParallelism, 2);
  }

  /**
   * An RDD of a copy of these records, in even slices.
   *
   * @example sc.parallelize([["a", 1], ["b", 2]])
   */
  parallelize<T extends Inferred>(records: Iterable<T>, numSlices?: number): RDD<T> {
    return this.#source("parallelize", sources.parallelize, records, numSlices);
  }

  /** Another name for `parallelize`. */
  makeRDD<T extends Inferred>(records: Iterable<T>, numSlices?: number): RDD<T> {
    return this.#source("makeRDD", sources.parallelize, records, numSlices);
  }

  /** The whole numbers from `start` up to, but not including, `end`. `range(n)` starts at 0. */
  range(start: number, end?: number, step = 1, numSlices?: number): RDD<number> {
    const [from, to] = end === undefined ? [0, start] : [start, end];
    return this.#source("range", sources.range, from, to, step, numSlices);
  }

  /** An RDD with no partitions. */
  emptyRDD<T = never>(): RDD<T> {
    return this.#source("emptyRDD", sources.empty);
  }

  /** The records of all these RDDs, which are given as an array or one by one. */
  union<T>(first: RDD<T> | readonly RDD<T>[], ...rest: RDD<T>[]): RDD<T> {
    return this.#source("union", (call) => union(call, lineagesOf(call, [first, rest].flat())));
  }

  /** The lines of text files, each as `[path, line]`. */
  textFile<T = string>(path: InputPath, options: WithPath<TextReadOptions<T>>): RDD<[string, T]>;
  /**
   * The lines of text files, compressed or not.
   *
   * @example sc.textFile("logs/*.gz")
   */
  textFile<T = string>(path: InputPath, options?: number | TextReadOptions<T>): RDD<T>;
  textFile(path: InputPath, options?: number | object): RDD<unknown> {
    return this.#source("textFile", sources.files, "text", path, options);
  }

  /** The values in files that hold one JSON value on each line, each as `[path, value]`. */
  jsonLines<T = unknown>(
    path: InputPath,
    options: WithPath<ReadOptions<unknown, T>>,
  ): RDD<[string, T]>;
  /**
   * The values in files that hold one JSON value on each line.
   *
   * @example sc.jsonLines("orders.jsonl", { parse: Order.parse })
   */
  jsonLines<T = unknown>(path: InputPath, options?: number | ReadOptions<unknown, T>): RDD<T>;
  jsonLines(path: InputPath, options?: number | object): RDD<unknown> {
    return this.#source("jsonLines", sources.files, "jsonLines", path, options);
  }

  /** The rows of CSV files, typed by `schema`, each as `[path, row]`. */
  csv<const Schema extends CsvSchema, T = TypedCsvRow<Schema>>(
    path: InputPath,
    options: WithPath<WithSchema<Schema, T>>,
  ): RDD<[string, T]>;
  /**
   * The rows of CSV or TSV files, as objects whose cells have the types that `schema` gives.
   *
   * @example sc.csv("sales.csv", { schema: { amount: "double", day: "date" } })
   */
  csv<const Schema extends CsvSchema, T = TypedCsvRow<Schema>>(
    path: InputPath,
    options: WithSchema<Schema, T>,
  ): RDD<T>;
  /** The rows of CSV files that have no header, each as `[path, cells]`. */
  csv<T = string[]>(path: InputPath, options: WithPath<WithoutHeader<T>>): RDD<[string, T]>;
  /** The rows of CSV files that have no header, as arrays of cells. */
  csv<T = string[]>(path: InputPath, options: WithoutHeader<T>): RDD<T>;
  /** The rows of CSV files, each as `[path, row]`. */
  csv<T = CsvRow>(path: InputPath, options: WithPath<CsvReadOptions<T>>): RDD<[string, T]>;
  /**
   * The rows of CSV or TSV files, as objects keyed by the header. Without `schema`, cells stay strings.
   *
   * @example sc.csv("sales.csv").map((row) => row.region)
   */
  csv<T = CsvRow>(path: InputPath, options?: number | CsvReadOptions<T>): RDD<T>;
  csv(path: InputPath, options?: number | object): RDD<unknown> {
    return this.#source("csv", sources.files, "csv", path, options);
  }

  /** The rows of Parquet files, each as `[path, row]`. */
  parquet<T = Record<string, unknown>>(
    path: InputPath,
    options: WithPath<ParquetReadOptions<T>>,
  ): RDD<[string, T]>;
  /**
   * The rows of Parquet files, as objects.
   *
   * @example sc.parquet<Trip>("trips", { columns: ["city", "fare"] })
   */
  parquet<T = Record<string, unknown>>(
    path: InputPath,
    options?: number | ParquetReadOptions<T>,
  ): RDD<T>;
  parquet(path: InputPath, options?: number | object): RDD<unknown> {
    return this.#source("parquet", sources.files, "parquet", path, options);
  }

  /** A `[path, text]` pair for each file. */
  wholeTextFiles<T = string>(
    path: InputPath,
    options?: number | WholeTextReadOptions<T>,
  ): RDD<[string, T]> {
    return this.#source("wholeTextFiles", sources.files, "wholeText", path, options);
  }

  /** A `[path, bytes]` pair for each file. */
  binaryFiles<T = Buffer>(
    path: InputPath,
    options?: number | Omit<ReadOptions<Buffer, T>, "withPath" | "encoding">,
  ): RDD<[string, T]> {
    return this.#source("binaryFiles", sources.files, "binary", path, options);
  }

  /** Files cut into records of `recordLength` bytes. */
  binaryRecords<T = Buffer>(
    path: InputPath,
    recordLength: number,
    options: Omit<ReadOptions<Buffer, T>, "encoding"> = {},
  ): RDD<T> {
    return this.#source("binaryRecords", (call) => {
      call.count("The record length", recordLength, 1);
      return sources.files(call, "binaryRecords", path, { ...options, recordLength });
    });
  }

  // Labelling and cancelling jobs. A label holds for the actions that are called after it is set.

  /** Puts later jobs in a group, which `cancelJobGroup` can cancel together. */
  setJobGroup(groupId: string, description?: string): void {
    this.setLocalProperty(JOB_GROUP, groupId);
    this.setLocalProperty(JOB_DESCRIPTION, description ?? null);
  }

  /** Takes later jobs out of the group, and drops the description. */
  clearJobGroup(): void {
    this.setLocalProperty(JOB_GROUP, null);
    this.setLocalProperty(JOB_DESCRIPTION, null);
  }

  /** Describes later jobs for listeners, the dashboard and the report. */
  setJobDescription(description: string | null): void {
    this.setLocalProperty(JOB_DESCRIPTION, description);
  }

  /** Sets a value that the tasks of later jobs read from their `TaskContext`. Null removes it. */
  setLocalProperty(key: string, value: string | null): void {
    if (value == null) this.#engine.control.properties.delete(key);
    else this.#engine.control.properties.set(key, String(value));
  }

  /** What `setLocalProperty` has set, or null. */
  getLocalProperty(key: string): string | null {
    return this.#engine.control.properties.get(key) ?? null;
  }

  /** Adds a tag to later jobs, for `cancelJobsWithTag`. */
  addJobTag(tag: string): void {
    const isValid = typeof tag === "string" && /^[^,]+$/.test(tag);
    this.#call("addJobTag").require(isValid, "A tag must be some text without commas", tag);
    this.setLocalProperty(JOB_TAGS, [...this.getJobTags().add(tag)].join());
  }

  /** Adds several tags. */
  addJobTags(tags: Iterable<string>): void {
    for (const tag of tags) this.addJobTag(tag);
  }

  /** Takes several tags off later jobs. */
  removeJobTags(tags: Iterable<string>): void {
    for (const tag of tags) this.removeJobTag(tag);
  }

  /** Takes a tag off later jobs. */
  removeJobTag(tag: string): void {
    const others = [...this.getJobTags()].filter((other) => other !== tag);
    this.setLocalProperty(JOB_TAGS, others.join() || null);
  }

  /** Takes all tags off later jobs. */
  clearJobTags(): void {
    this.setLocalProperty(JOB_TAGS, null);
  }

  /** The tags that later jobs get. */
  getJobTags(): Set<string> {
    return new Set(this.getLocalProperty(JOB_TAGS)?.split(","));
  }

  /**
   * Calls `body`, and cancels the actions that it calls, also after an `await`, when `signal` aborts.
   *
   * @example await sc.withSignal(AbortSignal.timeout(60_000), () => rdd.count())
   */
  withSignal<T>(signal: AbortSignal, body: () => T): T {
    const call = this.#call("withSignal");
    call.require(signal instanceof AbortSignal, "Expected an AbortSignal", signal);
    return this.#engine.control.withSignal(signal, call.procedure(body));
  }

  /** Cancels one job, by the id that listeners are told. Its action rejects. */
  cancelJob(jobId: number): void {
    this.#engine.control.cancel(`cancelJob(${jobId}) was called`, (it) => it.jobIds.has(jobId));
  }

  /** Cancels the running jobs of a group. Their actions reject. */
  cancelJobGroup(groupId: string): void {
    const reason = `it was part of cancelled job group ${groupId}`;
    this.#engine.control.cancel(reason, ({ properties }) => properties[JOB_GROUP] === groupId);
  }

  /** Cancels the running jobs that have this tag. Their actions reject. */
  cancelJobsWithTag(tag: string): void {
    this.#engine.control.cancel(`it had the cancelled job tag ${tag}`, ({ properties }) =>
      (properties[JOB_TAGS] ?? "").split(",").includes(tag),
    );
  }

  /** Cancels every running job. Their actions reject. */
  cancelAllJobs(): void {
    this.#engine.control.cancel("all jobs were cancelled");
  }

  /** Cancels what is running, ends the executors, and removes the run's scratch files. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#engine.stop().finally(() => removeContext(this)));
  }

  /** Stops it at the end of a block with `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  /** Such as `SparkContext(master=local[*], appName=vonk)`. */
  toString(): string {
    return `SparkContext(master=${this.master}, appName=${this.appName})`;
  }

  /** @internal */
  [inspect.custom](): string {
    return this.toString();
  }

  /** @internal */
  [TRAVEL](): Travel {
    return { refuse: { what: "the SparkContext", fix: DRIVER_ONLY } };
  }

  /** @internal */
  [INTERNALS](): { readonly engine: Engine } {
    return { engine: this.#engine };
  }

  #call(name: string): Call {
    return new Call(this.#engine, name);
  }

  #source<T, Args extends unknown[]>(
    name: string,
    source: (call: Call, ...args: Args) => Lineage,
    ...args: NoInfer<Args>
  ): RDD<T> {
    return new RDD(this.#owner, source(this.#call(name), ...args));
  }
}
