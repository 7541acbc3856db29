/** A task's report, with the ids of one run replaced by places within the unit of work. */
import type { PartialReport, TaskReport } from "../executor/task.ts";
import type { ComputedPartition } from "../plan/reads.ts";
import type { RecordClasses } from "../records/classes.ts";
import { decodeRecords, encodeRecords } from "../records/codec/blocks.ts";
import type { Block } from "../records/codec/format.ts";
import type { KeyTypes } from "../records/key-types.ts";
import type { Unit } from "./units.ts";

/** An item of a report's lists, such as `skips`, that is about one partition of one node. */
interface OfPartition {
  readonly nodeId?: number;
  readonly partition?: number;
}

export interface LastingReport {
  readonly accumulators: readonly Block[];
  /** The ids that the unit's accumulators had. */
  readonly accumulatorIds: readonly number[];
  readonly keyTypes: KeyTypes | undefined;
  /** Places among the watches of the unit's code. */
  readonly counters: readonly number[];
  /** Each `nodeId` is a place among the unit's members. */
  readonly lists: Omit<PartialReport, "counters">;
}

export function lastingReport(
  report: PartialReport & Partial<Pick<TaskReport, "keys">>,
  unit: Unit,
  accumulators: readonly Block[],
  redact: (text: string) => string,
): LastingReport {
  const { keys, counters, skips, calls, sideFiles } = report;
  const messages = watchMessages(unit.members);
  const ownItems = (items: readonly OfPartition[]): OfPartition[] =>
    items.flatMap((item) => {
      const nodeId = unit.members.findIndex(
        ({ node, partition }) => node.id === item.nodeId && partition === item.partition,
      );
      const fields = Object.entries(item).map(([name, value]) => [
        name,
        typeof value === "string" && name !== "path" ? redact(value) : value,
      ]);
      return nodeId < 0 ? [] : { ...Object.fromEntries(fields), nodeId };
    });
  const lists = Object.entries({ skips, calls, sideFiles } satisfies LastingReport["lists"]);
  return {
    accumulators,
    accumulatorIds: unit.uses.accumulators,
    keyTypes: unit.shuffle && keys?.types,
    counters: counters.map(({ message }) => messages.indexOf(message)).filter((at) => at >= 0),
    lists: Object.fromEntries(lists.map(([name, items]) => [name, ownItems(items)])) as never,
  };
}

/** The report as this run's task for `partition` would have made it. */
export function currentReport(
  lasting: LastingReport,
  unit: Unit,
  partition: number,
  classes: RecordClasses,
): TaskReport {
  const { keyTypes: types, accumulatorIds } = lasting;
  const messages = watchMessages(unit.members);
  const ids = new Map(accumulatorIds.map((id, at) => [id, unit.uses.accumulators[at]]));
  const updates = decodeRecords<[number, unknown]>(lasting.accumulators, classes);
  const renumbered = updates.flatMap(([id, update]) =>
    ids.has(id) ? [[ids.get(id), update]] : [],
  );
  const lists = Object.entries<readonly OfPartition[]>(lasting.lists).map(([name, items]) => [
    name,
    items.map((item) => {
      const member = unit.members[item.nodeId!];
      return { ...item, nodeId: member.node.id, partition: member.partition };
    }),
  ]);
  return {
    ...Object.fromEntries(lists),
    accumulators: encodeRecords(renumbered, classes),
    keys: types && unit.shuffle && { shuffleId: unit.shuffle.id, partition, types },
    counters: lasting.counters.map((at) => ({ message: messages[at], partition })),
    owesClose: false,
  };
}

function watchMessages(members: readonly ComputedPartition[]): string[] {
  return members.flatMap(({ node }) => node.code?.watches.map(({ message }) => message) ?? []);
}
