// What all tracks have: a header that folds them, and a canvas on the time axis.

import { Pen, fade, sizeOf } from "./canvas.js";
import { Changes, element, fill } from "./text.js";

export class Track {
  #changes = new Changes();

  /** A kind of track also has its `name`, its `weight` in the stack's height, and the `part` that it draws. */
  constructor(timeline, run) {
    Object.assign(this, { timeline, run, view: timeline.view });
    this.button = element("button", { onclick: () => timeline.toggle(this.name) });
    this.note = element(".soft");
    this.reading = element(".end");
    this.canvas = element("canvas", { role: "img" });
    this.frame = element("div.frame", { track: this }, this.canvas);
    this.element = element("div.track", element("header", this.button, this.note, this.reading), this.frame);
  }

  /** Whether a run has anything for it to show. */
  static suits(_run) {
    return true;
  }

  get words() {
    return this.timeline.words;
  }

  get layers() {
    return this.run.layers[this.part];
  }

  get isFolded() {
    return this.timeline.isFolded(this.name);
  }

  /** Its title and tooltip. */
  get heading() {
    return this.words.tracks[this.name];
  }

  get height() {
    return sizeOf(this.canvas)[1];
  }

  arrange() {
    if (!this.#changes.in("header", this.words, this.run.id, this.run.core, this.isFolded)) return;
    const [title, about] = this.heading;
    const own = fill(title, { name: this.run.coreName(this.run.core), count: this.kind?.count });
    this.button.textContent = this.canvas.ariaLabel = this.run.title ? `${this.run.title} · ${own}` : own;
    Object.assign(this.button, { title: about, ariaExpanded: !this.isFolded });
    this.note.textContent = this.isFolded ? "" : this.aside();
    this.element.dataset.track = this.name;
    this.element.classList.toggle("folded", this.isFolded);
    this.element.style.setProperty("--weight", this.weight);
  }

  paint(axis, ticks) {
    const { run, view, timeline, layers } = this;
    const path = timeline.shows("path") && run.layers.path;
    const answers = [layers, path].flatMap((each) => [each.near?.answer, each.whole?.answer]);
    const picks = [run.core, run.tile, view.line, axis.start, axis.end];
    if (!this.#changes.in("canvas", timeline.look, this.canvas.size, ...answers, ...picks)) return;
    const pen = new Pen(this.canvas, timeline.look);
    const end = Math.min(Math.max(axis.x(this.run.time), axis.left), axis.right);
    for (const [top, height] of this.lanes(pen.height)) {
      pen.box(fade(pen.look.muted, 0.06), axis.left, top, end - axis.left, height);
    }
    for (const time of ticks) pen.box(fade(pen.look.muted, 0.14), Math.round(axis.x(time)), 0, 1, pen.height);
    this.layers.each(pen, axis, (layer) => this.draw(pen, axis, layer));
    this.label(pen, axis);
  }

  drawMoment(time) {
    if (!this.#changes.in("reading", this.words, time, this.layers.near.answer, this.layers.whole.answer))
      return;
    this.reading.replaceChildren(...this.read(time).filter(Boolean));
  }

  /** The top and the height of each of its lanes. */
  lanes(height) {
    return [[0, height]];
  }

  /** What it adds to the question for its part. */
  question() {
    return {};
  }

  /** A few words after the title. */
  aside() {
    return "";
  }

  /** What the header shows for the cursor's moment. */
  read(_time) {
    return [];
  }

  /** The lines of a tooltip. */
  hover(_time, _y, _axis) {
    return [];
  }

  click(_time, _y, _axis) {}
}

/** `count` lanes that share a height, on whole pixels. */
export function evenLanes(height, count, gap) {
  const edge = (lane) => Math.round((lane * (height + gap)) / count);
  return Array.from({ length: count }, (_, lane) => [
    edge(lane),
    Math.max(edge(lane + 1) - edge(lane) - gap, 1),
  ]);
}

export const laneAt = (lanes, y) =>
  Math.max(
    lanes.findLastIndex(([top]) => top <= y),
    0,
  );
