// Amounts over time: what a core's memories hold, DMA bandwidth, and the use of the Cube and of masks.

import { drawBand } from "./bands.js";
import { fade } from "./canvas.js";
import { binsInView } from "./feeds.js";
import { bytes, element, fill, hex, keyed, percent, rate } from "./text.js";
import { Track, evenLanes, laneAt } from "./track.js";

const TOP_MARGIN = 6;

class Curve extends Track {
  y(pen, value) {
    return pen.height - (value / this.top) * (pen.height - TOP_MARGIN);
  }

  /** Stacks series, each a colour and a function of a bin. */
  stack(pen, axis, layer, series, y = (value) => this.y(pen, value)) {
    const { first, end, x } = binsInView(layer, axis);
    const below = new Float32Array(layer.bins);
    for (const [colour, valueAt] of series) {
      const [upper, lower] = [[], []];
      for (let bin = first; bin < end; bin++) {
        const [from, to] = [below[bin], (below[bin] += valueAt(bin) || 0)].map(y);
        lower.push([x(bin), from], [x(bin + 1), from]);
        upper.push([x(bin), to], [x(bin + 1), to]);
      }
      pen.shape(colour, [...upper, ...lower.reverse()]);
    }
  }

  /** A limit across the track, with its amount in the gutter. */
  limit(pen, axis, value, amount, name = "") {
    const y = this.y(pen, value);
    if (name) pen.dashes(fade(pen.look.alert, 0.7), axis.left, axis.right, y);
    pen.text(
      amount,
      axis.left - 5,
      Math.min(y, pen.height - 6),
      name ? pen.look.alert : pen.look.muted,
      "right",
    );
    if (name && pen.height - y > 20) pen.text(name, axis.left - 5, y + 12, pen.look.muted, "right");
  }
}

export const liveIn = (layer, strip, bin) => layer.live[strip * layer.bins + bin];

const reservedIn = (layer, memory, bin) => layer.reserved[memory * layer.bins + bin];

export function holdings(words, { layer, bin }) {
  const live = layer.strips.reduce((sum, _, strip) => sum + liveIn(layer, strip, bin), 0);
  const reserved = layer.memories.reduce((sum, _, memory) => sum + reservedIn(layer, memory, bin), 0);
  return fill(words.live, { live: bytes(live), reserved: bytes(reserved) });
}

/** Where a core has several memories, a buffer's name says which it is in. */
export function stripName({ strips, memories }, index, unnamed = "") {
  const { name, memory } = strips[index];
  return [memories.length > 1 && memories[memory].title, name || unnamed].filter(Boolean).join(" · ");
}

export function aboutStrip(words, { layer, bin }, index) {
  const { colour, low, high } = layer.strips[index];
  const held = { live: bytes(liveIn(layer, index, bin)), size: bytes(high - low), address: `0x${hex(low)}` };
  return [element("b", keyed(colour, stripName(layer, index, words.noBuffer))), fill(words.held, held)];
}

/** The UB, or on a Cube core a lane for each memory, as high as its capacity. */
export class Occupancy extends Curve {
  name = "ub";
  part = "ub";

  get isOfCube() {
    return this.run.isCube(this.run.core);
  }

  get weight() {
    return this.run.mix.cubes ? 76 : 58;
  }

  get heading() {
    return this.words.tracks[this.isOfCube ? "cubeUb" : "ub"];
  }

  /** Under the capacity, a kernel that reserves little would be a flat line. */
  get top() {
    const reach = this.layers.finest?.strips.at(-1)?.high;
    return reach < this.run.ubBytes / 3 ? reach : this.run.ubBytes;
  }

  lanes(height = this.height, layer = this.layers.finest) {
    return evenLanes(height, layer?.memories.length ?? 1, 2);
  }

  question() {
    return { core: this.run.core };
  }

  aside() {
    const { run, words } = this;
    if (this.isOfCube) return run.coreName(run.core);
    const [core, template] = run.mix.cubes ? [run.coreName(run.core), words.namedUbOf] : [run.core, words.ubOf];
    return fill(template, { core, capacity: bytes(run.ubBytes) });
  }

