// The Gantt chart: all cores by pipe, one core's instructions, and the critical path.

import { DIMMED, drawBand } from "./bands.js";
import { clamp, fade } from "./canvas.js";
import { binsInView } from "./feeds.js";
import { rowAt } from "./run.js";
import { element, fill, keyed, percent, time as formatTime } from "./text.js";
import { Track, evenLanes, laneAt } from "./track.js";

const MOST_PARTED_LANES = 12;
const PALER = 0.74;
/** Pixels by which the pointer may miss an instruction. */
const SLACK = 2.5;

class PipeTrack extends Track {
  get pipes() {
    return this.timeline.data.pipes;
  }

  /** By the number of a pipe. */
  get colours() {
    const { slots } = this.timeline.data;
    return Array.from({ length: slots }, (_, slot) => this.timeline.pipe(slot)?.colour ?? this.timeline.look.muted);
  }

  lanes(height = this.height) {
    return evenLanes(height, this.pipes.length, 3);
  }

  laneOf(slot) {
    return this.lanes()[this.pipes.findIndex((pipe) => pipe.slot === slot)];
  }

  pipeAt(y) {
    return this.pipes[laneAt(this.lanes(), y)];
  }

  label(pen) {
    this.lanes().forEach(([top, height], lane) => {
      pen.box(this.pipes[lane].colour, 4, top + height / 2 - 3, 6, 6);
      if (height >= 7) pen.text(this.pipes[lane].title, 15, top + height / 2, pen.look.ink);
    });
  }

  shares(layer, cell) {
    const [busy, waiting] = [layer.busy, layer.waiting].map((plane) => percent((plane?.[cell] ?? 0) / 255));
    return fill(this.words.shares, { busy, waiting });
  }

  /** A mark for each bin in which the critical path is on a core and pipe that `laneOf` gives a place. */
  markPath(pen, axis, laneOf) {
    if (!this.timeline.shows("path")) return;
    this.run.layers.path.each(pen, axis, (layer) => {
      const { first, end, x } = binsInView(layer, axis);
      for (const { slot } of this.pipes) {
        for (let bin = first; bin < end; bin++) {
          const share = layer.busy[slot * layer.bins + bin] / 255;
          const y = share && layer.core[bin] >= 0 && laneOf(slot, layer.core[bin]);
          if (y) pen.box(fade(pen.look.alert, share), x(bin), y - 1, x(bin + 1) - x(bin), 2);
        }
      }
    });
  }
}

export class AllCores extends PipeTrack {
  name = "cores";
  part = "cores";

  get weight() {
    return this.run.cores > 1 ? 150 : 60;
  }

  get heading() {
    return this.words.tracks[this.run.cores > 1 ? "cores" : "oneCore"];
  }

  question() {
    const pixels = Math.max(Math.floor(this.lanes()[0][1] * devicePixelRatio), 1);
    return { lanes: Math.min(this.run.cores, pixels, this.timeline.data.limits.lanes), place: this.run.pickedPlace };
  }

  read() {
    const { muted, alert } = this.timeline.look;
    const keys = [keyed(fade(muted, 0.3), this.words.waiting), keyed(fade(alert, 0.6), this.words.contended)];
    return keys.map((key) => element(".legend", key));
  }

  draw(pen, axis, layer) {
    layer.isDimmed ??= this.view.line !== null;
    for (const { slot } of this.pipes) {
      const [top, height] = this.laneOf(slot);
      drawBand(pen, axis, layer, this.colours, slot, [top, height]);
      for (let lane = 1; lane < layer.lanes && layer.lanes <= Math.min(MOST_PARTED_LANES, height / 3); lane++) {
        pen.box(pen.look.paper, axis.left, Math.round(top + (lane * height) / layer.lanes), axis.width, 0.5);
      }
    }
  }

  label(pen, axis) {
    super.label(pen);
    this.markPath(pen, axis, (slot, core) => this.middle(slot, core));
    for (const { slot } of this.run.cores > 1 ? this.pipes : []) {
      const y = this.middle(slot, this.run.core);
      pen.shape(pen.look.accent, [[axis.right + 1, y], [axis.right + 7, y - 3.5], [axis.right + 7, y + 3.5]]);
    }
  }

  middle(slot, core) {
    const [top, height] = this.laneOf(slot);
    return top + ((core + 0.5) / this.run.cores) * height;
  }

