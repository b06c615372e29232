// The strip under the tracks: the picked instruction, or the range's sums, or else each pipe at the cursor.

import { fade } from "./canvas.js";
import { bytes, count, element, fill, keyed, meter, percent, time } from "./text.js";

const link = (label, onclick) => element("button.link", { onclick }, label);
const row = (...parts) => element("div.row", ...parts);

export function scopeOf(run) {
  const [{ words }, { pickedCore: core, tile, cores, kinds }] = [run.timeline, run];
  if (core === null) return kinds.length > 1 ? words.meanKind : cores > 1 ? words.meanCore : "";
  return [run.coreName(core), tile !== null && fill(words.tile, { tile })]
    .filter(Boolean)
    .join(" · ");
}

/** A line's time in `sums`: its total, and its [colour, time] parts with the wait last. */
export function timeOn({ data: { pipes, slots }, look }, sums, place) {
  const parts = pipes.map(({ slot, colour }) => [colour, sums.busy[place * slots + slot]]);
  const busy = parts.reduce((sum, [, each]) => sum + each, 0);
  const wait = pipes.reduce((sum, { slot }) => sum + sums.wait[place * slots + slot], 0);
  return { place, busy, wait, parts: [...parts, [fade(look.muted, 0.35), wait]] };
}

export const shareOf = (parts, whole) => meter(parts.map(([colour, each]) => [colour, each / whole]));

export function momentRows(timeline) {
  const { words, cursor } = timeline;
  const track = timeline.pointer?.track ?? timeline.tracks[0];
  const { run } = track;
  if (timeline.isBrief) return [row(element(".soft.clipped", track.hover(cursor).at(-1)))];
  return run.pipesOf(run.core).map(({ slot, title, colour, about }) => {
    const doing = run.doing(slot, cursor);
    const name = element(".name", { title: about }, keyed(colour, title));
    if (!doing) return row(name, element(".soft", words.idle));
    return row(
      name,
      element(".place", run.placeName(doing.place)),
      doing.waits && element(".soft", words.waiting),
      run.code(doing.place),
    );
  });
}

export function instructionRows(timeline) {
  const { words, picked, pickedRun: run, view } = timeline;
  const { culprit } = picked;
  const where = (each) =>
    [timeline.pipe(each.pipe).title, run.coreName(each.core), run.placeName(each.place)].join(" · ");
  const waited =
    picked.start > picked.ready && ` · ${fill(words.waited, { time: time(picked.start - picked.ready) })}`;
  const follow = () => {
    if (run.pickedCore !== null && culprit.core !== run.core) timeline.pickCore(culprit.core);
    if (culprit.end < view.span[0]) view.pan(culprit.end - (view.span[0] + view.span[1]) / 2);
    timeline.pickInstruction(run, { row: culprit.row });
  };
  const actions = [
    link(words.zoomTo, () =>
      view.frame([Math.min(culprit?.start ?? Infinity, picked.start), picked.end], 0.5),
    ),
    run === timeline.runs[0] && link(words.step, () => timeline.openStepper()),
  ];
  return [
    titleRow(
      timeline,
      keyed(timeline.pipe(picked.pipe).colour, picked.name),
      [...picked.amounts, where(picked)].join(" · "),
      actions,
    ),
    row(
      element(".soft", timeline.lasting(picked.start, picked.end, picked.tile), waited),
      run.code(picked.place),
    ),
    element(
      "div.row.wraps",
      element("", picked.why),
      culprit && link(`${culprit.name} · ${where(culprit)}`, follow),
      culprit && run.code(culprit.place),
      picked.slowed && element("", picked.slowed),
    ),
    ...(picked.stack.length > 1 ? [stackRow(timeline)] : []),
  ];
}

/** The calls that led to the picked instruction. A click on one shows its line. */
function stackRow(timeline) {
  const { words, picked, pickedRun: run } = timeline;
  const frames = picked.stack.map((frame) => {
    const file = run.files.findIndex(({ name }) => name === frame.file);
    const [name, title] = [frame.function.split("::").pop(), `${frame.function} · ${frame.title}`];
    if (file < 0) return element(".soft", { title }, name);
    return element("button.link", { title, onclick: () => timeline.showLine(run, [file, frame.line]) }, name);
  });
  return element(
    "div.row.calls",
    element(".soft", words.stack),
    frames.flatMap((frame, depth) => (depth ? [element(".soft", "›"), frame] : [frame])),
  );
}

export function rangeRows(timeline) {
  const { words, view, look, pickedRun: run } = timeline;
  const [sums, length] = [run.sums.answer, view.range[1] - view.range[0]];
  const title = [run.title, fill(words.selected, { time: time(length) })].filter(Boolean).join(" · ");
  const actions = [link(words.zoomTo, () => view.frame(view.range, 0.02))];
  if (sums?.end !== view.range[1]) return [titleRow(timeline, title, "", actions)];

  const { instructions, bytes_in, bytes_out, active_lanes, total_lanes } = sums.counts;
  const counts = fill(words.counts, {
    count: count(instructions),
    loaded: bytes(bytes_in),
    stored: bytes(bytes_out),
  });
  const facts = [
    counts,
    total_lanes && fill(words.mask, { share: percent(active_lanes / total_lanes) }),
    scopeOf(run),
  ];
  const pipeRow = (kind, { slot, title, colour }) => {
    const [busy, wait] = [kind.busy[slot], kind.wait[slot]];
    const bar = shareOf(
      [
        [colour, busy],
        [fade(look.muted, 0.35), wait],
      ],
      length,
    );
    bar.title = fill(words.shares, { busy: time(busy), waiting: time(wait) });
    return row(element(".name", keyed(colour, title)), bar, element(".amount", time(busy)));
  };
  const byPipe = (kind) => run.kind(kind.isCube).slots.map((slot) => pipeRow(kind, timeline.pipe(slot)));
  const lines = run.places
    .map((_, place) => timeOn(timeline, sums, place))
    .filter((each) => each.busy + each.wait > 0);
  const longest = Math.max(...lines.map((each) => each.busy + each.wait));
  const byLine = lines
    .sort((a, b) => b.busy - a.busy)
    .map(({ place, busy, parts }) => {
      const name = link(run.placeName(place), () => timeline.pickLine(run, run.places[place]));
      return row(
        element(".place", name),
        element(".amount", time(busy)),
        shareOf(parts, longest),
        run.code(place),
      );
    });
  const columns = [
    ...sums.kinds.map((kind) => element("div.by-pipe", { ariaLabel: words.byPipe }, byPipe(kind))),
    element("div.by-line", { ariaLabel: words.byLine }, byLine),
  ];
  return [
    titleRow(timeline, title, facts.filter(Boolean).join(" · "), actions),
    element(sums.kinds.length > 1 ? "div.sums.of-both" : "div.sums", columns),
  ];
}

function titleRow(timeline, title, facts, actions) {
  const close = element(
    "button.soft",
    { ariaLabel: timeline.words.letGo, onclick: () => timeline.letGo() },
    "✕",
  );
  return element(
    "div.row.wraps",
    element("b", title),
    element(".soft.clipped", { title: facts }, facts),
    element(".push"),
    actions,
    close,
  );
}
