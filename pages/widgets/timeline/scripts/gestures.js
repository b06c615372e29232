// The wheel, the pointer, fingers and keys. None of them reruns the page's script.

import { clamp } from "./canvas.js";

const DRAG_PIXELS = 4;
const STEP = 1.5;
const TYPING =
  "input, textarea, select, [contenteditable], [role=dialog], [role=slider], [role=menu], [role=listbox]";

export function listen(timeline) {
  const { root, view } = timeline;
  const stack = root.querySelector(".stack");
  const xOf = (event) => event.clientX - stack.getBoundingClientRect().left;
  const fingers = new Map();
  let drag, beforeClick;

  function pointAt(event) {
    const { axis } = timeline;
    const frame = root
      .getRootNode()
      .elementFromPoint(event.clientX, event.clientY)
      ?.closest(".stack :is(.frame, .ruler)");
    if (!frame || xOf(event) < axis.left) return null;
    return { track: frame.track, x: xOf(event), y: event.clientY - frame.getBoundingClientRect().top, event };
  }

  function wheel(event) {
    const pixels = event.deltaMode ? 30 : 1;
    const sideways = event.shiftKey
      ? event.deltaX || event.deltaY
      : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    // With nothing left to zoom out of, the wheel scrolls the page.
    if (!pointAt(event) || (!view.window && !event.ctrlKey && (sideways || event.deltaY > 0))) return;
    event.preventDefault();
    if (sideways) view.pan(sideways * pixels * timeline.axis.perPixel);
    else
      view.zoom(
        Math.exp(clamp(event.deltaY * pixels * (event.ctrlKey ? 0.01 : 0.004), -2.5, 2.5)),
        timeline.axis.time(xOf(event)),
      );
  }

  function down(event) {
    const point = pointAt(event);
    if (!point || event.button > 1) return;
    stack.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, point.x);
    const pans = !point.track || event.button === 1 || timeline.dragPans !== event.shiftKey;
    drag = fingers.size > 1 ? { pans: true, moved: true } : { point, pans, moved: false };
    timeline.dragged = null;
  }

  function move(event) {
    const [x, before] = [xOf(event), fingers.get(event.pointerId)];
    if (before === undefined) return timeline.point(pointAt(event));
    if (!drag.moved && Math.abs(x - drag.point.x) < DRAG_PIXELS) return;
    drag.moved = true;
    fingers.set(event.pointerId, x);
    const { axis } = timeline;
    const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
    if (other !== undefined) {
      view.zoom(Math.max(Math.abs(before - other), 10) / Math.max(Math.abs(x - other), 10), axis.time(other));
    } else if (drag.pans) {
      view.pan((before - x) * axis.perPixel);
    } else {
      timeline.dragged = [drag.point.x, x].sort((a, b) => a - b).map(axis.time);
    }
    timeline.point(drag.pans ? null : { x });
  }

  function up(event) {
    if (!fingers.delete(event.pointerId) || fingers.size) return;
    const { dragged } = timeline;
    timeline.dragged = null;
    if (event.type === "pointercancel") return timeline.point(null);
    if (dragged?.[1] > dragged?.[0]) timeline.pickRange(drag.point.track.run, dragged);
    if (drag.moved) view.tell();
  }

  function click(event) {
    if (!drag || drag.moved || event.target.closest("header")) return;
    const [{ track, x, y }, { axis }] = [drag.point, timeline];
    drag = null;
    if (event.detail > 1) {
      // The first half of a double click was not meant to pick.
      timeline.letGo();
      return view.set({ ...beforeClick, window: null });
    }
    const { core, at_tile, line, at, range, at_row } = view;
    beforeClick = { core, at_tile, line, at, range, at_row };
    timeline.stopAt(axis.time(x));
    track?.click(axis.time(x), y, axis);
  }

  function key(event) {
    const target = event.composedPath()[0];
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest?.(TYPING)) return;
    const [start, end] = view.span;
    const about = start <= timeline.cursor && timeline.cursor <= end ? timeline.cursor : (start + end) / 2;
    const nudge = (share) => () => timeline.stopAt(clamp(about + share * (end - start), 0, view.total));
    const anywhere = {
      w: () => view.zoom(1 / STEP, about),
      s: () => view.zoom(STEP, about),
      a: () => view.pan((start - end) / 6),
      d: () => view.pan((end - start) / 6),
    };
    const inFocus = {
      " ": () => timeline.togglePlay(),
      escape: () => timeline.letGo(),
      arrowleft: nudge(-0.01),
      arrowright: nudge(0.01),
    };
    const action =
      anywhere[event.key?.toLowerCase()] ?? (target === stack && inFocus[event.key.toLowerCase()]);
    if (!action) return;
    event.preventDefault();
    action();
  }

  stack.addEventListener("wheel", wheel, { passive: false });
  Object.assign(stack, {
    onpointerdown: down,
    onpointermove: move,
    onpointerup: up,
    onpointercancel: up,
    onclick: click,
  });
  stack.onpointerleave = () => timeline.point(null);
  // Whatever the reader does next on the page must find the server told.
  root.onpointerleave = () => view.tell();

  const middle = () => (view.span[0] + view.span[1]) / 2;
  const tools = {
    play: () => timeline.togglePlay(),
    select: () => (timeline.dragPans = false),
    pan: () => (timeline.dragPans = true),
    zoomIn: () => view.zoom(1 / 3, middle()),
    zoomOut: () => view.zoom(3, middle()),
    whole: () => view.show(null),
  };
  for (const [name, action] of Object.entries(tools)) {
    root.querySelector(`[data-tool=${name}]`).onclick = () => (action(), timeline.redraw());
  }

  addEventListener("keydown", function pressed(event) {
    if (root.isConnected) key(event);
    else removeEventListener("keydown", pressed);
  });
}