  /** The top and the height of a core's instructions on a pipe. */
  placeOf(slot, core) {
    const height = Math.max(this.laneOf(slot)[1] / this.run.cores, 3);
    return [this.middle(slot, core) - height / 2, height];
  }

  coreAt(y) {
    const [top, height] = this.laneOf(this.pipeAt(y).slot);
    return clamp(Math.floor(((y - top) / height) * this.run.cores), 0, this.run.cores - 1);
  }

  hover(time, y) {
    const found = this.layers.at(time);
    if (!found) return [];
    const [{ layer, bin }, pipe, core] = [found, this.pipeAt(y), this.coreAt(y)];
    const lane = layer.firstCores.findLastIndex((first) => first <= core);
    const [first, last] = [layer.firstCores[lane], (layer.firstCores[lane + 1] ?? this.run.cores) - 1];
    const whose = first < last ? fill(this.words.cores, { first, last }) : fill(this.words.core, { core });
    return [element("b", `${whose} · ${pipe.title}`), this.shares(layer, (pipe.slot * layer.lanes + lane) * layer.bins + bin)];
  }

  click(_time, y) {
    this.timeline.pickCore(this.coreAt(y));
  }
}

export class OneCore extends PipeTrack {
  name = "core";
  part = "core";
  weight = 104;

  question() {
    return { core: this.run.core, place: this.run.pickedPlace };
  }

  aside() {
    return this.run.core === this.run.lastCore && this.run.cores > 1 ? this.words.endsLast : "";
  }

  read() {
    return [element(".legend", keyed(this.timeline.look.muted, this.words.syncs, ".diamond"))];
  }

  /** Bars leave room above them for the marks of flags. */
  placeOf(slot) {
    const [top, height] = this.laneOf(slot);
    const above = Math.min(5, Math.round(height / 4));
    return [top + above, height - above];
  }

  draw(pen, axis, layer) {
    layer.isDimmed ??= this.view.line !== null;
    for (const [lane, { slot, colour }] of this.pipes.entries()) {
      const [top, height] = this.placeOf(slot);
      if (!layer.rows.pipes.includes(slot)) {
        drawBand(pen, axis, layer, this.colours, slot, [top, height]);
        continue;
      }
      // Issuing belongs to no bar, so the Scalar lane keeps a thin band under its instructions.
      if (lane === 0) drawBand(pen, axis, layer, this.colours, slot, [Math.round(top + height / 2) - 2, 4]);
      this.#drawRows(pen, axis, layer.rows, slot, colour);
    }
  }

