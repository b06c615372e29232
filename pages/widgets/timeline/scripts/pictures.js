// The cursor's moment in pictures: what a core's memories hold, and the operator's own.

import { Pen, clamp, fade } from "./canvas.js";
import { aboutStrip, holdings, liveIn } from "./curve_tracks.js";
import { Changes, bytes, count, element, fill, hex, keyed } from "./text.js";
import { showTip } from "./tools.js";

const MEMORY_GAP = 8;

class Panel {
  /** [left, right, lines of a tooltip] */
  spots = [];
  #changes = new Changes();

  constructor(timeline, box) {
    Object.assign(this, { timeline, header: box.firstChild, canvas: box.querySelector("canvas") });
    this.canvas.role = "img";
    this.canvas.onpointerleave = () => showTip(timeline, []);
    this.canvas.onpointermove = (event) => {
      const spot = this.spots.find(([left, right]) => left <= event.offsetX && event.offsetX < right);
      showTip(timeline, spot?.[2]() ?? [], event);
    };
  }

  drawMoment() {
    const { timeline } = this;
    const found = timeline.runs[0].layers[this.part].at(timeline.cursor);
    if (!this.#changes.in("moment", timeline.look, this.canvas.size, timeline.cursor, found?.layer)) return;
    this.spots = [];
    const pen = new Pen(this.canvas, timeline.look);
    if (found) this.draw(pen, found, timeline);
  }

  head(title, about, ...end) {
    this.header.replaceChildren(element("b", { title: about }, title), element(".end", end));
    this.canvas.ariaLabel = title;
  }
}

/** Buffers in the order of their addresses, each filled as far as it is live. Small ones are enlarged. */
export class Holds extends Panel {
  part = "ub";

  draw(pen, found, { words, cursor, runs: [run] }) {
    const { layer, bin } = found;
    const { strips, memories } = layer;
    const isOfCube = memories.length > 1;
    const named = fill(isOfCube ? words.memoriesNow : words.namedUbNow, { core: run.coreName(layer.core) });
    this.head(run.mix.cubes ? named : fill(words.ubNow, layer), words.tracks.map[1], holdings(words, found));
    if (!strips.length) pen.text(isOfCube ? words.noMemory : words.noUb, 0, pen.height / 2);
    // Each memory takes the same width.
    const sizes = strips.map(({ low, high, memory }) => {
      const own = strips.filter((strip) => strip.memory === memory);
      return Math.max((high - low) / own.at(-1).high, Math.min(0.05, 0.7 / own.length));
    });
    const gaps = MEMORY_GAP * (new Set(strips.map(({ memory }) => memory)).size - 1);
    const scale = (pen.width - gaps) / sizes.reduce((sum, each) => sum + each, 0);
    const height = pen.height - 15;
    let left = 0;
    strips.forEach(({ name, colour, low, high, from, to, memory }, strip) => {
      const opens = strips[strip - 1]?.memory !== memory;
      left += opens && strip ? MEMORY_GAP : 0;
      const width = sizes[strip] * scale - 1;
      pen.box(
        from <= cursor && cursor <= to ? fade(colour, 0.2) : fade(pen.look.muted, 0.08),
        left,
        0,
        width,
        height,
      );
      pen.box(fade(colour, 0.9), left, 0, (width * liveIn(layer, strip, bin)) / (high - low), height);
      if (!isOfCube) pen.text(pen.shortened(name, width - 2), left, height + 8);
      else if (opens) pen.text(memories[memory].title, left, height + 8);
      this.spots.push([left, (left += width + 1), () => aboutStrip(words, found, strip)]);
    });
  }
}

export class Picture extends Panel {
  part = "picture";

  draw(pen, found, timeline) {
    const colourOf = (title) => timeline.data.pipes.find((pipe) => pipe.title === title).colour;
    if (found.layer.kind === "histogram") this.#histogram(pen, found, timeline, colourOf);
    else this.#tensors(pen, found.layer, timeline, colourOf);
  }

