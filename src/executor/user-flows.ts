/** Converts between flows and the iterables that a user's partition function takes and returns. */
import { errorQuoting } from "../events/quoting.ts";
import { notPromise, type OperatorContext } from "../operators/context.ts";
import * as partitionFunctions from "../operators/partition-functions.ts";
import { accuse } from "../records/culprit.ts";
import { type Cursor, cursorOver, END, type Flow, isCursor } from "../records/cursor.ts";
import { describe } from "../common/describe.ts";
import { andThen, type Eventually, flowOf, forEachCursor, inTurn } from "../records/flow.ts";
import { RecordBuffer } from "../shuffle/buffers.ts";
import { PartitionIterator } from "./partition-iterator.ts";
import type { Pipeline } from "./pipeline.ts";
import type { RunningTask } from "./running-task.ts";

type Blamer = Pick<RunningTask, "blame">;

export function applyPartitionFunction(
  pipelines: readonly Pipeline[],
  name: keyof typeof partitionFunctions,
  context: OperatorContext,
  args: readonly unknown[],
  callSite: string,
  task: RunningTask,
): Pipeline {
  const operator = partitionFunctions[name] as (context: unknown, ...args: unknown[]) => unknown;
  const gathered = inTurn(pipelines, (pipeline) => {
    const flow = pipeline.pull();
    // A user's `for…of` cannot wait, so an async flow is gathered first.
    return isCursor(flow) ? flow : andThen(buffered(flow, task), (buffer) => buffer.open());
  });
  let inputs: PartitionIterator<unknown>[] = [];
  const suspecting: Blamer = {
    blame(error) {
      accuse(error, inputs.length === 1 ? PartitionIterator.suspect(inputs[0]) : undefined);
      return task.blame(error, callSite);
    },
  };
  const output = andThen(gathered, (cursors) => {
    try {
      inputs = cursors.map((cursor) => new PartitionIterator(cursor));
      return andThen(operator({ ...context, inputs }, ...args), (result) => flowFrom(result, task));
    } catch (error) {
      throw suspecting.blame(error, callSite);
    }
  });
  return task.pipeline(blaming(flowOf(output), callSite, suspecting), callSite);
}

export function buffered(flow: Flow, task: RunningTask): Eventually<RecordBuffer> {
  const buffer = new RecordBuffer(task);
  const filled = forEachCursor(flow, (cursor) => {
    for (let record; (record = cursor.next()) !== END;) buffer.add(record);
  });
  return andThen(filled, () => buffer);
}

function flowFrom(result: unknown, task: RunningTask): Flow {
  if (result instanceof PartitionIterator) return PartitionIterator.rest(result);
  const iterable = Object(result) as Partial<Iterable<unknown> & AsyncIterable<unknown>>;
  if (iterable[Symbol.iterator]) {
    // A generator's `finally` should run, also when `take` stops early.
    task.onClose(() => (result as Partial<Generator>).return?.(undefined));
    return cursorOver(result as Iterable<unknown>);
  }
  if (iterable[Symbol.asyncIterator]) return oneByOne(result as AsyncIterable<unknown>);
  throw errorQuoting(
    describe(result),
    `The function must return an iterable or an async iterable, but returned ${describe(result)}. ` +
      "To give one record, return [record].",
  );
}

async function* oneByOne(records: AsyncIterable<unknown>): AsyncGenerator<Cursor> {
  for await (const record of records) yield cursorOver([record]);
}

/** Attributes the errors in an operator's output to the call that made the operator. */
export function blaming(flow: Flow, callSite: string, task: Blamer): Flow {
  const guard = (cursor: Cursor): Cursor => new Blaming(cursor, callSite, task);
  if (isCursor(flow)) return guard(flow);
  return (async function* () {
    try {
      for await (const cursor of flow) yield guard(cursor);
    } catch (error) {
      throw task.blame(error, callSite);
    }
  })();
}

class Blaming implements Cursor {
  constructor(
    private readonly cursor: Cursor,
    private readonly callSite: string,
    private readonly task: Blamer,
  ) {}

  next(): unknown {
    try {
      return notPromise(this.cursor.next());
    } catch (error) {
      throw this.task.blame(error, this.callSite);
    }
  }
}
