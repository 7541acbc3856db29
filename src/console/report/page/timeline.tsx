import type { ComponentChildren, JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { recordsRead } from "../../../events/totals.ts";
import { bytes, counted, duration } from "../../quantities.ts";
import { taskTime, type ReportTask, type TaskOutcome } from "../report-data.ts";
import { stepByKey, useWidth } from "./widgets.tsx";

const LABEL_WIDTH = 92;
const AXIS_HEIGHT = 22;
const LANE_HEIGHT = { most: 24, least: 4 };
const PREFERRED_HEIGHT = 340;
const LABEL_HEIGHT = 13;
const TICK_SPACING = 90;

/** Milliseconds between the marks on the axis. */
const TICK_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400].map((s) => s * 1000),
);

/** Later outcomes are drawn over earlier ones, so that one failure shows among thousands of tasks. */
const LAYERS: readonly TaskOutcome[] = ["done", "killed", "unfinished", "failed"];

const HINT = "Point at a task, or step through them with the arrow keys.";

/** Tasks of one executor that do not overlap, in order. */
interface Lane {
  readonly executorId: string;
  readonly tasks: ReportTask[];
}

/** When and where each task ran. Tasks share a few SVG paths, as 10,000 shapes would be slow. */
export function Timeline({ tasks }: { tasks: readonly ReportTask[] }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  const chart = useMemo(() => new Chart(tasks, width), [tasks, width]);
  const drawing = useMemo(() => width > 0 && [chart.axis(), chart.labels(), chart.bars()], [chart]);
  const [chosen, choose] = useState<ReportTask>();
  const index = chosen ? chart.tasks.findIndex((task) => isSameAttempt(task, chosen)) : -1;
  const selected: ReportTask | undefined = chart.tasks[index];

  const point = ({ clientX, clientY }: PointerEvent): void => {
    const { left, top } = frame.current!.getBoundingClientRect();
    choose(chart.taskAt(clientX - left, clientY - top) ?? chosen);
  };
  const step = (event: KeyboardEvent): void =>
    choose(chart.tasks[stepByKey(event, index, tasks.length) ?? index]);
  return (
    <div ref={frame}>
      <svg
        class="timeline"
        height={chart.height}
        tabindex={0}
        role="application"
        aria-label="Timeline of the tasks. The arrow keys step through them."
        onPointerMove={point}
        onPointerDown={point}
        onKeyDown={step}
      >
        {drawing}
        {selected && <path class="highlight" d={chart.shapeOf(selected)} />}
      </svg>
      <p class="readout" aria-live="polite">
        {selected ? readout(selected) : HINT}
      </p>
    </div>
  );
}

function readout(task: ReportTask): ComponentChildren {
  const facts = [
    `executor ${task.executorId}`,
    `${duration(taskTime(task))} from ${duration(task.start)}`,
    `${counted(recordsRead(task), "record")} read`,
    task.attemptNumber > 0 && `attempt ${task.attemptNumber + 1}`,
    task.spilledBytes > 0 && `${bytes(task.spilledBytes)} spilled`,
    task.outcome !== "done" && task.outcome,
    task.error.split("\n", 1)[0],
  ];
  return [<b>Partition {task.partitionId}</b>, ` · ${facts.filter(Boolean).join(" · ")}`];
}

/** The timeline's geometry at one width. */
class Chart {
  /** By their start. */
  readonly tasks: readonly ReportTask[];
  readonly height: number;
  private readonly lanes: readonly Lane[];
  private readonly laneHeight: number;
  /** The times at the axis's start, between its marks, and from its start to its end. */
  private readonly origin: number;
  private readonly step: number;
  private readonly span: number;

  constructor(
    tasks: readonly ReportTask[],
    private readonly width: number,
  ) {
    this.tasks = tasks.toSorted((a, b) => a.start - b.start);
    this.lanes = lanesOf(this.tasks);
    const share = Math.floor(PREFERRED_HEIGHT / this.lanes.length);
    this.laneHeight = Math.max(LANE_HEIGHT.least, Math.min(LANE_HEIGHT.most, share));
    const first = this.tasks[0].start;
    const last = tasks.reduce((end, task) => Math.max(end, endOf(task)), first + 1);
    const wanted = ((last - first) * TICK_SPACING) / Math.max(1, width - LABEL_WIDTH);
    this.step = TICK_STEPS.find((each) => each >= wanted) ?? wanted;
    this.origin = first - (first % this.step);
    this.span = last - this.origin;
    this.height = this.lanes.length * this.laneHeight + AXIS_HEIGHT;
  }

