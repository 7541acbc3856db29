/** Time in milliseconds, which a test can replace. */
export interface Clock {
  now(): number;
  /** Returns a function that cancels the timer. */
  after(milliseconds: number, callback: () => void): () => void;
}

/** Node's timers fire at once if they are set for longer than this. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const SYSTEM_CLOCK: Clock = {
  now: () => performance.now(),
  after(milliseconds, callback) {
    const timer = setTimeout(callback, Math.min(milliseconds, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};
