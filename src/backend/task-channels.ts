/** The driver's end of the channels of running tasks, the same on every backend. */
import { type Clock, SYSTEM_CLOCK } from "../common/clock.ts";
import { type Attempt, JournalIndex } from "../resume/journal/journal-index.ts";
import type { JournalPlan } from "../resume/journal/plan.ts";
import type { PackedResults } from "../resume/journal/result-set.ts";
import { type Holder, RateLimiter } from "../scheduler/rate-limiter.ts";
import type { ChannelMessage, ChannelReply, Questions, Reports } from "../task/driver-channel.ts";

/** What the driver keeps for one task, until it ends. */
interface TaskState {
  readonly holders: Map<number, Holder & { readonly limiter: RateLimiter }>;
  readonly attempts: Map<number, { readonly journal: JournalIndex; readonly attempt: Attempt }>;
}

type Handlers = {
  [Kind in keyof Questions]: (
    question: Questions[Kind]["question"],
    task: TaskState,
  ) => Promise<Questions[Kind]["answer"]>;
} & { [Kind in keyof Reports]: (report: Reports[Kind], task: TaskState) => void };

export class TaskChannels {
  private readonly tasks = new Map<number, TaskState>();
  private readonly limiters = new Map<string, RateLimiter>();
  private readonly journals = new Map<string, JournalIndex>();

  private readonly handlers: Handlers = {
    permits: ({ limit: { id, count, window }, holder, count: wanted }, { holders }) => {
      const limiter = this.limiters.get(id) ?? new RateLimiter(count, window, this.clock);
      this.limiters.set(id, limiter);
      if (!holders.has(holder)) holders.set(holder, { held: 0, limiter });
      return new Promise((grant) => limiter.request(holders.get(holder)!, wanted, grant));
    },
    permitsSpent: ({ holder: id, spent, unused, inFlight }, { holders }) => {
      const holder = holders.get(id);
      holder?.limiter.settle(holder, spent, unused);
      if (inFlight === undefined) return;
      holder?.limiter.dismiss(holder, inFlight);
      holders.delete(id);
    },
    journal: async ({ attempt: id, folder, action, step, partition, segment }, { attempts }) => {
      const journal = this.journalIn(folder);
      const attempt = journal.begin(action, `${step} ${partition}`, partition, segment);
      attempts.set(id, { journal, attempt });
      return { isEmpty: await journal.isEmpty() };
    },
    results: async ({ attempt: id, prefixes }, { attempts }) => {
      const { journal, attempt } = attempts.get(id)!;
      return await journal.take(attempt, prefixes);
    },
  };

  constructor(
    private readonly scratch: string,
    private readonly clock: Clock = SYSTEM_CLOCK,
  ) {}

  /** `reply` is called later, never during this call. */
  receive(taskId: number, message: ChannelMessage, reply: (reply: ChannelReply) => void): void {
    const { kind, body, request } = message;
    const task = this.tasks.get(taskId) ?? { holders: new Map(), attempts: new Map() };
    this.tasks.set(taskId, task);
    const answered = this.handlers[kind](body as never, task);
    if (request === undefined) return;
    Promise.resolve(answered).then(
      (answer) => reply({ request, answer }),
      (error: Error) => reply({ request, error: error.message }),
    );
  }

  /** The task can start no more calls: it has finished, or its executor has exited. */
  taskEnded(taskId: number): void {
    const task = this.tasks.get(taskId);
    this.tasks.delete(taskId);
    for (const holder of task?.holders.values() ?? []) holder.limiter.dismiss(holder);
    for (const { journal, attempt } of task?.attempts.values() ?? []) journal.end(attempt);
  }

  /** A partition's output has these results, so no other record of the action may take them. */
  holdResults(
    { folder, action, step }: JournalPlan,
    partition: number,
    results: PackedResults,
  ): void {
    this.journalIn(folder).hold(action, `${step} ${partition}`, results);
  }

  async close(): Promise<void> {
    for (const journal of this.journals.values()) await journal.close();
  }

  private journalIn(folder: string): JournalIndex {
    if (!this.journals.has(folder))
      this.journals.set(folder, new JournalIndex(folder, this.scratch));
    return this.journals.get(folder)!;
  }
}
