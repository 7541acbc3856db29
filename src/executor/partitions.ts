import type { Usage } from "../optimizer/analyse/chain.ts";
import { type Aggregator, type Head, type PlanNode, sliceBounds } from "../plan/plan.ts";
import { BlockWriter, PairReader, RecordReader } from "../records/codec/blocks.ts";
import { concatenate, type Cursor, cursorOver, type Flow } from "../records/cursor.ts";
import { SparkException } from "../common/errors.ts";
import {
  andThen,
  cursorsOf,
  type Eventually,
  flowOf,
  followedBy,
  inTurn,
  mapCursors,
} from "../records/flow.ts";
import { PairBuffer } from "../shuffle/buffers.ts";
import { group } from "../shuffle/group.ts";
import { holdRight, holdsLeftSide, join, type JoinType } from "../shuffle/join.ts";
import { orderedGroup, orderedJoin } from "../shuffle/ordered.ts";
import { Product } from "../shuffle/product.ts";
import { sort } from "../shuffle/sort.ts";
import type { BlockSource } from "../storage/blocks.ts";
import { combine } from "./combine.ts";
import type { Pipeline } from "./pipeline.ts";
import type { RunningTask } from "./running-task.ts";
import { Range, type Readers, readFiles } from "./sources.ts";
import { applyStep } from "./steps.ts";
import type { ComputedRead, Read, StageDescription } from "./task.ts";
import { applyPartitionFunction, buffered } from "./user-flows.ts";

/** In bytes, or in records of a range. */
const FEW_CHUNKS = 1 << 19;

/** Opens the partitions that a task reads, by their index in the task's `reads`. */
export class Partitions {
  private readonly stored = new Map<number, Eventually<BlockSource>>();

  constructor(
    private readonly nodes: ReadonlyMap<number, PlanNode>,
    private readonly task: RunningTask,
    private readonly readers: Readers,
  ) {
    for (const read of task.description.reads) {
      task.work.total += read.kind === "compute" ? this.sizeOf(read) : read.bytes;
    }
  }

  /** The task's own partition, which goes into the stage's shuffle or to the driver. */
  openFor({ shuffle, callSite }: StageDescription): Pipeline {
    const { task } = this;
    const usage =
      shuffle &&
      task.optimizer?.analysis.ofPairs(
        task.arguments(shuffle, 0)[0] as Aggregator | undefined,
        shuffle.callSite,
      );
    return this.open(0, callSite, usage);
  }

  /**
   * A block that cannot be read is attributed to `callSite`, the operator that reads it. With no
   * `usage`, records are needed whole.
   */
  private open(index: number, callSite: string, usage?: Usage): Pipeline {
    const { task } = this;
    const read = task.description.reads[index];
    if (read.kind !== "compute") {
      const Reader = read.kind === "pairs" ? PairReader : RecordReader;
      return task.dataPipeline(new Reader(task.storedBlocks(read).open(), task.classes), callSite);
    }
    if (!read.stores) return this.compute(read, usage);
    if (!this.stored.has(index)) this.stored.set(index, this.cache(read));
    const records = andThen(
      this.stored.get(index)!,
      (blocks) => new RecordReader(blocks.open(), task.classes),
    );
    return task.dataPipeline(flowOf(records), callSite);
  }

  private sizeOf({ nodeId, partition, split }: ComputedRead): number {
    const { head, numPartitions } = this.nodes.get(nodeId)!;
    if (head.kind !== "range") return split?.bytes ?? 0;
    const [start, end] = sliceBounds(head.count, numPartitions, partition);
    return end - start;
  }

  /** As in Spark, the whole partition is stored before its first record is read. */
  private cache(read: ComputedRead): Eventually<BlockSource> {
    const { cache, steps, callSite } = this.nodes.get(read.nodeId)!;
    const output = this.task.host.createCacheOutput(cache!, read.partition);
    const writer = new BlockWriter(this.task.classes, (block) => output.append(0, block));
    const lastCallSite = steps.at(-1)?.callSite ?? callSite;
    const sink = { kind: "add", target: writer, callSite: lastCallSite } as const;
    return andThen(this.compute(read).drain(sink), () => {
      writer.flush();
      const blocks = output.finish();
      const { host, skips, calls, sideFiles } = this.task;
      host.onCached?.(cache!, read.partition, {
        skips,
        calls,
        sideFiles,
        counters: this.task.checkWrites(),
      });
      return blocks;
    });
  }

