/** How a running task talks to the driver. Messages are small, plain data, and keep their order. */
import { SparkException } from "../common/errors.ts";

const ENDED = "The task has ended, and can no longer ask the driver.";

/** At most `count` calls in any `window` milliseconds, among all tasks that give this `id`. */
export interface RateLimit {
  readonly id: string;
  readonly count: number;
  readonly window: number;
}

export interface FoundResults {
  readonly segments: readonly string[];
  /** For each key, an index into `segments` and an offset, or -1 twice. */
  readonly places: Float64Array;
}

/** Each kind of question: what the task sends, and what the driver answers. */
export interface Questions {
  /** The answer comes once there is a permit, and is how many the holder gets, up to `count`. */
  permits: {
    question: { readonly limit: RateLimit; readonly holder: number; readonly count: number };
    answer: number;
  };
  /** Begins an attempt at a partition of a `mapAsync`, which will write `segment` in `folder`. */
  journal: {
    question: {
      readonly attempt: number;
      readonly folder: string;
      readonly action: string;
      readonly step: number;
      readonly partition: number;
      readonly segment: string;
    };
    answer: { readonly isEmpty: boolean };
  };
  /** Takes a journalled result for each of these prefixes of keys. */
  results: {
    question: { readonly attempt: number; readonly prefixes: Float64Array };
    answer: FoundResults;
  };
}

/** Each kind of report, which gets no answer. */
export interface Reports {
  /**
   * The calls of `spent` permits have reached the server, and `unused` permits are given back. The
   * holder's last report has `inFlight`, and gives back all permits that it does not mention.
   */
  permitsSpent: {
    readonly holder: number;
    readonly spent: number;
    readonly unused: number;
    readonly inFlight?: number;
  };
}

export interface ChannelMessage {
  readonly kind: keyof Questions | keyof Reports;
  readonly body: unknown;
  /** The number of a question. */
  readonly request?: number;
}

export interface ChannelReply {
  readonly request: number;
  readonly answer?: unknown;
  readonly error?: string;
}

/** One task's end of the channel. The driver's end is `TaskChannels`. */
export class DriverChannel {
  private readonly waiting = new Map<number, (reply: ChannelReply) => void>();
  private isOpen = true;

  /** A late reply to an earlier task must not match a question, so `lastRequest` may start high. */
  constructor(
    private readonly send: (message: ChannelMessage) => void,
    private lastRequest = 0,
  ) {}

  get awaitsReply(): boolean {
    return this.waiting.size > 0;
  }

  tell<Kind extends keyof Reports>(kind: Kind, body: Reports[Kind]): void {
    if (this.isOpen) this.send({ kind, body });
  }

  ask<Kind extends keyof Questions>(
    kind: Kind,
    body: Questions[Kind]["question"],
  ): Promise<Questions[Kind]["answer"]> {
    return new Promise((resolve, reject) => {
      if (!this.isOpen) throw new SparkException(ENDED);
      const request = ++this.lastRequest;
      this.waiting.set(request, ({ answer, error }) =>
        error === undefined ? resolve(answer as never) : reject(new SparkException(error)),
      );
      this.send({ kind, body, request });
    });
  }

  receive(reply: ChannelReply): void {
    this.waiting.get(reply.request)?.(reply);
    this.waiting.delete(reply.request);
  }

  /** Code that outlives its task must not send messages during the next one. */
  close(): void {
    this.isOpen = false;
    for (const request of this.waiting.keys()) this.receive({ request, error: ENDED });
  }
}