  draw(pen, axis, layer) {
    this.lanes(pen.height, layer).forEach(([top, height], memory, { length }) => {
      const y = length > 1 ? (value) => top + height * (1 - value / layer.memories[memory].bytes) : undefined;
      const strips = layer.strips.flatMap((each, strip) =>
        each.memory === memory ? [[fade(each.colour, 0.85), (bin) => liveIn(layer, strip, bin)]] : [],
      );
      this.stack(pen, axis, layer, [[fade(pen.look.muted, 0.16), (bin) => reservedIn(layer, memory, bin)]], y);
      this.stack(pen, axis, layer, strips, y);
    });
  }

  label(pen, axis) {
    const { memories = [] } = this.layers.finest ?? {};
    if (!this.isOfCube && memories.length <= 1) {
      const name = this.top === this.run.ubBytes ? this.words.capacity : "";
      return this.limit(pen, axis, this.top, bytes(this.top), name);
    }
    this.lanes(pen.height).forEach(([top, height], memory) => {
      const title = pen.shortened(memories[memory]?.title ?? "", axis.left - 18);
      if (height >= 7) pen.text(title, 15, top + height / 2, pen.look.ink);
    });
  }

  read(time) {
    const found = this.layers.at(time);
    return found ? [holdings(this.words, found)] : [];
  }

  hover(time, y) {
    const { layer, bin } = this.layers.at(time) ?? {};
    if (!layer) return [];
    const memory = laneAt(this.lanes(undefined, layer), y);
    const own = layer.strips
      .map((strip, index) => ({ ...strip, held: liveIn(layer, index, bin) }))
      .filter((strip) => strip.memory === memory && strip.held >= 0.5);
    const fullest = own
      .sort((a, b) => b.held - a.held)
      .slice(0, 8)
      .map(({ colour, name, held }) => keyed(colour, `${name || this.words.noBuffer} · ${bytes(held)}`));
    if (layer.memories.length === 1) return fullest;
    const { title, bytes: capacity } = layer.memories[memory];
    const live = bytes(own.reduce((sum, { held }) => sum + held, 0));
    const state = fill(this.words.live, { live, reserved: bytes(reservedIn(layer, memory, bin)) });
    return [element("b", `${title} · ${bytes(capacity)}`), state, ...fullest];
  }
}

export class BufferMap extends Track {
  name = "map";
  part = "ub";
  weight = 120;

  get heading() {
    return this.words.tracks[this.run.isCube(this.run.core) ? "cubeMap" : "map"];
  }

  question() {
    return { core: this.run.core };
  }

  lanes(height = this.height, layer = this.layers.finest) {
    const count = layer?.strips.length || 1;
    return evenLanes(height, count, Number(height > 4 * count));
  }

  draw(pen, axis, layer) {
    const { strips, bins } = layer;
    const share = (live, cell) =>
      Math.ceil(
        (255 * live) / (strips[Math.floor(cell / bins)].high - strips[Math.floor(cell / bins)].low) - 1e-3,
      );
    layer.busy ??= Uint8ClampedArray.from(layer.live, share);
    layer.lanes = 1;
    const [lanes, colours] = [this.lanes(pen.height, layer), strips.map((each) => each.colour)];
    strips.forEach(({ colour, from, to }, strip) => {
      const [top, height] = lanes[strip];
      if (to > from)
        pen.box(fade(colour, 0.14), axis.near(from), top, axis.near(to) - axis.near(from), height);
      drawBand(pen, axis, layer, colours, strip, lanes[strip], 0.05);
    });
  }

  label(pen, axis) {
    const strips = this.layers.finest?.strips;
    if (strips && !strips.length) pen.text(this.run.isCube(this.run.core) ? this.words.noMemory : this.words.noUb, axis.left + 8, pen.height / 2);
    strips?.forEach((_, strip) => {
      const [[top, height], name] = [this.lanes()[strip], stripName(this.layers.finest, strip)];
      if (height >= 9)
        pen.text(pen.shortened(name, axis.left - 4), axis.left - 4, top + height / 2, pen.look.ink, "right");
    });
  }

