import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { bytes, exactly } from "../../quantities.ts";
import { flowsOf } from "../flow.ts";
import type { ReportJob, ReportStage } from "../report-data.ts";
import { fitScale, levelLayout, uprightLayout, type Arrow } from "./dag-layout.ts";
import { linkTo, type Run } from "./run.ts";
import { boxHeight, StageBox } from "./stage-box.tsx";
import { revealWithin, stepByKey, useWidth } from "./widgets.tsx";
import { useZoom, ZOOM_STEP } from "./zoom.ts";

/** In a larger job, only the stages around the selected one are drawn, as layout is slow. */
const MOST_STAGES = 60;

/** Under this width, the stages run from top to bottom. */
const NARROW = 560;

/** As in the style of `.dag`. */
const PADDING = 14;
const HEIGHT_SHARE = 0.72;

/** Below this scale a box shows only its outline, in larger text. */
const SMALLEST_DETAILS = 0.62;

interface DagProps {
  readonly run: Run;
  readonly job: ReportJob;
  readonly selected: ReportStage;
}

/** A job's stages as boxes, with an arrow for each shuffle. */
export function Dag({ run, job, selected }: DagProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  const stages = run.stagesOf(job);
  const index = stages.indexOf(selected);
  const start = useWindow(index, stages.length);
  const flows = flowsOf(stages.slice(start, start + MOST_STAGES), (stage) => run.rddsOf(stage));
  const boxes = flows.map((it) => ({
    id: it.stage.stageId,
    height: boxHeight(it),
    fedBy: it.fedBy,
  }));

  // On a narrow screen the stages are a column to scroll through, until all are asked for at once.
  const [wantsAll, setWantsAll] = useState(false);
  const isColumn = width < NARROW && !wantsAll;
  const view = { width: width - 2 * PADDING, height: innerHeight * HEIGHT_SHARE - 2 * PADDING - 1 };
  const layout = useMemo(() => {
    if (width === 0) return undefined;
    if (width >= NARROW) return levelLayout(boxes, view);
    const layouts = [uprightLayout(boxes), ...(wantsAll ? [levelLayout(boxes, view)] : [])];
    return layouts.reduce((a, b) => (fitScale(b, view) > fitScale(a, view) ? b : a));
  }, [JSON.stringify(boxes), width, wantsAll]);
  const fit = layout ? fitScale(layout, isColumn ? { ...view, height: Infinity } : view) : 1;
  const { scale, zoomTo, handlers } = useZoom(scroller, isColumn ? Math.max(fit, 0.7) : fit);
  const fitAll = (): void => {
    setWantsAll(true);
    zoomTo(undefined);
  };

  const isKeyed = useRef(false);
  useLayoutEffect(() => {
    const box = scroller.current!.querySelector<SVGElement>("[aria-current=true]");
    if (box && isKeyed.current) box.focus({ preventScroll: true });
    if (box) revealWithin(scroller.current!, box);
    isKeyed.current = false;
  }, [selected.stageId, layout === undefined, wantsAll]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === "+" || event.key === "=") return zoomTo(scale * ZOOM_STEP);
    if (event.key === "-") return zoomTo(scale / ZOOM_STEP);
    if (event.key === "0") return fitAll();
    const next = stepByKey(event, index, stages.length) ?? index;
    if (next === index) return;
    isKeyed.current = true;
    location.replace(linkTo(job, stages[next].stageId));
  };
  const outlineScale = scale < SMALLEST_DETAILS ? scale : undefined;
  const arrow = ({ from, to, path, label }: Arrow): JSX.Element => {
    const stage = stages.find(({ stageId }) => stageId === from)!;
    const size = run.hasRun(stage, job) ? stage.totals.shuffleWriteBytes : 0;
    return (
      <g key={`${from} ${to}`} class={`arrow ${run.stateOf(stage, job)}`}>
        <path d={path} marker-end="url(#head)" />
        {label &&
          !outlineScale && [
            <text class="faint" x={label.x} y={label.y - 6}>
              shuffle
            </text>,
            size > 0 && (
              <text x={label.x} y={label.y + 15}>
                {bytes(size)}
              </text>
            ),
          ]}
      </g>
    );
  };
  const head = Math.max(9, 7 / scale);
  return (
    <div ref={frame}>
      <div class="dag" tabindex={-1} ref={scroller} onKeyDown={onKeyDown} {...handlers}>
        {layout && (
          <svg
            viewBox={`0 0 ${layout.width} ${layout.height}`}
            width={Math.floor(layout.width * scale)}
            role="group"
            aria-label={`The stages of job ${job.jobId}`}
            style={{ "--wire-width": Math.max(1.5, 1 / scale) }}
          >
            <marker
              id="head"
              viewBox="0 0 6 6"
              refX={5.5}
              refY={3}
              markerUnits="userSpaceOnUse"
              markerWidth={head}
              markerHeight={head}
              orient="auto"
            >
              <path d="M0 0L6 3L0 6z" />
            </marker>
            {layout.arrows.map(arrow)}
            {flows.map((flow) => (
              <StageBox
                key={flow.stage.stageId}
                corner={layout.corners.get(flow.stage.stageId)!}
                isSelected={flow.stage === selected}
                {...{ run, job, flow, outlineScale }}
              />
            ))}
          </svg>
        )}
      </div>
      <div class="pager" role="group" aria-label="Zoom">
        {flows.length < stages.length && (
          <span>{`${flows.length} of ${exactly(stages.length)} stages are drawn. The table below leads to the others.`}</span>
        )}
        <button aria-label="Zoom out" onClick={() => zoomTo(scale / ZOOM_STEP)}>
          −
        </button>
        <button
          title="Show at full size"
          onClick={() => zoomTo(1)}
        >{`${Math.round(scale * 100)}%`}</button>
        <button aria-label="Zoom in" onClick={() => zoomTo(scale * ZOOM_STEP)}>
          +
        </button>
        <button onClick={fitAll}>Fit</button>
      </div>
    </div>
  );
}

/** The first of the stages that are drawn. It moves only when the selected one lies outside them. */
function useWindow(selected: number, count: number): number {
  const start = useRef(-Infinity);
  if (selected < start.current || selected >= start.current + MOST_STAGES) {
    start.current = Math.max(0, Math.min(selected - MOST_STAGES / 2, count - MOST_STAGES));
  }
  return start.current;
}
