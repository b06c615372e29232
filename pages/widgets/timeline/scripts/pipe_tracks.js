// The Gantt chart: all cores by pipe, and the critical path.

import { drawBand } from "./bands.js";
import { clamp, fade } from "./canvas.js";
import { binsInView } from "./feeds.js";
import { element, fill, keyed, percent } from "./text.js";
import { Track, evenLanes, laneAt } from "./track.js";

const MOST_PARTED_LANES = 12;
/** Pixels by which the pointer may miss an instruction. */
export const SLACK = 2.5;

export class PipeTrack extends Track {
  get pipes() {
    return this.run.pipes;
  }

  /** By the number of a pipe. */
  get colours() {
    const slots = Math.max(...this.run.slots) + 1;
    return Array.from(
      { length: slots },
      (_, slot) => this.timeline.pipe(slot)?.colour ?? this.timeline.look.muted,
    );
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
    const crossed = layer.crossed?.[cell] ? ` · ${this.words.crossed} ${percent(layer.crossed[cell] / 255)}` : "";
    return fill(this.words.shares, { busy, waiting }) + crossed;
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

/** All the vector cores. */
export class AllCores extends PipeTrack {
  name = "cores";
  part = "cores";
  isCube = false;

  static suits({ mix }) {
    return mix.vectors > 0;
  }

  get kind() {
    return this.run.kind(this.isCube);
  }

  get pipes() {
    return this.kind.slots.map((slot) => this.timeline.pipe(slot));
  }

  get weight() {
    if (this.run.kinds.length > 1) return 25 * this.pipes.length;
    return this.run.cores > 1 ? 150 : 15 * this.pipes.length;
  }

  get heading() {
    const [one, many] = this.isCube
      ? ["oneCube", "cubes"]
      : this.run.mix.cubes
        ? ["oneVector", "vectors"]
        : ["oneCore", "cores"];
    return this.words.tracks[this.kind.count > 1 ? many : one];
  }

  has(core) {
    return this.run.isCube(core) === this.isCube;
  }

  /** The first of a layer's lanes that are this kind's, and their count. */
  lanesIn({ firstCores }) {
    const has = (core) => this.has(core);
    return [Math.max(firstCores.findIndex(has), 0), firstCores.filter(has).length];
  }

  question() {
    const pixels = Math.max(Math.floor(this.lanes()[0][1] * devicePixelRatio), 1);
    return {
      lanes: Math.min(this.run.cores, pixels, this.timeline.data.limits.lanes),
      place: this.run.pickedPlace,
    };
  }

  read() {
    const { muted, alert } = this.timeline.look;
    const keys = [keyed(fade(muted, 0.3), this.words.waiting), keyed(fade(alert, 0.6), this.words.contended)];
    if (this.run.kinds.length > 1) keys.splice(1, 0, keyed(fade(muted, 0.65), this.words.crossed));
    // One legend serves both kinds of core.
    if (this.kind !== this.run.kinds[0]) return [];
    return keys.map((key) => element(".legend", key));
  }

  draw(pen, axis, layer) {
    layer.isDimmed ??= this.view.line !== null;
    const [first, lanes] = this.lanesIn(layer);
    for (const { slot } of this.pipes) {
      const [top, height] = this.laneOf(slot);
      drawBand(pen, axis, layer, this.colours, slot, [top, height], undefined, [first, lanes]);
      for (let lane = 1; lane < lanes && lanes <= Math.min(MOST_PARTED_LANES, height / 3); lane++) {
        pen.box(pen.look.paper, axis.left, Math.round(top + (lane * height) / lanes), axis.width, 0.5);
      }
    }
  }

  label(pen, axis) {
    super.label(pen);
    this.markColdStart(pen, axis);
    this.markPath(pen, axis, (slot, core) => this.has(core) && this.middle(slot, core));
    for (const { slot } of this.run.cores > 1 && this.has(this.run.core) ? this.pipes : []) {
      const y = this.middle(slot, this.run.core);
      pen.shape(pen.look.accent, [
        [axis.right + 1, y],
        [axis.right + 7, y - 3.5],
        [axis.right + 7, y + 3.5],
      ]);
    }
  }

  markColdStart(pen, axis) {
    const [left, right] = this.run.cold.map((time) => clamp(axis.x(time), axis.left, axis.right));
    const words = this.words.coldStart;
    pen.box(fade(pen.look.muted, 0.12), left, 0, right - left, pen.height);
    if (pen.measure(words) + 12 < right - left)
      pen.text(words, (left + right) / 2, this.lanes()[0][1] / 2, pen.look.muted, "center");
  }

  middle(slot, core) {
    const [top, height] = this.laneOf(slot);
    return top + ((this.run.rankOf(core) + 0.5) / this.kind.count) * height;
  }

  /** The top and the height of a core's instructions on a pipe. */
  placeOf(slot, core) {
    const height = Math.max(this.laneOf(slot)[1] / this.kind.count, 3);
    return [this.middle(slot, core) - height / 2, height];
  }

  coreAt(y) {
    const [top, height] = this.laneOf(this.pipeAt(y).slot);
    const { count } = this.kind;
    return this.run.coreOf(this.isCube, clamp(Math.floor(((y - top) / height) * count), 0, count - 1));
  }

  hover(time, y) {
    const found = this.layers.at(time);
    if (!found) return [];
    const [{ layer, bin }, pipe, core] = [found, this.pipeAt(y), this.coreAt(y)];
    const { run, words, isCube } = this;
    const lane = layer.firstCores.findLastIndex((first) => first <= core && this.has(first));
    const [first, next] = layer.firstCores.slice(lane);
    const last = run.coreOf(isCube, (next !== undefined && this.has(next) ? run.rankOf(next) : this.kind.count) - 1);
    const range = run.mix.cubes
      ? fill(words.coreRange, { first: run.coreName(first), last: run.coreName(last) })
      : fill(words.cores, { first, last });
    const whose = first < last ? range : run.coreName(core);
    return [
      element("b", `${whose} · ${pipe.title}`),
      this.shares(layer, (pipe.slot * layer.lanes + lane) * layer.bins + bin),
    ];
  }

  click(_time, y) {
    this.timeline.pickCore(this.coreAt(y));
  }
}

export class AllCubes extends AllCores {
  name = "cubes";
  isCube = true;

  static suits({ mix }) {
    return mix.cubes > 0;
  }
}

export class CriticalPath extends PipeTrack {
  name = "path";
  part = "path";

  get weight() {
    return 14 * (this.run.slots.length + 1);
  }

  get colours() {
    const { data, look } = this.timeline;
    return Array.from({ length: data.slots + 1 }, (_, slot) => this.timeline.pipe(slot)?.colour ?? look.muted);
  }

  get pipes() {
    const { data, look, words } = this.timeline;
    return [{ slot: data.slots, title: words.launch, colour: look.muted }, ...this.run.pipes];
  }

  lanes(height = this.height) {
    return evenLanes(height, this.pipes.length, 2);
  }

  draw(pen, axis, layer) {
    for (const { slot } of this.pipes) {
      drawBand(pen, axis, layer, this.colours, slot, this.laneOf(slot), 0.08);
    }
  }

  /** The core, the line and the cause at a moment. */
  #at(time) {
    const { layer, bin } = this.layers.at(time) ?? {};
    if (!layer || layer.cause[bin] < 0) return null;
    const [core, place] = [layer.core[bin], layer.place[bin]];
    const title =
      place < 0 ? this.words.launch : `${this.run.coreName(core)} · ${this.run.placeName(place)}`;
    return { core, place, title, cause: this.words.causes[layer.cause[bin]] };
  }

  read(time) {
    return [this.#at(time)?.title];
  }

  hover(time) {
    const found = this.#at(time);
    return found
      ? [element("b", found.title), found.place >= 0 && this.run.code(found.place), found.cause]
      : [];
  }

  click(time, y, axis) {
    const { core = -1 } = this.#at(time) ?? {};
    const [start, end] = [-SLACK, SLACK].map((pixels) => Math.max(time + pixels * axis.perPixel, 0));
    if (core >= 0) this.timeline.pickInstruction(this.run, { core, pipe: this.pipeAt(y).slot, start, end });
  }
}