  hover(time, y) {
    const found = this.layers.at(time);
    return found?.layer.strips.length
      ? aboutStrip(this.words, found, laneAt(this.lanes(undefined, found.layer), y))
      : [];
  }

  click(_time, y) {
    const place = this.run.places[this.layers.finest?.strips[laneAt(this.lanes(), y)]?.place];
    if (place) this.timeline.pickLine(this.run, place);
  }
}

export class Bandwidth extends Curve {
  name = "dma";
  part = "cores";
  weight = 50;

  get colours() {
    return ["MTE2", this.run.mix.vectors ? "MTE3" : "Fixpipe"].map(
      (title) => this.timeline.data.pipes.find((pipe) => pipe.title === title).colour,
    );
  }

  paint(...how) {
    const layer = this.layers.finest;
    this.top =
      layer?.loaded.reduce((most, each, bin) => Math.max(most, each + layer.stored[bin]), this.run.peak) ??
      this.run.peak;
    super.paint(...how);
  }

  draw(pen, axis, layer) {
    const series = [layer.loaded, layer.stored].map((rates, way) => [
      fade(this.colours[way], 0.8),
      (bin) => rates[bin],
    ]);
    this.stack(pen, axis, layer, series);
  }

  label(pen, axis) {
    this.limit(pen, axis, this.run.peak, rate(this.run.peak), this.words.peak);
    if (this.y(pen, this.run.peak) > TOP_MARGIN + 13) this.limit(pen, axis, this.top, rate(this.top));
  }

  read(time) {
    const { layer, bin } = this.layers.at(time) ?? {};
    const reading = (name, way) =>
      keyed(this.colours[way], fill(this.words[name], { rate: rate(layer[name][bin]) }));
    return layer ? ["loaded", "stored"].map(reading) : [];
  }
}

/** The share of the Cubes' peak that the kernel asks for, under the share that goes to padding. */
export class CubePeak extends Curve {
  name = "peak";
  part = "cores";
  weight = 36;
  top = 1;

  static suits({ mix }) {
    return mix.cubes > 0;
  }

  draw(pen, axis, { asked = [], fractals = [], ...layer }) {
    const { colour } = this.timeline.data.pipes.find((pipe) => pipe.title === "Cube");
    const padding = [fade(pen.look.alert, 0.45), (bin) => fractals[bin] - asked[bin]];
    this.stack(pen, axis, layer, [[fade(colour, 0.6), (bin) => asked[bin]], padding]);
  }

  label(pen, axis) {
    this.limit(pen, axis, 1, percent(1));
  }

  read(time) {
    const { layer, bin } = this.layers.at(time) ?? {};
    if (!layer?.asked) return [];
    const [asked, padding] = [layer.asked[bin], layer.fractals[bin] - layer.asked[bin]];
    const said = (words, share) => element("", fill(words, { share: percent(share) }));
    return [said(this.words.ofPeak, asked), padding > 1e-3 && said(this.words.padding, padding)];
  }
}

export class Mask extends Curve {
  name = "mask";
  part = "cores";
  weight = 32;
  top = 1;

  static suits({ mix }) {
    return mix.vectors > 0;
  }

  draw(pen, axis, { mask, ...layer }) {
    const { colour } = this.timeline.data.pipes.find((pipe) => pipe.title === "Vector");
    const active = [fade(colour, 0.45), (bin) => mask[bin]];
    this.stack(pen, axis, layer, [active, [fade(pen.look.alert, 0.45), (bin) => 1 - mask[bin]]]);
  }

  label(pen, axis) {
    this.limit(pen, axis, 1, percent(1));
  }

  read(time) {
    const { layer, bin } = this.layers.at(time) ?? {};
    return layer ? [Number.isNaN(layer.mask[bin]) ? this.words.noLanes : percent(layer.mask[bin])] : [];
  }
}