  #histogram(pen, { layer, share }, { words, look }, colourOf) {
    const { symbols, whole } = layer;
    const moment = Math.floor(share * (layer.counted.length / symbols.length - 1) + 1e-9);
    const [counted, landed] = [layer.counted, layer.landed].map((all) =>
      all.subarray(moment * symbols.length, (moment + 1) * symbols.length),
    );
    const layers = [
      [fade(look.muted, 0.25), words.toCome, whole],
      [colourOf("Vector"), words.counted, counted],
      [colourOf("MTE3"), words.landed, landed],
    ];
    this.head(words.histogram, words.aboutHistogram, ...layers.map(([colour, name]) => keyed(colour, name)));
    const progress = (sum) =>
      fill(words.symbol, {
        counted: count(sum(counted)),
        whole: count(sum(whole)),
        landed: count(sum(landed)),
      });
    const summary = progress((counts) => counts.reduce((sum, each) => sum + each, 0));
    this.canvas.ariaLabel = `${words.histogram}: ${summary}`;
    pen.text(summary, 0, 7);

    const [top, floor, step] = [17, pen.height - 27, Math.min(pen.width / symbols.length, 40)];
    const most = Math.max(...whole);
    let labelled = -Infinity;
    symbols.forEach(({ byte, start, range }, index) => {
      const left = index * step;
      for (const [colour, , counts] of layers) {
        const height = counts[index] && Math.max(((floor - top) * counts[index]) / most, 1);
        pen.box(colour, left, floor - height, step - Math.min(step / 6, 1.5), height);
      }
      if (left >= labelled && left + pen.measure(start) <= pen.width) {
        pen.box(fade(look.muted, 0.6), left, floor, 1, 4);
        pen.text(hex(byte, 2), left, floor + 10, look.ink);
        pen.text(start, left, floor + 21);
        labelled = left + 52;
      }
      this.spots.push([
        left,
        left + step,
        () => [element("b", `0x${hex(byte, 2)} · ${range}`), progress((counts) => counts[index])],
      ]);
    });
    pen.box(fade(look.muted, 0.4), 0, floor, pen.width, 1);
  }

  #tensors(pen, { tensors, others }, { words, look, cursor, runs: [run] }, colourOf) {
    const ways = [
      ["loads", colourOf("MTE2"), words.read],
      ["stores", colourOf(run.mix.vectors ? "MTE3" : "Fixpipe"), words.written],
    ];
    this.head(words.tensors, words.aboutTensors, ...ways.map(([, colour, name]) => keyed(colour, name)));
    const pitch = Math.min(pen.height / (tensors.length + Boolean(others)), 44);
    const [left, isRoomy] = pitch >= 30 ? [0, true] : [90, false];
    tensors.forEach((tensor, index) => {
      const [top, height] = isRoomy ? [index * pitch + 15, pitch - 19] : [index * pitch + 1, pitch - 4];
      const label = isRoomy ? `${tensor.name} · ${bytes(tensor.bytes)}` : tensor.name;
      pen.text(
        pen.shortened(label, isRoomy ? pen.width : left - 6),
        0,
        isRoomy ? top - 8 : top + height / 2,
        look.ink,
      );
      pen.box(fade(look.muted, 0.12), left, top, pen.width - left, height);
      for (const [way, colour] of ways) {
        const times = tensor[way];
        const pixels = Math.round((pen.width - left) * devicePixelRatio);
        // Each pixel has the mean of the pieces under it.
        for (let pixel = 0, cells = times.length / 2; pixel < pixels; pixel++) {
          const [from, to] = [(pixel * cells) / pixels, ((pixel + 1) * cells) / pixels];
          let done = 0;
          for (let cell = Math.floor(from); cell < Math.min(to, cells); cell++) {
            const [first, last] = [times[2 * cell], times[2 * cell + 1]];
            if (cursor > first)
              done +=
                clamp((cursor - first) / (last - first), 0, 1) *
                (Math.min(to, cell + 1) - Math.max(from, cell));
          }
          if (done)
            pen.box(
              fade(colour, done / (to - from)),
              left + pixel / devicePixelRatio,
              top,
              1 / devicePixelRatio,
              height,
            );
        }
      }
    });
    if (others) pen.text(fill(words.others, { count: others }), 0, (tensors.length + 0.5) * pitch);
  }
}