  #drawRows(pen, axis, rows, slot, colour) {
    const [top, height] = this.placeOf(slot);
    const { pickedPlace, tile } = this.run;
    const ink = colour === "#E69F00" ? "#1D2430" : "white";
    let worked = -Infinity;
    for (let index = 0; index < rows.row.length; index++) {
      const kind = rows.kinds[rows.kind[index]];
      if (kind.pipe !== slot) continue;
      const [ready, start, end] = [rows.ready, rows.start, rows.end].map((times) => axis.near(times[index]));
      const waiting = rows.contended[index] ? fade(pen.look.alert, 0.75) : fade(pen.look.muted, 0.35);
      const waits = Math.max(ready, worked);
      if (start > waits) pen.box(waiting, waits, Math.round(top + height / 2) - 1.5, start - waits, 3);
      if (kind.syncs) {
        pen.shape(fade(pen.look.muted, 0.8), [[start - 2, top - 3], [start, top - 5], [start + 2, top - 3], [start, top - 1]]);
        continue;
      }
      // Copies on one pipe overlap. Each is drawn from where the one before it ends.
      const left = Math.max(start, Math.min(worked, end));
      worked = Math.max(worked, end);
      const isLit = (this.view.line === null || kind.place === pickedPlace || kind.callers.includes(pickedPlace)) && (tile === null || rows.tile[index] === tile);
      const opacity = !isLit ? DIMMED : tile === null && rows.tile[index] % 2 ? PALER : 1;
      // The pixel that a wide bar gives up parts it from the next.
      pen.box(fade(colour, opacity), left, top, Math.max(end - left - clamp((end - left - 4) / 4, 0, 1), 1), height);
      const [from, to] = [Math.max(left, axis.left), Math.min(end, axis.right)];
      if (!isLit || to - from < 22 || height < 10) continue;
      // With several files, a line's number alone would mislead.
      const number = this.run.files.length > 1 ? [] : [`${this.run.places[kind.place]?.[1]}`];
      const labels = [`${kind.name} · ${this.run.placeName(kind.place)}`, kind.name, ...number];
      const label = labels.find((each) => pen.measure(each) + 6 < to - from);
      if (label) pen.text(label, (from + to) / 2, top + height / 2, ink, "center");
    }
  }

  label(pen, axis) {
    super.label(pen);
    const under = (slot) => this.laneOf(slot).reduce((top, height) => top + height) + (slot < this.pipes.at(-1).slot ? 1 : -1);
    this.markPath(pen, axis, (slot, core) => core === this.run.core && under(slot));
  }

  #rowUnder(time, y, axis) {
    const { slot } = this.pipeAt(y);
    const rows = this.layers.at(time)?.layer.rows;
    const index = rows ? rowAt(rows, slot, time, SLACK * axis.perPixel, y < this.placeOf(slot)[0]) : -1;
    return index < 0 ? null : { rows, index };
  }

  hover(time, y, axis) {
    const [{ words, run }, pipe] = [this, this.pipeAt(y)];
    const found = this.#rowUnder(time, y, axis);
    if (!found) {
      const { layer, bin } = this.layers.at(time) ?? {};
      const cell = pipe.slot * layer?.bins + bin;
      if (!layer || layer.place[cell] < 0) return [];
      const title = `${pipe.title} · ${run.placeName(layer.place[cell])}`;
      return [element("b", title), run.code(layer.place[cell]), this.shares(layer, cell)];
    }
    const { rows, index } = found;
    const [kind, waited] = [rows.kinds[rows.kind[index]], rows.start[index] - rows.ready[index]];
    return [
      element("", element("b", kind.name), ["", ...kind.amounts, run.placeName(kind.place)].join(" · ")),
      run.code(kind.place),
      this.timeline.lasting(rows.start[index], rows.end[index], rows.tile[index]),
      waited > 0 && fill(rows.waits[rows.wait[index]], { time: formatTime(waited) }),
    ];
  }

  /** In a lane of bins, only the server knows which instruction is there. */
  click(time, y, axis) {
    const found = this.#rowUnder(time, y, axis);
    const [start, end] = [-SLACK, SLACK].map((pixels) => Math.max(time + pixels * axis.perPixel, 0));
    const asked = found ? { row: found.rows.row[found.index] } : { core: this.run.core, pipe: this.pipeAt(y).slot, start, end };
    this.timeline.pickInstruction(this.run, asked);
  }
}

export class CriticalPath extends PipeTrack {
  name = "path";
  part = "path";
  weight = 70;

  get pipes() {
    const { data, look, words } = this.timeline;
    return [{ slot: data.slots, title: words.launch, colour: look.muted }, ...data.pipes];
  }

  lanes(height = this.height) {
    return evenLanes(height, this.pipes.length, 2);
  }

  draw(pen, axis, layer) {
    for (const { slot } of this.pipes) {
      drawBand(pen, axis, layer, [...this.colours, pen.look.muted], slot, this.laneOf(slot), 0.08);
    }
  }

  /** The core, the line and the cause at a moment. */
  #at(time) {
    const { layer, bin } = this.layers.at(time) ?? {};
    if (!layer || layer.cause[bin] < 0) return null;
    const [core, place] = [layer.core[bin], layer.place[bin]];
    const title = place < 0 ? this.words.launch : `${fill(this.words.core, { core })} · ${this.run.placeName(place)}`;
    return { core, place, title, cause: this.words.causes[layer.cause[bin]] };
  }

  read(time) {
    return [this.#at(time)?.title];
  }

  hover(time) {
    const found = this.#at(time);
    return found ? [element("b", found.title), found.place >= 0 && this.run.code(found.place), found.cause] : [];
  }

  click(time, y, axis) {
    const { core = -1 } = this.#at(time) ?? {};
    const [start, end] = [-SLACK, SLACK].map((pixels) => Math.max(time + pixels * axis.perPixel, 0));
    if (core >= 0) this.timeline.pickInstruction(this.run, { core, pipe: this.pipeAt(y).slot, start, end });
  }
}
