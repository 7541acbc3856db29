/**
 * A task's side of a rate limit: it gets permits from the driver (scheduler/rate-limiter.ts), and
 * reports each as spent once its call has reached the server.
 *
 * That is certain only when the call has ended, so quick calls are reported then. Waiting for slow
 * ones would waste much of the limit. They count as arrived once the event loop has turned for 6%
 * of the window since their request. This is counted in ticks of a timer, so a stall adds nothing
 * to it. If a function's requests cannot be seen, its calls are taken to send one as they start.
 */
import type { Clock } from "../../common/clock.ts";
import type { DriverChannel, RateLimit } from "../../task/driver-channel.ts";

const TICK_MS = 10;
const ARRIVAL_SHARE = 0.06;
const LONGEST_ARRIVAL_MS = 5000;
/** For the first calls, which load code and connect, and for an odd slow call among quick ones. */
const PATIENCE_MS = 500;
/** How long a call may hold its permit without sending a request. */
const LONGEST_SILENCE_MS = 60_000;
/** The mean time of a call follows about this many of the latest. */
const SAMPLES = 16;
/** A busy task keeps permits in stock, up to this share, so that no call waits for the driver. */
const STOCK_SHARE = 0.03;
/** How much of the demand is left after a tick. */
const DEMAND_DECAY = 0.7;

/** By the id of the limit. It outlasts a task, so that only an executor's first calls are unknown. */
const callTimes = new Map<string, CallTime>();
let lastHolder = 0;

interface CallTime {
  mean: number;
  /** Whether any call was seen to send a request. Unknown until one has sent or ended. */
  sends?: boolean;
}

/** `ended` is for the end of the call itself, which a time-out does not prove. */
export interface Permit {
  sent(): void;
  ended(): void;
}

interface OpenCall {
  readonly startedAt: number;
  /** The tick at which it counts as arrived. */
  arrivalTick: number;
  hasSent: boolean;
}

export class RateGate {
  private readonly holder = ++lastHolder;
  private readonly arrivalMs: number;
  private readonly callTime: CallTime;
  private readonly waiting: { resolve(): void; reject(error: unknown): void }[] = [];
  private readonly open = new Set<OpenCall>();
  private stock = 0;
  /** Permits that were handed out, and are not yet counted in `spent`. */
  private inUse = 0;
  private spent = 0;
  private ticks = 0;
  /** About the number of permits that the last few ticks used. */
  private demand = 0;
  private isAsking = false;
  private stopped: { readonly reason: unknown } | undefined;
  private cancelTick: (() => void) | undefined;

  constructor(
    private readonly limit: RateLimit,
    private readonly driver: DriverChannel,
    private readonly clock: Clock,
  ) {
    this.arrivalMs = Math.min(limit.window * ARRIVAL_SHARE, LONGEST_ARRIVAL_MS);
    this.callTime = callTimes.get(limit.id) ?? { mean: 0 };
    callTimes.set(limit.id, this.callTime);
  }

  /** Resolves once a call may start. Then `begin` must be called. */
  permit(): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.stopped) return reject(this.stopped.reason);
      this.waiting.push({ resolve, reject });
      this.handOut();
    });
  }

  begin(): Permit {
    const { callTime, open } = this;
    const call = { startedAt: this.clock.now(), arrivalTick: this.nextArrival, hasSent: false };
    open.add(call);
    this.keepTicking();
    return {
      sent: () => {
        call.hasSent = callTime.sends = true;
        call.arrivalTick = this.nextArrival;
      },
      ended: () => {
        callTime.sends ??= false;
        if (open.has(call)) this.arrived(call);
        this.sample(call);
      },
    };
  }

  /** Refuses the calls that wait for a permit, and any later ones. */
  stop(reason: unknown): void {
    this.stopped ??= { reason };
    for (const { reject } of this.waiting.splice(0)) reject(reason);
  }

  /** Follows `stop`. */
  close(): void {
    const { holder, spent, inUse } = this;
    this.cancelTick?.();
    this.cancelTick = () => {};
    this.open.clear();
    this.driver.tell("permitsSpent", { holder, spent, unused: 0, inFlight: inUse });
  }

  /** The tick at which a request that is sent now counts as arrived. */
  private get nextArrival(): number {
    const isSlow = this.callTime.mean > this.arrivalMs;
    const wait = isSlow ? this.arrivalMs : Math.max(this.arrivalMs, PATIENCE_MS);
    return this.ticks + Math.ceil(wait / TICK_MS);
  }

  private get spare(): number {
    return Math.floor(Math.min(this.demand, this.limit.count * STOCK_SHARE));
  }

  private handOut(): void {
    for (const { resolve } of this.waiting.splice(0, this.stock)) {
      this.stock--;
      this.inUse++;
      this.demand++;
      resolve();
    }
    const { limit, holder, spare } = this;
    const count = this.waiting.length + spare - this.stock;
    if (this.isAsking || this.stopped || count <= spare / 2) return;
    this.isAsking = true;
    this.driver.ask("permits", { limit, holder, count }).then(
      (granted) => {
        if (this.stopped) return;
        this.isAsking = false;
        this.stock += granted;
        this.handOut();
        this.keepTicking();
      },
      (error: unknown) => this.stop(error),
    );
  }

  private arrived(call: OpenCall): void {
    this.open.delete(call);
    this.inUse--;
    this.spent++;
  }

  private sample({ startedAt }: OpenCall): void {
    const { callTime } = this;
    const time = Math.min(this.clock.now() - startedAt, PATIENCE_MS);
    callTime.mean += (time - callTime.mean) / SAMPLES;
  }

  private keepTicking(): void {
    this.cancelTick ??= this.clock.after(TICK_MS, () => this.tick());
  }

  private tick(): void {
    this.ticks++;
    for (const call of this.open) {
      const isYetToSend = !call.hasSent && this.callTime.sends !== false;
      const silence = isYetToSend ? LONGEST_SILENCE_MS / TICK_MS : 0;
      if (call.arrivalTick + silence > this.ticks) continue;
      this.arrived(call);
      if (this.clock.now() - call.startedAt >= PATIENCE_MS) this.sample(call);
    }
    const { holder, spent } = this;
    const unused = Math.max(0, this.stock - this.spare);
    if (spent + unused > 0) this.driver.tell("permitsSpent", { holder, spent, unused });
    this.stock -= unused;
    this.spent = 0;
    this.demand *= DEMAND_DECAY;
    this.cancelTick = undefined;
    if (this.open.size + this.stock + this.spare > 0) this.keepTicking();
  }
}