  private compute(read: ComputedRead, usage?: Usage): Pipeline {
    const node = this.nodes.get(read.nodeId)!;
    try {
      return node.steps.reduce(
        (input, _, index) => applyStep(input, node, index, read.partition, this.task),
        this.openHead(node, read, this.usageOfInputs(node, usage)),
      );
    } catch (error) {
      throw this.task.blame(error, node.callSite);
    }
  }

  private usageOfInputs(node: PlanNode, usage: Usage | undefined): Usage | undefined {
    const { task } = this;
    if (task.optimizer === undefined) return undefined;
    if (node.head.kind !== "files" && node.inputs[0]?.kind !== "narrow") return undefined;
    return task.optimizer.analysis.ofNode(node, (index) => task.arguments(node, index), usage);
  }

  private openHead(node: PlanNode, read: ComputedRead, usage: Usage | undefined): Pipeline {
    const { head, callSite } = node;
    const { task } = this;
    const gathers = this.gathersAllInput(node, read);
    if (gathers) task.work.gathers = true;
    const isCounted = gathers || this.countsRecords(node, read);
    const before = task.work.recordsRead;
    if (head.kind === "concat" && read.inputs.length === 1) {
      const input = this.open(read.inputs[0], callSite, usage);
      return isCounted ? task.pipeline(task.work.counted(input.pull(), before), callSite) : input;
    }
    if (head.kind !== "zip") {
      const given = flowOf(this.recordsOf(head, node, read, usage));
      const records = isCounted ? task.work.counted(given, before) : given;
      return this.givesData(node, read)
        ? task.dataPipeline(records, callSite)
        : task.pipeline(records, callSite);
    }
    const inputs = read.inputs.map((input) => this.open(input, callSite));
    const context = task.operatorContext(read.partition);
    const args = task.arguments(node, 0);
    return applyPartitionFunction(inputs, head.name, context, args, callSite, task);
  }

  /** Whether the node's steps start only when the whole task's input has been read. */
  private gathersAllInput({ head, steps }: PlanNode, own: ComputedRead): boolean {
    const { reads } = this.task.description;
    const isChain = (read: Read): boolean =>
      read === own || read.kind !== "compute" || read.inputs.length <= 1;
    return (
      steps.length > 0 &&
      (head.kind === "combine" || head.kind === "group" || head.kind === "sort") &&
      own.inputs.every((input) => reads[input].kind !== "compute") &&
      reads.every(isChain)
    );
  }

  /**
   * Whether progress follows the head's records one by one. That costs a little, so it is only for an
   * input of too few chunks to move the bar, and for steps that wait.
   */
  private countsRecords({ head, steps }: PlanNode, { inputs }: ComputedRead): boolean {
    const { work, optimizer, description } = this.task;
    if (steps.length === 0 || head.kind === "cartesian") return false;
    const hasSteps = (read: Read): boolean =>
      read.kind === "compute" && !read.stores && this.nodes.get(read.nodeId)!.steps.length > 0;
    if (head.kind === "concat" && inputs.some((it) => hasSteps(description.reads[it])))
      return false;
    const waits = steps.some(({ kind }) => kind === "mapAsync");
    return work.total <= FEW_CHUNKS ? waits || !optimizer : waits && head.kind !== "files";
  }

  /** Whether the head's records are read or decoded, and not objects that the user's code has made. */
  private givesData(node: PlanNode, { inputs }: ComputedRead): boolean {
    const { head } = node;
    if (head.kind === "files") return this.task.arguments(node, 0)[0] === undefined;
    const left = head.kind === "join" ? this.task.description.reads[inputs[0]] : undefined;
    if (left !== undefined) return left.kind !== "compute" || left.stores;
    return head.kind === "range" || head.kind === "group" || head.kind === "sort";
  }

