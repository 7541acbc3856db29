/** Writes a task's output: shuffle blocks for a map task, or result blocks for the driver. */
import { errorQuoting } from "../events/quoting.ts";
import { HashPartitioner, type Partitioner } from "../plan/partitioner.ts";
import type { ShufflePlan } from "../plan/plan.ts";
import { BoundsPartitioner } from "../plan/range-bounds.ts";
import { BlockWriter, decodeRecords } from "../records/codec/blocks.ts";
import { recordCount } from "../records/codec/format.ts";
import { END } from "../records/cursor.ts";
import { describe } from "../common/describe.ts";
import { cursorsOf } from "../records/flow.ts";
import { Combiner } from "../shuffle/combiner.ts";
import { type Placement, ShuffleWriter } from "../shuffle/writer.ts";
import { setCurrentTask } from "../task/task-context.ts";
import { fillCombiner } from "./combine.ts";
import type { Pipeline } from "./pipeline.ts";
import type { RunningTask } from "./running-task.ts";
import type { ShuffledKeys, ShuffleOutput } from "./task.ts";

export async function writeShuffle(
  pairs: Pipeline,
  shuffle: ShufflePlan,
  task: RunningTask,
): Promise<ShuffledKeys> {
  const output = task.host.createShuffleOutput(shuffle);
  const metrics = task.metrics.shuffleWriteMetrics;
  const placement = noting(placementOf(shuffle, task), output.order);
  const writer = new ShuffleWriter(placement, task, (partition, block) => {
    metrics.bytesWritten += block.length;
    metrics.recordsWritten += recordCount(block);
    output.append(partition, block);
  });
  const { noteKey } = output;
  if (noteKey !== undefined) {
    const f = (pair: unknown): boolean => {
      if (Array.isArray(pair)) noteKey(pair[0]);
      return true;
    };
    pairs = pairs.with({ kind: "filter", f, callSite: shuffle.callSite, sourceKey: "noteKey" });
  }
  if (task.arguments(shuffle, 0)[0] === undefined) {
    await pairs.drain({ kind: "addPair", target: writer, callSite: shuffle.callSite });
  } else {
    const combiner = new Combiner(task, writer);
    await fillCombiner(combiner, pairs, shuffle, task);
    combiner.flush();
  }
  writer.finish();
  output.finish();
  return { shuffleId: shuffle.id, partition: task.description.partitionId, types: writer.keyTypes };
}

function noting(placement: Placement, order: ShuffleOutput["order"]): Placement {
  if (order === undefined) return placement;
  return {
    numPartitions: placement.numPartitions,
    isByHashCode: placement.isByHashCode,
    getPartition(key) {
      const partition = placement.getPartition(key);
      order.add(partition);
      return partition;
    },
  };
}

function placementOf(shuffle: ShufflePlan, task: RunningTask): Placement {
  const { placement } = shuffle;
  const { numPartitions } = placement;
  if (placement.kind === "range") {
    const bounds = decodeRecords(placement.bounds, task.classes);
    return new BoundsPartitioner(numPartitions, bounds, placement.ascending);
  }
  if (placement.kind === "hash") {
    return Object.assign(new HashPartitioner(numPartitions), { isByHashCode: true });
  }
  const partitioner = task.arguments(shuffle, 0)[1] as Partitioner;
  return {
    numPartitions,
    getPartition(key) {
      const partition = partitioner.getPartition(key);
      if (Number.isInteger(partition) && partition >= 0 && partition < numPartitions)
        return partition;
      throw errorQuoting(
        describe(key),
        `getPartition returned ${describe(partition)} for the key ${describe(key)}. ` +
          `It must return a whole number from 0 to ${numPartitions - 1}.`,
      );
    },
  };
}

/** Sends the records no faster than the driver takes them, and returns how many there were. */
export async function sendResults(records: Pipeline, task: RunningTask): Promise<number> {
  const { records: limit = Infinity, countsRest = false } = task.description.limit ?? {};
  const stopAt = countsRest ? Infinity : limit;
  let taken: Promise<void> | undefined;
  const writer = new BlockWriter(task.classes, (block) => {
    task.metrics.resultSize += block.length;
    taken = task.host.sendResult(block);
  });
  const waitForDriver = async (): Promise<void> => {
    await taken;
    taken = undefined;
    // Another task may have run meanwhile, where tasks run inside the driver.
    setCurrentTask(task.context);
  };
  let count = 0;
  for await (const cursor of cursorsOf(records.pull())) {
    for (let record; count < stopAt && (record = cursor.next()) !== END;) {
      if (count++ < limit) writer.add(record);
      if (taken !== undefined) await waitForDriver();
    }
    if (count >= stopAt) break;
  }
  writer.flush();
  await waitForDriver();
  return count;
}
