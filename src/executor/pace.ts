const LOOK_MS = 20;

/** Lets a task look at the clock between records: rarely while they are fast, and often while slow. */
export class Pace {
  private stride = 1;
  private lookedAt = performance.now();

  constructor(
    private readonly longestStride: number,
    private readonly onLook: (now: number) => void,
  ) {}

  /** Returns how many records, or bytes of them, may pass before the next call. */
  look(): number {
    const now = performance.now();
    const growth = Math.min(2, LOOK_MS / (now - this.lookedAt));
    this.stride = Math.min(this.longestStride, Math.max(1, this.stride * growth));
    this.lookedAt = now;
    this.onLook(now);
    return Math.floor(this.stride);
  }
}
