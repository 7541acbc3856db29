import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { counted, duration, exactly } from "../../quantities.ts";
import type { StageFlow } from "../flow.ts";
import type { ReportJob, ReportRdd } from "../report-data.ts";
import { BOX_WIDTH, type Point } from "./dag-layout.ts";
import { linkTo, type Run } from "./run.ts";

const PADDING = 14;
const INNER_WIDTH = BOX_WIDTH - 2 * PADDING;
const HEADER_HEIGHT = 54;
const STEP_HEIGHT = 28;
const STEP_PITCH = 40;
const NOTE_HEIGHT = 20;

/** On the screen, text in a box that has shrunk keeps this size, up to what the box can hold. */
const OUTLINE_FONT = { onScreen: 12, most: 44 };

/** A longer chain shows only its first and last steps. */
const MOST_STEPS = 9;

/** The RDDs that one call made, which are drawn as one. */
interface Step {
  readonly name: string;
  readonly place: string;
  readonly rdds: ReportRdd[];
}

interface StageBoxProps {
  readonly run: Run;
  readonly job: ReportJob;
  readonly flow: StageFlow;
  readonly corner: Point;
  readonly isSelected: boolean;
  /** The picture's scale, if that is too small for details. */
  readonly outlineScale: number | undefined;
}

export function boxHeight({ rdds, alsoFedBy }: StageFlow): number {
  return topOf(stepsOf(rdds).length) + 2 + (alsoFedBy.length > 0 ? NOTE_HEIGHT : 0);
}

/** A stage as a link to its details: a box with the calls that made its RDDs, from top to bottom. */
export function StageBox(props: StageBoxProps): JSX.Element {
  const { run, job, flow, corner, isSelected, outlineScale } = props;
  const { stage, rdds, alsoFedBy } = flow;
  const [state, word] = [run.stateOf(stage, job), run.stageWord(stage, job)];
  const hasRun = run.hasRun(stage, job);
  const findings = hasRun ? run.findingsOf(stage).map(({ kind }) => kind) : [];
  const height = boxHeight(flow);
  const heading = `Stage ${stage.stageId}`;
  const time = duration(stage.workingTime);
  const reused = hasRun ? stage.totals.reusedTasks : 0;
  const tasks =
    reused > 0
      ? `${exactly(reused)} of ${exactly(stage.numTasks)} reused`
      : counted(stage.numTasks, "task");
  const facts = [tasks, ...(hasRun ? [time] : [])];
  const label = [heading, word, stage.name, ...facts, ...findings].join(", ");
  const warning = findings.length === 1 ? findings[0] : `${findings.length} findings`;
  const right = BOX_WIDTH - PADDING;
  // Text is measured to fit, which is too slow for every update.
  const calls = useMemo(() => {
    const steps = stepsOf(rdds);
    const nodes = steps.map((step, index) => stepNode(step, index, stage.persistedRddIds));
    return [connectors(steps), nodes];
  }, [rdds.map(({ id }) => id).join(), stage.persistedRddIds.join()]);

  const details = (): JSX.Element => (
    <g>
      <text class="heading" x={PADDING} y={25}>
        {heading}
      </text>
      <text class="state end" x={right} y={25}>
        {word}
      </text>
      <text class="faint" x={PADDING} y={42}>
        {facts.join(" · ")}
      </text>
      {findings.length > 0 && <text class="warning end" x={right} y={42}>{`▲ ${warning}`}</text>}
      {calls}
      {alsoFedBy.length > 0 && (
        <text class="faint" x={PADDING} y={height - 13}>
          {fit(`also reads stage ${alsoFedBy.join(", ")}`, INNER_WIDTH, "400", "start")}
        </text>
      )}
    </g>
  );
  const outline = (scale: number): JSX.Element => {
    const size = Math.min(OUTLINE_FONT.most, OUTLINE_FONT.onScreen / scale);
    const room = Math.max(1, Math.floor((height - PADDING / 2) / (1.35 * size)));
    const calls = stepsOf(rdds).map(({ name, rdds }) => ({
      kind: rdds.some(({ id }) => stage.persistedRddIds.includes(id)) ? "cached" : "faint",
      text: name,
    }));
    // The last calls say most about a stage.
    const leftOut = calls.splice(0, calls.length - room + 2);
    if (leftOut.length > 0 && calls.length > 0) calls[0].text = `… ${calls[0].text}`;
    const lines = [
      { kind: "heading", text: size < 36 ? heading : `${stage.stageId}` },
      findings.length > 0 && state === "complete"
        ? { kind: "warning", text: `▲ ${time}` }
        : { kind: "state", text: state === "complete" ? time : word },
      ...calls,
    ].slice(0, room);
    return (
      <g class="outline" style={{ fontSize: `${size}px` }}>
        {lines.map(({ kind, text }, index) => (
          <text class={kind} x={PADDING} y={(index + 1) * 1.35 * size}>
            {fit(text, (INNER_WIDTH * 12) / size, index > 1 ? "400" : "600", "start")}
          </text>
        ))}
      </g>
    );
  };
  return (
    <a
      class={`stage ${state}`}
      href={linkTo(job, stage.stageId)}
      aria-label={label}
      aria-current={isSelected}
      tabindex={isSelected ? 0 : -1}
      {...{ transform: `translate(${corner.x} ${corner.y})` }}
    >
      <title>{label}</title>
      <rect class="box" width={BOX_WIDTH} height={height} rx={10} />
      {outlineScale === undefined ? details() : outline(outlineScale)}
      {state === "active" && (
        <rect
          class="done-so-far"
          x={PADDING}
          y={height - 7}
          width={INNER_WIDTH * stage.fraction}
          height={3}
        />
      )}
    </a>
  );
}

