import { Graph, layout } from "@dagrejs/dagre";
import { bytes, exactly } from "../../quantities.ts";
import type { ReportJob, ReportStage } from "../report-data.ts";
import { fill, html, svg } from "./dom.ts";
import { linkTo, type Run } from "./run.ts";
import { BOX_WIDTH, stageBox } from "./stage-box.ts";
import { markCurrent, revealWithin, stepByKey } from "./widgets.ts";

/** Of a larger job, the stages around the selected one are drawn. More would be slow to lay out. */
const MOST_STAGES = 60;

/** Under this width, the stages run from top to bottom. */
const NARROW = 560;

const EDGE_LABEL = { width: 52, height: 30 };

interface Point {
  readonly x: number;
  readonly y: number;
}

/** A job's stages as boxes, with an arrow for each shuffle. */
export class Dag {
  private readonly picture = html("div", { class: "dag", tabindex: -1 });
  private readonly note = html("p", { class: "muted" });
  readonly element = html("div", {}, this.picture, this.note);

  private readonly stages: readonly ReportStage[];
  private boxes = new Map<ReportStage, SVGElement>();
  private selected = 0;

  constructor(
    private readonly run: Run,
    private readonly job: ReportJob,
  ) {
    this.stages = run.stagesOf(job);
    this.picture.addEventListener("keydown", (event) => {
      const index = stepByKey(event, this.selected, this.stages.length);
      if (index === undefined) return;
      this.select(this.stages[index]);
      this.boxes.get(this.stages[index])!.focus({ preventScroll: true });
      location.replace(linkTo(job, this.stages[index].stageId));
    });
  }

  select(stage: ReportStage): void {
    this.selected = this.stages.indexOf(stage);
    if (!this.boxes.has(stage)) this.drawAround(this.selected);
    markCurrent(this.boxes, stage);
    revealWithin(this.picture, this.boxes.get(stage)!);
  }

  private drawAround(index: number): void {
    const all = this.stages.length;
    const start = Math.max(0, Math.min(index - MOST_STAGES / 2, all - MOST_STAGES));
    const drawn = this.stages.slice(start, start + MOST_STAGES);
    fill(this.picture, this.draw(drawn));
    fill(
      this.note,
      drawn.length < all &&
        `${drawn.length} of ${exactly(all)} stages are drawn. The table below leads to the others.`,
    );
  }

  private draw(stages: readonly ReportStage[]): SVGElement {
    const isUpright = this.picture.clientWidth < NARROW;
    const boxes = stages.map((stage) => stageBox(this.run, this.job, stage));
    this.boxes = new Map(stages.map((stage, index) => [stage, boxes[index].element]));

    const graph = new Graph();
    const rankdir = isUpright ? "TB" : "LR";
    graph.setGraph({ rankdir, nodesep: 20, ranksep: 36, marginx: 6, marginy: 6 });
    const indexOf = new Map(stages.map(({ stageId }, index) => [stageId, index]));
    boxes.forEach(({ height }, index) => graph.setNode(`${index}`, { width: BOX_WIDTH, height }));
    stages.forEach(({ parentIds }, index) => {
      for (const parent of parentIds.flatMap((id) => indexOf.get(id) ?? [])) {
        graph.setEdge(`${parent}`, `${index}`, { ...EDGE_LABEL, labelpos: "c" });
      }
    });
    layout(graph);

    boxes.forEach(({ element, height }, index) => {
      const { x, y } = graph.node(`${index}`);
      element.setAttribute("transform", `translate(${x - BOX_WIDTH / 2} ${y - height / 2})`);
    });
    /** The middle of the side by which arrows leave a box (1) or enter it (-1). */
    const port = (node: string, side: 1 | -1): Point => {
      const { x, y, width, height } = graph.node(node);
      return isUpright ? { x, y: y + (side * height) / 2 } : { x: x + (side * width) / 2, y };
    };
    const arrows = graph.edges().map((edge) => {
      const { points, x, y } = graph.edge(edge);
      const route = [port(edge.v, 1), ...points.slice(1, -1), port(edge.w, -1)];
      return this.arrow(stages[Number(edge.v)], curveThrough(route, isUpright), { x, y });
    });
    const { width, height } = graph.graph();
    return svg(
      "svg",
      { width, height, role: "group", "aria-label": `The stages of job ${this.job.jobId}` },
      svg(
        "marker",
        { id: "head", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" },
        svg("path", { d: "M0 0L6 3L0 6z" }),
      ),
      arrows,
      [...this.boxes.values()],
    );
  }

  private arrow(from: ReportStage, path: string, { x, y }: Point): SVGElement {
    const state = this.run.stateOf(from, this.job);
    const size = state === "skipped" ? 0 : from.totals.shuffleWriteBytes;
    return svg(
      "g",
      { class: `arrow ${state}` },
      svg("path", { d: path, "marker-end": "url(#head)" }),
      svg("text", { class: "faint", x, y: y - 7 }, "shuffle"),
      size > 0 && svg("text", { x, y: y + 16 }, bytes(size)),
    );
  }
}

/** A path that passes each point in the direction in which the stages run. */
function curveThrough(points: readonly Point[], isUpright: boolean): string {
  const curves = points.slice(1).map((to, index) => {
    const from = points[index];
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    const handles = isUpright ? [from.x, y, to.x, y] : [x, from.y, x, to.y];
    return `C${[...handles, to.x, to.y].join(" ")}`;
  });
  return `M${points[0].x} ${points[0].y}${curves.join("")}`;
}
