import type { SparkListener } from "../../events/events.ts";
import type { StatusStore } from "../../events/status-store.ts";
import { terminalWidth } from "../status-line.ts";
import type { Frame } from "./job-view.tsx";
import { LiveView } from "./live-view.tsx";
import { layOut } from "./parts.tsx";
import { StatusBlock } from "./status-block.ts";
import { SummaryView } from "./summary-view.tsx";
import { Throughput } from "../throughput.ts";

const REFRESH_MS = 200;

/** Beyond this, a stage's figures are too far from its name to read as one row. */
const WIDEST = 120;

/** The share of the terminal's rows that the dashboard may use. The rest shows the job's output. */
const HEIGHT_SHARE = 0.7;

/**
 * A live view of a status store on stderr, and a summary when it is closed. Where nothing can be
 * redrawn there is only the summary. Add it to the bus after that store.
 *
 * ink lays out each frame but does not write it: its own writer knows only of `console.log`, and
 * would draw over what reaches the terminal in any other way.
 */
export class Dashboard implements SparkListener {
  /** A process has one terminal, so the dashboards of all its contexts share one block. */
  private static readonly open = new Set<Dashboard>();
  private static block: StatusBlock | undefined;
  private static timer: NodeJS.Timeout | undefined;
  private static last = { text: "", time: 0, size: "" };

  private readonly throughput = new Throughput();

  constructor(private readonly status: StatusStore) {
    if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
    Dashboard.open.add(this);
    Dashboard.block ??= new StatusBlock();
    Dashboard.timer ??= setInterval(() => Dashboard.refresh(0), REFRESH_MS).unref();
  }

  /** A loop of short jobs gets the last frame back at once, so that it does not blink. */
  onStageSubmitted(): void {
    // Deferred, so that the frame includes the other stages that are submitted at the same time.
    queueMicrotask(() => Dashboard.refresh(2 * REFRESH_MS));
  }

  /** Tasks that run inside the driver can keep the timer from firing. */
  onTaskEnd(): void {
    if (Date.now() - Dashboard.last.time > 2 * REFRESH_MS) Dashboard.refresh(0);
  }

  onJobEnd(): void {
    Dashboard.refresh(2 * REFRESH_MS);
  }

  close(): void {
    Dashboard.open.delete(this);
    if (Dashboard.open.size === 0) {
      clearInterval(Dashboard.timer);
      Dashboard.block?.close();
      Dashboard.timer = Dashboard.block = undefined;
    }
    if (this.status.jobs().length === 0) return;
    const frame = this.frame();
    const rows = layOut(<SummaryView status={this.status} frame={frame} />, frame.width);
    process.stderr.write(`\n${rows.map((row) => ` ${row}\n`).join("")}`);
  }

  /** Shows the running jobs, with the last frame if that is no older than `staleness`. */
  private static refresh(staleness: number): void {
    const busy = [...Dashboard.open].filter(({ status }) => status.activeJobs().length > 0);
    if (busy.length === 0) return Dashboard.block?.wipe();

    const { columns, rows } = process.stderr;
    const size = `${columns}x${rows}`;
    const isResized = size !== Dashboard.last.size;
    if (isResized) Dashboard.block?.wipe();
    if (isResized || Date.now() - Dashboard.last.time >= staleness) {
      const height = Math.max(1, Math.floor((rows || 24) * HEIGHT_SHARE));
      const share = Math.floor(height / busy.length);
      const lines = busy.flatMap((dashboard) => ["", ...dashboard.liveRows(share - 1)]);
      // A block that scrolled off the screen could not be erased.
      Dashboard.last = { text: lines.slice(0, height).join("\n"), time: Date.now(), size };
    }
    Dashboard.block?.show(Dashboard.last.text);
  }

  private liveRows(height: number): string[] {
    const frame = this.frame();
    return layOut(<LiveView status={this.status} frame={frame} height={height} />, frame.width);
  }

  private frame(): Frame {
    const width = Math.max(1, Math.min(WIDEST, terminalWidth() - 2));
    return { width, now: Date.now(), throughput: this.throughput };
  }
}
