import { existsSync, readdirSync, readFileSync } from "node:fs";

const INTERVAL_MS = 40;

/** Resident bytes. Pages that processes share count once for each of them. */
export interface PeakMemory {
  /** The most that all the processes held at one moment. */
  readonly together: number;
  /** The kernel's high-water mark of the one process that went highest. */
  readonly largest: number;
}

/** Follows a process and its descendants until the result is called. It needs Linux's /proc. */
export function watchMemory(root: number): () => PeakMemory | undefined {
  if (!existsSync("/proc/self/status")) return () => undefined;
  const family = new Set([root]);
  const seen = new Set([root]);
  const peak = { together: 0, largest: 0 };

  const timer = setInterval(() => {
    let together = 0;
    for (const pid of family) {
      const status = statusOf(pid);
      together += 1024 * field(status, "VmRSS");
      peak.largest = Math.max(peak.largest, 1024 * field(status, "VmHWM"));
    }
    peak.together = Math.max(peak.together, together);

    // A new process counts from the next sample: until it calls exec, it shows its parent's memory.
    for (const pid of readdirSync("/proc")
      .map(Number)
      .filter(Boolean)
      .sort((a, b) => a - b)) {
      if (!seen.has(pid) && family.has(field(statusOf(pid), "PPid"))) family.add(pid);
      seen.add(pid);
    }
  }, INTERVAL_MS);

  return () => {
    clearInterval(timer);
    return peak;
  };
}

function statusOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/status`, "latin1");
  } catch {
    return ""; // It has ended.
  }
}

function field(status: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)?.[1] ?? 0);
}
