// One run on the timeline: what the page says of it, and what has been fetched.

import { Feed, Layers } from "./feeds.js";
import { element, fill } from "./text.js";

export class Run {
  constructor(timeline) {
    this.timeline = timeline;
    const arrived = (failure) => timeline.arrived(failure);
    this.layers = Object.fromEntries(
      ["cores", "core", "path", "ub", "picture"].map((part) => [part, new Layers(arrived)]),
    );
    this.source = new Feed(arrived);
    this.sums = new Feed(arrived);
  }

  /** What was fetched for the run before stays in view until the new run's has come. */
  take(outline, token) {
    const { text, address } = this;
    Object.assign(this, outline, { address: `live/${token}/${outline.id}` });
    if (text === outline.text && (this.source.answer || address === this.address)) return;
    for (const each of [this.source, this.sums, this.layers.core.near, this.layers.core.whole]) each.drop();
    this.source.want(`${this.address}/source`, {});
  }

  get isBusy() {
    return [...Object.values(this.layers), this.source, this.sums].some((each) => each.isBusy);
  }

  get pickedCore() {
    const { core } = this.timeline.view;
    return core !== null && core < this.cores ? core : null;
  }

  /** The picked one, or that of the picked instruction, or else the one that ends last. */
  get core() {
    const { picked, pickedRun } = this.timeline;
    return this.pickedCore ?? (pickedRun === this ? picked?.core : null) ?? this.lastCore;
  }

  /** The pipes of any of its cores, in the order that they are shown. */
  get pipes() {
    return this.slots.map((slot) => this.timeline.pipe(slot));
  }

  isCube(core) {
    return core % (this.mix.cubes + this.mix.vectors) < this.mix.cubes;
  }

  kind(isCube) {
    return this.kinds.find((kind) => kind.isCube === isCube);
  }

  pipesOf(core) {
    return this.kind(this.isCube(core)).slots.map((slot) => this.timeline.pipe(slot));
  }

  /** A core's place among those of its kind. */
  rankOf(core) {
    const { cubes, vectors } = this.mix;
    const block = Math.floor(core / (cubes + vectors));
    return this.isCube(core) ? block : core - (block + 1) * cubes;
  }

  coreOf(isCube, rank) {
    const { cubes, vectors } = this.mix;
    return isCube ? rank * (cubes + vectors) : rank + (Math.floor(rank / vectors) + 1) * cubes;
  }

  /** As `core_title` gives it. */
  coreName(core) {
    const [{ words }, { cubes, vectors }, rank] = [this.timeline, this.mix, this.rankOf(core)];
    if (!cubes) return fill(words.core, { core });
    if (this.isCube(core)) return fill(words.cubeCore, { core: rank });
    return fill(words.vectorCore, { core: vectors > 1 ? `${rank >> 1}.${rank % 2}` : rank });
  }

  get tile() {
    return this.pickedCore === null ? null : this.timeline.view.at_tile;
  }

  /** A place is a line that issues instructions or calls what does, by its number in `places`. */
  get pickedPlace() {
    const { line } = this.timeline.view;
    const place = line === null ? -1 : this.places.findIndex((each) => this.setting(each) === line);
    return place < 0 ? null : place;
  }

  /** The picked [file, line], which need not be a place. */
  get pickedLine() {
    const { line } = this.timeline.view;
    const file = this.files.findIndex(({ short }) => line?.startsWith(`${short}:`));
    return file < 0 ? null : [file, Number(line.split(":").pop())];
  }

  setting([file, line]) {
    return `${this.files[file].short}:${line}`;
  }

  /** Such as "Line 12", or with several files "tail.h:12". */
  placeName(place) {
    return this.lineName(this.places[place] ?? [0, "?"]);
  }

  lineName([file, line]) {
    const name = this.files[file]?.short.split("/").pop();
    return this.files.length > 1 ? `${name}:${line}` : fill(this.timeline.words.line, { line });
  }

  /** The server has escaped each line, and marked up its syntax. */
  linesOf(file) {
    return this.source.answer?.files[this.files[file]?.name] ?? [];
  }

  code(place) {
    const [file, line] = this.places[place] ?? [];
    const code = element("code.clipped", { innerHTML: this.linesOf(file)[line - 1] ?? "" });
    return element("code.clipped", code.textContent.trim());
  }

  /** The line that a pipe of the core in focus is on at a moment, if any, and whether it only waits. */
  doing(pipe, time) {
    const found = this.layers.core.at(time);
    if (!found) return null;
    const { layer, bin } = found;
    const { rows } = layer;
    const index = rowAt(rows, pipe, time, 0);
    if (index >= 0) {
      const kind = rows.kinds[rows.kind[index]];
      return { place: kind.place, name: kind.name, waits: time < rows.start[index] };
    }
    const cell = pipe * layer.bins + bin;
    return layer.place[cell] < 0 ? null : { place: layer.place[cell], waits: !layer.busy?.[cell] };
  }
}

/** Which of a layer's rows is on a pipe at a moment, give or take `slack`. Work counts before a wait. */
export function rowAt(rows, pipe, time, slack, syncs = null) {
  let [best, least] = [-1, Infinity];
  for (let index = 0; index < rows.row.length; index++) {
    const kind = rows.kinds[rows.kind[index]];
    if (kind.pipe !== pipe || time < rows.ready[index] - slack || time > rows.end[index] + slack) continue;
    const away = Math.max(rows.start[index] - time, time - rows.end[index], 0);
    const isWanted = away <= slack && kind.syncs === Boolean(syncs);
    if (!isWanted && (time < rows.ready[index] || time > rows.end[index])) continue;
    const cost = isWanted ? away : slack + 1 + away;
    if (cost < least) [best, least] = [index, cost];
  }
  return best;
}