function stepsOf(rdds: readonly ReportRdd[]): Step[] {
  const byScope = new Map<number, Step>();
  for (const rdd of rdds) {
    const place = / at (.*)/s.exec(rdd.callSite)?.[1] ?? "";
    const step = byScope.get(rdd.scope.id) ?? { name: rdd.scope.name, place, rdds: [] };
    step.rdds.push(rdd);
    byScope.set(rdd.scope.id, step);
  }
  const steps = [...byScope.values()];
  if (steps.length <= MOST_STEPS) return steps;
  const end = MOST_STEPS >> 1;
  const middle = steps.slice(end, -end);
  const name = `${exactly(middle.length)} more`;
  const folded = { name, place: "", rdds: middle.flatMap((step) => step.rdds) };
  return [...steps.slice(0, end), folded, ...steps.slice(-end)];
}

function topOf(index: number): number {
  return HEADER_HEIGHT + index * STEP_PITCH;
}

/** Draws a line to each step from its parents: straight from the step above, or else at the side. */
function connectors(steps: readonly Step[]): ComponentChildren {
  const indexOf = new Map(steps.flatMap(({ rdds }, index) => rdds.map(({ id }) => [id, index])));
  const path = (from: number, to: number): string => {
    if (to === from + 1) return `M${BOX_WIDTH / 2} ${topOf(from) + STEP_HEIGHT}V${topOf(to)}`;
    const [y1, y2] = [from, to].map((index) => topOf(index) + STEP_HEIGHT / 2);
    return `M${PADDING} ${y1}q-8 0 -8 8V${y2 - 8}q0 8 8 8`;
  };
  const paths = steps.flatMap(({ rdds }, to) =>
    rdds
      .flatMap(({ parentIds }) => parentIds.flatMap((id) => indexOf.get(id) ?? []))
      .filter((from) => from !== to)
      .map((from) => path(Math.min(from, to), Math.max(from, to))),
  );
  return <path class="connector" d={[...new Set(paths)].join("")} />;
}

function stepNode(
  { name, place, rdds }: Step,
  index: number,
  persisted: readonly number[],
): JSX.Element {
  const cached = rdds.some(({ id }) => persisted.includes(id));
  const room = INNER_WIDTH - 18;
  const shownName = fit(name, room * 0.72, "600", "start");
  // The end of a call site is kept, since it holds the line number.
  const remark = cached ? "cached" : fit(place, room - 8 - widthOf(shownName, "600"), "400", "end");
  return (
    <g class={cached ? "step cached" : "step"} transform={`translate(${PADDING} ${topOf(index)})`}>
      <title>{place ? `${name} at ${place}` : name}</title>
      <rect width={INNER_WIDTH} height={STEP_HEIGHT} rx={6} />
      <text class="call" x={9} y={18}>
        {shownName}
      </text>
      <text class="faint end" x={INNER_WIDTH - 9} y={18}>
        {remark}
      </text>
    </g>
  );
}

const ruler = document.createElement("canvas").getContext("2d")!;

function widthOf(text: string, weight: string): number {
  ruler.font = `${weight} 12px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

/** SVG cannot cut text that is too long by itself. */
function fit(text: string, width: number, weight: string, kept: "start" | "end"): string {
  const cut = (keep: number): string =>
    kept === "start" ? `${text.slice(0, keep)}…` : `…${text.slice(-keep)}`;
  let fitted = text;
  // No character is narrower than two pixels.
  let keep = Math.min(text.length, Math.floor(width / 2));
  while (keep > 1 && widthOf(fitted, weight) > width) fitted = cut(--keep);
  return fitted;
}
