// One core's pipes: in bins, or where they are few as single instructions.

import { DIMMED, drawBand } from "./bands.js";
import { clamp, fade } from "./canvas.js";
import { PipeTrack, SLACK } from "./pipe_tracks.js";
import { rowAt } from "./run.js";
import { element, fill, keyed, time as formatTime } from "./text.js";

const PALER = 0.74;

export class OneCore extends PipeTrack {
  name = "core";
  part = "core";
  weight = 104;

  get pipes() {
    return this.run.pipesOf(this.run.core);
  }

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
    if (this.run.isCube(layer.core) !== this.run.isCube(this.run.core)) return;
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
    const ink = ["#E69F00", "#56B4E9"].includes(colour) ? "#1D2430" : "white";
    let worked = -Infinity;
    for (let index = 0; index < rows.row.length; index++) {
      const kind = rows.kinds[rows.kind[index]];
      if (kind.pipe !== slot) continue;
      const [ready, start, end] = [rows.ready, rows.start, rows.end].map((times) => axis.near(times[index]));
      const waiting = rows.contended[index]
        ? fade(pen.look.alert, 0.75)
        : fade(pen.look.muted, rows.crossed[index] ? 0.9 : 0.35);
      const waits = Math.max(ready, worked);
      if (start > waits) pen.box(waiting, waits, Math.round(top + height / 2) - 1.5, start - waits, 3);
      if (kind.syncs) {
        pen.shape(fade(pen.look.muted, 0.8), [
          [start - 2, top - 3],
          [start, top - 5],
          [start + 2, top - 3],
          [start, top - 1],
        ]);
        continue;
      }
      // Copies on one pipe overlap. Each is drawn from where the one before it ends.
      const left = Math.max(start, Math.min(worked, end));
      worked = Math.max(worked, end);
      const isLit =
        (this.view.line === null || kind.place === pickedPlace || kind.callers.includes(pickedPlace)) &&
        (tile === null || rows.tile[index] === tile);
      const opacity = !isLit ? DIMMED : tile === null && rows.tile[index] % 2 ? PALER : 1;
      // The pixel that a wide bar gives up parts it from the next.
      pen.box(
        fade(colour, opacity),
        left,
        top,
        Math.max(end - left - clamp((end - left - 4) / 4, 0, 1), 1),
        height,
      );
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
    const under = (slot) =>
      this.laneOf(slot).reduce((top, height) => top + height) + (slot !== this.pipes.at(-1).slot ? 1 : -1);
    this.markPath(pen, axis, (slot, core) => core === this.run.core && under(slot));
  }

  #rowUnder(time, y, axis) {
    const { slot } = this.pipeAt(y);
    const rows = this.layers.at(time)?.layer.rows;
    const index = rows ? rowAt(rows, slot, time, SLACK * axis.perPixel, y < this.placeOf(slot)[0]) : -1;
    return index < 0 ? null : { rows, index };
  }

  hover(time, y, axis) {
    const [{ run }, pipe] = [this, this.pipeAt(y)];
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
    const asked = found
      ? { row: found.rows.row[found.index] }
      : { core: this.run.core, pipe: this.pipeAt(y).slot, start, end };
    this.timeline.pickInstruction(this.run, asked);
  }
}
