// The ruler, and what lies over all tracks: the cursor, the range, and the picked instruction with its arrow.

import { Pen, clamp, fade } from "./canvas.js";
import { decimals, fixed } from "./text.js";

/** Gives the times of its ticks. */
export function drawRuler(canvas, { axis, look, view }) {
  const pen = new Pen(canvas, look);
  const widest = pen.measure(fixed(axis.end, decimals(view.span) - 1 > 0 ? decimals(view.span) - 1 : 0));
  const ticks = axis.ticks(widest + 34);
  pen.text("µs", axis.left - 14, 18, look.muted, "right");
  for (const time of ticks.times) {
    const [label, x] = [fixed(time, ticks.decimals), Math.round(axis.x(time))];
    pen.box(fade(look.muted, 0.5), x, 24, 1, 4);
    const half = pen.measure(label) / 2;
    pen.text(label, clamp(x, axis.left + half - 8, pen.width - half), 17, look.muted, "center");
  }
  pen.box(fade(look.muted, 0.3), axis.left, pen.height - 1, axis.width, 1);
  if (view.window) {
    // Where the view lies in the whole run.
    const [from, to] = view.window.map((time) => (time / view.total) * axis.width);
    pen.box(fade(look.muted, 0.18), axis.left, 4, axis.width, 3);
    pen.box(look.accent, axis.left + Math.min(from, axis.width - 4), 4, Math.max(to - from, 4), 3);
  }
  return ticks.times;
}

export function drawOverlay(canvas, timeline) {
  const { axis, look, view, cursor, picked, frames } = timeline;
  const pen = new Pen(canvas, look);
  const range = timeline.dragged ?? view.range;
  pen.between(axis.left - 1, axis.right + 1, () => {
    for (const { top, height } of [{ top: 22, height: 6 }, ...frames]) {
      if (range) {
        const [from, to] = range.map(axis.near);
        pen.box(fade(look.accent, 0.14), from, top, to - from, height);
        for (const x of [from, to]) pen.box(look.accent, Math.round(x), top, 1, height);
      }
      pen.box(look.ink, Math.round(axis.near(cursor)), top, 1, height);
    }
    if (picked)
      drawPicked(
        pen,
        timeline,
        frames.filter(({ track }) => track.run === timeline.pickedRun),
      );
  });
  const x = Math.round(axis.x(cursor)) + 0.5;
  if (x >= axis.left && x <= axis.right + 1)
    pen.shape(look.ink, [
      [x - 4, 22],
      [x + 4, 22],
      [x, 27],
    ]);
}

function drawPicked(pen, { axis, look, picked, pickedRun }, frames) {
  function boxOf({ core, pipe, start, end }) {
    const named = (name) => frames.find(({ track }) => track.name === name);
    const frame = (core === pickedRun.core && named("core")) || named(pickedRun.isCube(core) ? "cubes" : "cores") || named("path");
    if (!frame) return null;
    const [top, height] = frame.track.placeOf?.(pipe, core) ?? frame.track.laneOf(pipe);
    const left = axis.near(start);
    return {
      left,
      right: Math.max(axis.near(end), left + 2),
      top: frame.top + top,
      bottom: frame.top + top + height,
    };
  }
  const [own, culprit] = [picked, picked.culprit].map((row) => row && boxOf(row));
  if (!own) return;
  // Copies on one pipe overlap, and their bars do not.
  if (culprit?.top === own.top) own.left = Math.max(own.left, Math.min(culprit.right, own.right - 2));
  const outline = (colour, { left, right, top, bottom }) =>
    pen.outline(colour, left - 1, top - 1, right - left + 2, bottom - top + 2, 2);
  if (culprit) outline(look.muted, culprit);
  outline(look.accent, own);
  if (culprit) drawArrow(pen, axis, own, culprit);
}

/** From the instruction that waited to the one that it waited for. Between neighbours it arches. */
function drawArrow(pen, axis, own, culprit) {
  const inView = (x) => clamp(x, axis.left + 4, axis.right - 4);
  const way = Math.sign(culprit.top - own.top);
  const tail = [inView(Math.min(own.left + 16, (own.left + own.right) / 2)), way > 0 ? own.bottom : own.top];
  const head = [
    inView(Math.max(culprit.right - 16, (culprit.left + culprit.right) / 2)),
    way < 0 ? culprit.bottom : culprit.top,
  ];
  const [leaves, arrives] = way < 0 ? [-1, -1] : way > 0 ? [1, 1] : [-1, 1];
  const bend = way ? Math.max(Math.abs(head[1] - tail[1]) / 2, 10) : 20;
  const { context, look } = pen;
  for (const [colour, width] of [
    [look.paper, 4],
    [look.ink, 1.5],
  ]) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width });
    context.beginPath();
    context.moveTo(...tail);
    context.bezierCurveTo(
      tail[0],
      tail[1] + leaves * bend,
      head[0],
      head[1] - arrives * bend,
      head[0],
      head[1] - arrives * 5,
    );
    context.stroke();
  }
  pen.shape(look.ink, [head, [head[0] - 4, head[1] - arrives * 7], [head[0] + 4, head[1] - arrives * 7]]);
}
