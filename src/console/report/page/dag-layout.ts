/** Places a job's boxes and arrows. A chain that is too long for one row wraps, as text does. */
import { Graph, layout } from "@dagrejs/dagre";

export const BOX_WIDTH = 220;
const MARGIN = 6;

/** The gap between two stages, and the straight start of an arrow, where its label goes. */
const LEVEL = { gap: 100, stem: 62 };
const UPRIGHT = { gap: 76, stem: 40 };
const PITCH = BOX_WIDTH + LEVEL.gap;
const ARROW_HEAD = 8;

/** The room between two rows, and before each, for the arrow from one to the next. */
const ROW_GAP = 56;
const ROW_INDENT = 34;
const BEND = 12;

/** One row is easier to follow than several, so it may shrink this far before it wraps. */
const SMALLEST_ROW = 0.75;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Extent {
  readonly width: number;
  readonly height: number;
}

export interface Arrow {
  readonly from: number;
  readonly to: number;
  readonly path: string;
  /** The arrows from one stage share their start, so only the first has a label. */
  readonly label: Point | undefined;
}

export interface Layout extends Extent {
  /** The top left corner of each stage's box. */
  readonly corners: ReadonlyMap<number, Point>;
  readonly arrows: readonly Arrow[];
}

export interface Box {
  readonly id: number;
  readonly height: number;
  readonly fedBy: readonly number[];
}

interface Placed extends Box, Point {
  readonly column: number;
}

interface Link {
  readonly from: Placed;
  readonly to: Placed;
  /** Points beside the boxes that it passes. */
  readonly detours: readonly Point[];
}

interface Placement extends Extent {
  readonly boxes: readonly Placed[];
  readonly links: readonly Link[];
}

export function fitScale(picture: Extent, view: Extent): number {
  return Math.min(1, view.width / picture.width, view.height / picture.height);
}

/** From top to bottom, for a narrow screen. */
export function uprightLayout(given: readonly Box[]): Layout {
  const { boxes, links, width, height } = place(given, "TB");
  const { stem } = UPRIGHT;
  const down = ({ x, y }: Point, by: number): Point => ({ x, y: y + by });
  const arrows = links.map(({ from, to, detours }) => {
    const [start, end] = [down(from, from.height / 2), down(to, -to.height / 2)];
    const passes = detours.flatMap((point) => [down(point, -stem), down(point, stem)]);
    const route = [start, down(start, stem), ...passes, down(end, -ARROW_HEAD), end];
    const label = { x: start.x + 34, y: start.y + stem / 2 };
    return { from: from.id, to: to.id, path: curveThrough(route, "y"), label };
  });
  const corners = new Map(boxes.map((box) => [box.id, cornerOf(box)]));
  return { width, height, corners, arrows: labelledOnce(arrows) };
}

/** From left to right, in as many rows as let it be largest in the view. */
export function levelLayout(given: readonly Box[], view: Extent): Layout {
  const placement = place(given, "LR");
  const columns = Math.max(...placement.boxes.map(({ column }) => column)) + 1;
  const breaks = [...Array(columns).keys()].filter((it) => mayBreakAfter(it, placement.links));
  let best = inRows(placement, breaks, columns);
  if (fitScale(best, view) >= SMALLEST_ROW) return best;
  for (let perRow = columns - 1; perRow > 0; perRow--) {
    const wrapped = inRows(placement, breaks, perRow);
    if (fitScale(wrapped, view) > fitScale(best, view)) best = wrapped;
  }
  return best;
}

function place(given: readonly Box[], rankdir: "LR" | "TB"): Placement {
  const graph = new Graph();
  const ranksep = (rankdir === "LR" ? LEVEL : UPRIGHT).gap;
  graph.setGraph({ rankdir, nodesep: 20, ranksep, marginx: MARGIN, marginy: MARGIN });
  for (const { id, height } of given) graph.setNode(`${id}`, { width: BOX_WIDTH, height });
  for (const { id, fedBy } of given)
    for (const from of fedBy) graph.setEdge(`${from}`, `${id}`, {});
  layout(graph);
  const boxes = new Map(
    given.map((box): [string, Placed] => {
      const { x, y } = graph.node(`${box.id}`);
      return [`${box.id}`, { ...box, x, y, column: Math.floor(x / PITCH) }];
    }),
  );
  const links = graph.edges().map((edge) => ({
    from: boxes.get(edge.v)!,
    to: boxes.get(edge.w)!,
    // Every second point from dagre lies beside a box.
    detours: (graph.edge(edge).points as Point[]).slice(1, -1).filter((_, index) => index % 2 > 0),
  }));
  const { width, height } = graph.graph();
  return { boxes: [...boxes.values()], links, width, height };
}