  private recordsOf(
    head: Exclude<Head, { kind: "zip" }>,
    node: PlanNode,
    read: ComputedRead,
    usage: Usage | undefined,
  ): Eventually<Flow> {
    const { task } = this;
    const { inputs } = read;
    const open = (input: number): Pipeline => this.open(input, node.callSite, usage);
    switch (head.kind) {
      case "files": {
        const parse = task.arguments(node, 0)[0] as ((record: unknown) => unknown) | undefined;
        const pushdown = usage && task.optimizer?.analysis.pushdownOf(usage);
        return readFiles(this.readers, { ...head.spec, pushdown }, read, parse, task);
      }
      case "range": {
        const [start, end] = sliceBounds(head.count, node.numPartitions, read.partition);
        return new Range(head, start, end, task);
      }
      case "concat":
        if (!inputs.some((input) => this.mayBeAsync(input))) {
          return concatenate(inputs, (input) => open(input).pull() as Cursor);
        }
        return (async function* () {
          for (const input of inputs) yield* cursorsOf(open(input).pull());
        })();
      case "combine":
        return combine(open(inputs[0]), node, task);
      case "group":
        return this.withPairBlocks(inputs, node, (sides) =>
          (node.keepsOrder ? orderedGroup : group)(sides, task),
        );
      case "sort":
        return this.withPairBlocks(inputs, node, ([pairs]) => sort(pairs, head.ascending, task));
      case "join":
        return this.join(inputs, head.type, node);
      case "cartesian":
        return andThen(buffered(open(inputs[1]).pull(), task), (right) =>
          mapCursors(open(inputs[0]).pull(), (left) => new Product(left, right)),
        );
      case "checkpoint":
        throw new SparkException(
          `Partition ${read.partition} of a checkpoint is lost, and the lineage before it was cut. ` +
            "Keep the checkpoint folder and spark.local.dir in place while the application runs.",
        );
    }
  }

  private mayBeAsync(index: number): boolean {
    const read = this.task.description.reads[index];
    return read.kind === "compute" && this.nodes.get(read.nodeId)!.mayBeAsync;
  }

  private join([left, right]: readonly number[], type: JoinType, node: PlanNode): Eventually<Flow> {
    const { task } = this;
    const { callSite } = node;
    return this.withPairBlocks([right], node, ([rightBlocks]) => {
      // A left side that needed no shuffle streams past the right one without being encoded.
      const isShuffled = task.description.reads[left].kind === "pairs";
      const held = isShuffled ? undefined : holdRight(rightBlocks, type, task);
      if (held === undefined) {
        return this.withPairBlocks([left], node, ([leftBlocks]) => {
          if (!node.keepsOrder) return join(leftBlocks, rightBlocks, type, task);
          const holdsLeft = isShuffled && holdsLeftSide(leftBlocks, rightBlocks);
          return orderedJoin(leftBlocks, rightBlocks, type, task, holdsLeft);
        });
      }
      const records = this.open(left, callSite).pull();
      const checkPair = { kind: "checkPair", f: undefined, callSite, sourceKey: "" } as const;
      const pairs = task.pipeline(records, callSite).with(checkPair).pull();
      return held.joinWith(pairs, records instanceof RecordReader ? records : undefined);
    });
  }

  /** Releases the buffered inputs once `use`'s records end, since a task may read many partitions. */
  private withPairBlocks(
    inputs: readonly number[],
    node: PlanNode,
    use: (sides: BlockSource[]) => Eventually<Flow>,
  ): Eventually<Flow> {
    return andThen(this.pairBlocks(inputs, node), (sides) => {
      const buffers = sides.filter((side) => side instanceof PairBuffer);
      if (buffers.length === 0) return use(sides);
      return followedBy(flowOf(use(sides)), () => {
        for (const buffer of buffers) buffer.release();
        return cursorOver([]);
      });
    });
  }

  private pairBlocks(inputs: readonly number[], { callSite }: PlanNode): Eventually<BlockSource[]> {
    return inTurn(inputs, (index): Eventually<BlockSource> => {
      const read = this.task.description.reads[index];
      if (read.kind === "pairs") return this.task.storedBlocks(read);
      const buffer = new PairBuffer(this.task);
      const sink = { kind: "addPair", target: buffer, callSite } as const;
      return andThen(this.open(index, callSite).drain(sink), () => {
        buffer.flush();
        return buffer;
      });
    });
  }
}
