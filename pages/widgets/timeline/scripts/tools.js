// The row above the tracks, and the tooltip.

import { clamp } from "./canvas.js";
import { element, fill, time } from "./text.js";

export function drawTools(timeline, changes) {
  const { view, words } = timeline;
  const { core, at_tile: tile, line, window } = view;
  const chips = [
    [core !== null && (timeline.runs.find((run) => core < run.cores) ?? timeline.runs[0]).coreName(core), () => timeline.pickCore(null)],
    [tile !== null && fill(words.tile, { tile }), () => timeline.pickCore(core)],
    [
      line !== null && timeline.runs[0].lineName(timeline.runs[0].pickedLine ?? [0, line.split(":").pop()]),
      () => view.set({ line: null }),
    ],
    [window && fill(words.inView, { time: time(window[1] - window[0]) }), () => view.show(null)],
  ].filter(([label]) => label);
  if (changes.in("chips", chips.map(([label]) => label).join())) {
    timeline
      .find(".chips")
      .replaceChildren(...chips.map(([label, onclick]) => element("button", { onclick }, label)));
  }
  if (!changes.in("tools", words, !timeline.isPlaying, timeline.dragPans, !window)) return;
  timeline.root.classList.toggle("playing", Boolean(timeline.isPlaying));
  timeline.root.classList.toggle("pans", timeline.dragPans);
  for (const button of timeline.root.querySelectorAll("[data-tool]")) {
    const { tool } = button.dataset;
    button.title = button.ariaLabel = words.buttons[tool === "play" && timeline.isPlaying ? "pause" : tool];
    button.disabled = !window && ["zoomOut", "whole"].includes(tool);
    if (tool === "pan" || tool === "select") button.ariaPressed = timeline.dragPans === (tool === "pan");
  }
}

export function showTip(timeline, lines, event) {
  const [tip, frame] = [timeline.find(".tip"), timeline.root.getBoundingClientRect()];
  tip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", line)));
  tip.hidden = !tip.children.length;
  if (tip.hidden) return;
  const [x, y] = [event.clientX - frame.left, event.clientY - frame.top];
  tip.style.left = `${clamp(x + 14, 0, frame.width - tip.offsetWidth)}px`;
  tip.style.top = `${y + 22 + tip.offsetHeight > frame.height ? y - tip.offsetHeight - 14 : y + 22}px`;
}