/** The arrows to the next row share one line, so they must have their start or their end in common. */
function mayBreakAfter(column: number, links: readonly Link[]): boolean {
  const crossing = links.filter(({ from, to }) => from.column <= column && column < to.column);
  const share = (end: "from" | "to"): boolean =>
    crossing.every((it) => it[end] === crossing[0][end]);
  return crossing.every(({ detours }) => detours.length === 0) && (share("from") || share("to"));
}

/** `breaks` are the columns with which a row may end, and include the last. */
function inRows({ boxes, links }: Placement, breaks: readonly number[], perRow: number): Layout {
  const lastColumn = breaks.at(-1)!;
  const indent = perRow > lastColumn ? 0 : ROW_INDENT;
  const rowOf: { shift: Point; bottom: number }[] = [];
  const size = { width: 0, height: 0 };
  for (let first = 0, top = MARGIN; first <= lastColumn;) {
    const ends = breaks.filter((column) => column >= first);
    const last = ends.findLast((column) => column < first + perRow) ?? ends[0];
    const isInRow = ({ column }: Placed): boolean => first <= column && column <= last;
    const ys = [
      ...boxes.filter(isInRow).flatMap(({ y, height }) => [y - height / 2, y + height / 2]),
      ...links.filter(({ from }) => isInRow(from)).flatMap((it) => it.detours.map(({ y }) => y)),
    ];
    const shift = { x: indent - first * PITCH, y: top - Math.min(...ys) };
    const bottom = Math.max(...ys) + shift.y;
    while (first <= last) rowOf[first++] = { shift, bottom };
    const right = last * PITCH + BOX_WIDTH + shift.x + (last < lastColumn ? LEVEL.stem + BEND : 0);
    size.width = Math.max(size.width, right + 2 * MARGIN);
    size.height = bottom + MARGIN;
    top = bottom + ROW_GAP;
  }

  const moved = ({ x, y }: Point, { column }: Placed, by = 0): Point => {
    const { shift } = rowOf[column];
    return { x: x + shift.x + by, y: y + shift.y };
  };
  const half = BOX_WIDTH / 2;
  const arrows = links.map(({ from, to, detours }) => {
    const [start, end] = [moved(from, from, half), moved(to, to, -half)];
    const stem = moved(from, from, half + LEVEL.stem);
    const passes = detours.flatMap((point) => [
      moved(point, from, -half),
      moved(point, from, half),
    ]);
    const { bottom } = rowOf[from.column];
    const path =
      bottom === rowOf[to.column].bottom
        ? curveThrough([start, stem, ...passes, moved(to, to, -half - ARROW_HEAD), end], "x")
        : carriageReturn(start, bottom + ROW_GAP / 2, end);
    return { from: from.id, to: to.id, path, label: { x: (start.x + stem.x) / 2 + 3, y: start.y } };
  });
  const corners = new Map(boxes.map((box) => [box.id, moved(cornerOf(box), box)]));
  return { ...size, corners, arrows: labelledOnce(arrows) };
}

function cornerOf({ x, y, height }: Placed): Point {
  return { x: x - BOX_WIDTH / 2, y: y - height / 2 };
}

function labelledOnce(arrows: readonly Arrow[]): Arrow[] {
  return arrows.map((arrow) =>
    arrows.find(({ from }) => from === arrow.from) === arrow
      ? arrow
      : { ...arrow, label: undefined },
  );
}

/** A path that passes each point in the direction of one axis. */
function curveThrough(points: readonly Point[], axis: "x" | "y"): string {
  const curves = points.slice(1).map((to, index) => {
    const from = points[index];
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    const handles = axis === "y" ? [from.x, y, to.x, y] : [x, from.y, x, to.y];
    return `C${[...handles, to.x, to.y].join(" ")}`;
  });
  return `M${points[0].x} ${points[0].y}${curves.join("")}`;
}

/** From the end of a row, back along the height `between`, to the start of the next row. */
function carriageReturn(start: Point, between: number, end: Point): string {
  const r = BEND;
  return (
    `M${start.x} ${start.y}h${LEVEL.stem}q${r} 0 ${r} ${r}V${between - r}q0 ${r} ${-r} ${r}` +
    `H${MARGIN + r}q${-r} 0 ${-r} ${r}V${end.y - r}q0 ${r} ${r} ${r}H${end.x}`
  );
}
