/**
 * The driver's side of a rate limit. There are as many permits as the limit allows calls. A task
 * needs one to start a call, and reports it as spent once the call has reached the server. One
 * window after that report, the permit can be granted again.
 *
 * So two calls with the same permit are always more than a window apart, and no window has more
 * calls than there are permits. That needs no shared clock, and a delay anywhere, in the driver, an
 * executor or between them, only makes the calls fewer.
 */
import type { Clock } from "../common/clock.ts";

/** Permits are let out over most of a second, not all at once, and at most a tenth together. */
const SPREAD_MS = 800;
const BURST_SHARE = 0.1;
/** Times are rounded up to this share of the window, which bounds the length of `resting`. */
const GRAIN_SHARE = 0.001;
/** How long a call that was in flight when its task ended may still take to arrive. */
const ABANDONED_MS = 250;

/** One step of one task, and the number of permits that it has not reported on. */
export interface Holder {
  held: number;
}

interface Request {
  readonly holder: Holder;
  readonly count: number;
  grant(count: number): void;
}

export class RateLimiter {
  private free: number;
  /** Spent permits, in the order in which they become free. */
  private readonly resting: { readonly until: number; count: number }[] = [];
  private requests: Request[] = [];
  /** A token bucket, which only spreads the grants. */
  private tokens: number;
  private refilledAt: number;
  private readonly burst: number;
  private cancelWake: (() => void) | undefined;

  constructor(
    private readonly count: number,
    private readonly window: number,
    private readonly clock: Clock,
  ) {
    this.free = count;
    this.tokens = this.burst = Math.max(1, count * BURST_SHARE);
    this.refilledAt = clock.now();
  }

  /** Requests are served in order. `grant` gets between 1 and `count`. */
  request(holder: Holder, count: number, grant: (count: number) => void): void {
    this.requests.push({ holder, count, grant });
    this.serve();
  }

  settle(holder: Holder, spent: number, unused: number): void {
    holder.held -= spent + unused;
    this.free += unused;
    this.rest(spent, 0);
    this.serve();
  }

  /** A holder that has died may have used all that it held. */
  dismiss(holder: Holder, inFlight = holder.held): void {
    this.requests = this.requests.filter((request) => request.holder !== holder);
    this.free += holder.held - inFlight;
    holder.held = 0;
    this.rest(inFlight, ABANDONED_MS);
    this.serve();
  }

  private rest(count: number, delay: number): void {
    if (count === 0) return;
    const grain = this.window * GRAIN_SHARE;
    const until = Math.ceil((this.clock.now() + delay + this.window) / grain) * grain;
    const before = this.resting.findLastIndex((other) => other.until <= until);
    if (this.resting[before]?.until === until) this.resting[before].count += count;
    else this.resting.splice(before + 1, 0, { until, count });
  }

  private serve(): void {
    const { resting, clock } = this;
    const now = clock.now();
    const tokensPerMs = this.count / SPREAD_MS;
    this.tokens = Math.min(this.burst, this.tokens + (now - this.refilledAt) * tokensPerMs);
    this.refilledAt = now;
    while (resting.length > 0 && resting[0].until < now) this.free += resting.shift()!.count;

    while (this.requests.length > 0 && this.free > 0 && this.tokens >= 1) {
      const { holder, count, grant } = this.requests.shift()!;
      const granted = Math.min(count, this.free, Math.floor(this.tokens));
      this.free -= granted;
      this.tokens -= granted;
      holder.held += granted;
      grant(granted);
    }

    this.cancelWake?.();
    this.cancelWake = undefined;
    if (this.requests.length === 0 || (this.free === 0 && resting.length === 0)) return;
    const wait = this.free > 0 ? (1 - this.tokens) / tokensPerMs : resting[0].until - now;
    this.cancelWake = clock.after(Math.max(1, Math.ceil(wait)), () => this.serve());
  }
}
