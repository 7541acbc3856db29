/** Zooming and dragging of a picture inside a box that scrolls. */
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Point } from "./dag-layout.ts";
import { revealWithin } from "./widgets.tsx";

export const ZOOM_STEP = 1.4;
const SCALES = { least: 0.1, most: 2 };
/** A wheel that turns this many pixels doubles the scale. */
const WHEEL_PIXELS = 200;

interface Zoom {
  readonly scale: number;
  /** Without a scale, the picture fits again. It grows around `point`, or else its selected item. */
  zoomTo(scale: number | undefined, point?: Point): void;
  readonly handlers: {
    onWheel(event: WheelEvent): void;
    onPointerMove(event: PointerEvent): void;
  };
}

export function useZoom(scroller: RefObject<HTMLElement | null>, fit: number): Zoom {
  const [chosen, choose] = useState<number>();
  const scale = chosen ?? fit;
  const afterDrawing = useRef<(() => void) | undefined>(undefined);
  useLayoutEffect(() => {
    afterDrawing.current?.();
    afterDrawing.current = undefined;
  }, [chosen]);

  function zoomTo(wanted: number | undefined, point?: Point): void {
    const box = scroller.current!;
    const picture = box.firstElementChild!;
    const selected = box.querySelector("[aria-current=true]")!;
    const { x, y } = point ?? selected.getBoundingClientRect();
    const before = picture.getBoundingClientRect();
    afterDrawing.current = () => {
      const after = picture.getBoundingClientRect();
      const growth = after.width / before.width;
      box.scrollLeft += after.x + (x - before.x) * growth - x;
      box.scrollTop += after.y + (y - before.y) * growth - y;
      if (!point) revealWithin(box, selected);
    };
    choose(wanted && Math.max(Math.min(SCALES.least, fit), Math.min(SCALES.most, wanted)));
  }

  const handlers: Zoom["handlers"] = {
    // A pinch on a touchpad is a wheel with Ctrl.
    onWheel(event) {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomTo(scale * 2 ** (-event.deltaY / WHEEL_PIXELS), event);
    },
    onPointerMove({ pointerType, buttons, movementX, movementY, target }) {
      if (pointerType !== "mouse" || buttons !== 1 || (target as Element).closest("a")) return;
      scroller.current!.scrollBy(-movementX, -movementY);
    },
  };
  return { scale, zoomTo, handlers };
}