  shapeOf(task: ReportTask, lane = this.lanes.findIndex((it) => it.tasks.includes(task))): string {
    const left = this.xOf(task.start);
    const least = task.outcome === "done" ? 1 : 3;
    // A pixel is left between neighbours.
    const width = Math.max(least, this.xOf(endOf(task)) - left - 1);
    const height = Math.ceil(this.laneHeight * 0.72);
    const top = lane * this.laneHeight + ((this.laneHeight - height) >> 1);
    return `M${left.toFixed(1)} ${top}h${width.toFixed(1)}v${height}h${(-width).toFixed(1)}z`;
  }

  bars(): JSX.Element[] {
    const column = (task?: ReportTask): number => (task ? Math.floor(this.xOf(endOf(task))) : -1);
    const starts = this.lanes.flatMap(({ tasks }, lane) =>
      tasks
        .filter((task) => this.xOf(endOf(task) - taskTime(task)) - this.xOf(task.start) > 2)
        .map((task) => this.shapeOf({ ...task, duration: task.duration - taskTime(task) }, lane)),
    );
    const layers = LAYERS.map((outcome) => {
      const shapes = this.lanes.flatMap(({ tasks }, lane) =>
        tasks
          .filter((task) => task.outcome === outcome)
          // Of the tasks that end within one pixel, only the first can be seen.
          .filter((task, index, all) => column(task) !== column(all[index - 1]))
          .map((task) => this.shapeOf(task, lane)),
      );
      return <path class={`tasks ${outcome}`} d={shapes.join("")} />;
    });
    // The part of a task's span that is not its own work, such as its executor's start, is paler.
    return [...layers, <path class="overhead" d={starts.join("")} />];
  }

  axis(): ComponentChildren {
    const { origin, step } = this;
    const bottom = this.lanes.length * this.laneHeight;
    return Array.from({ length: Math.floor(this.span / step) + 1 }, (_, index) => {
      const time = origin + index * step;
      const x = Math.round(this.xOf(time)) + 0.5;
      return [
        <line x1={x} x2={x} y1={0} y2={bottom + 4} />,
        <text class={x > this.width - 24 ? "faint end" : "faint middle"} x={x} y={bottom + 17}>
          {time === 0 ? "0" : duration(time)}
        </text>,
      ];
    });
  }

  /** Each executor's name beside its first lane, as far as there is room. */
  labels(): ComponentChildren {
    let lastY = -Infinity;
    return this.lanes.map(({ executorId }, lane) => {
      const y = Math.max(10, (lane + 0.5) * this.laneHeight + 4);
      if (this.lanes[lane - 1]?.executorId === executorId || y - lastY < LABEL_HEIGHT) return false;
      lastY = y;
      return (
        <text class="faint" y={y}>
          {/^\d+$/.test(executorId) ? `Executor ${executorId}` : executorId.slice(0, 12)}
        </text>
      );
    });
  }

  /** The task nearest to a point in its lane, since most are too thin to hit. */
  taskAt(x: number, y: number): ReportTask | undefined {
    const distance = (task: ReportTask): number =>
      Math.max(this.xOf(task.start) - x, x - this.xOf(endOf(task)));
    const lane = this.lanes[Math.floor(y / this.laneHeight)];
    return lane?.tasks.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  }

  private xOf(time: number): number {
    return LABEL_WIDTH + ((this.width - LABEL_WIDTH - 2) * (time - this.origin)) / this.span;
  }
}

function isSameAttempt(a: ReportTask, b: ReportTask): boolean {
  return (
    a.start === b.start && a.partitionId === b.partitionId && a.attemptNumber === b.attemptNumber
  );
}

function endOf(task: ReportTask): number {
  return task.start + task.duration;
}

/** An executor that ran several tasks at once, as Spark's do, gets several lanes. */
function lanesOf(tasksByStart: readonly ReportTask[]): Lane[] {
  const byExecutor = new Map<string, Lane[]>();
  for (const task of tasksByStart) {
    const lanes = byExecutor.get(task.executorId) ?? [];
    byExecutor.set(task.executorId, lanes);
    const free = lanes.find(({ tasks }) => endOf(tasks.at(-1)!) <= task.start);
    if (free) free.tasks.push(task);
    else lanes.push({ executorId: task.executorId, tasks: [task] });
  }
  const { compare } = new Intl.Collator("en", { numeric: true });
  return [...byExecutor.values()].flat().sort((a, b) => compare(a.executorId, b.executorId));
}
