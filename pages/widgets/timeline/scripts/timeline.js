// The live timeline. It holds what is picked, fetches what the view needs, and has each part draw itself.

import { Axis, clamp, measurer, sizeOf } from "./canvas.js";
import { Bandwidth, BufferMap, CubePeak, Mask, Occupancy } from "./curve_tracks.js";
import { instructionRows, momentRows, rangeRows } from "./details.js";
import { Feed } from "./feeds.js";
import { listen } from "./gestures.js";
import { OneCore } from "./one_core.js";
import { drawOverlay, drawRuler } from "./overlay.js";
import { Holds, Picture } from "./pictures.js";
import { AllCores, AllCubes, CriticalPath } from "./pipe_tracks.js";
import { Run } from "./run.js";
import { Source } from "./source.js";
import { Changes, decimals, fill, fixed, time } from "./text.js";
import { drawTools, showTip } from "./tools.js";
import { View } from "./view.js";

const TRACKS = {
  cubes: AllCubes,
  cores: AllCores,
  core: OneCore,
  path: CriticalPath,
  ub: Occupancy,
  map: BufferMap,
  dma: Bandwidth,
  peak: CubePeak,
  mask: Mask,
};
/** How long it takes to play what is in view. */
const PLAY_MS = 8000;

export class Timeline {
  runs = [];
  tracks = [];
  /** Where the pointer is over the tracks, and the range that it is dragging out. */
  pointer = null;
  dragged = null;
  dragPans = matchMedia("(pointer: coarse)").matches;
  #playing = null;
  #frame = 0;
  #isStale = false;
  #changes = new Changes();

  constructor(root) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    this.view = new View(() => this.redraw());
    this.instruction = new Feed((failure) => this.#gotInstruction(failure));
    this.source = new Source(this, this.find(".source"));
    this.panels = [
      this.source,
      new Holds(this, this.find(".holds")),
      new Picture(this, this.find(".picture")),
    ];
    listen(this);
    this.measurer = measurer(() => this.#measure());
    for (const canvas of root.querySelectorAll("canvas")) this.measurer.observe(canvas);
    root.ontransitionend = () => this.#measure();
    document.fonts.ready.then(() => this.#measure());
  }

  /** Takes the page's data at each of its redraws. */
  take(data, trigger) {
    const ids = ({ runs }) => runs.map((run) => run.id).join();
    const isNewRun = !this.data || ids(data) !== ids(this.data);
    Object.assign(this, { data, trigger, words: data.words });
    this.view.take(data, isNewRun);
    // What was fetched for other kinds of core has other lanes.
    const mixes = data.runs.map(({ mix }) => JSON.stringify(mix));
    if (this.#changes.in("layout", [...mixes, ...data.tracks.map((track) => track.name)].join())) {
      const kept = (index) => JSON.stringify(this.runs[index]?.mix) === mixes[index] && this.runs[index];
      this.runs = data.runs.map((_, index) => kept(index) || new Run(this));
      this.tracks = data.tracks.flatMap(({ name }) =>
        this.runs.filter((_, index) => TRACKS[name].suits(data.runs[index])).map((run) => new TRACKS[name](this, run)),
      );
      this.find(".tracks").replaceChildren(...this.tracks.map((track) => track.element));
      for (const { canvas } of this.tracks) this.measurer.observe(canvas);
    }
    this.runs.forEach((run, index) => run.take(data.runs[index], data.token));
    if (isNewRun || this.pickedRun === this.runs[0]) {
      this.pickedRun = this.runs[0];
      if (isNewRun || (this.view.at_row === null && !this.isPicking)) this.instruction.drop();
    }
    this.root.classList.toggle("alone", !data.panels);
    this.root.classList.toggle("with-cubes", data.runs.some(({ mix }) => mix.cubes));
    this.root.classList.toggle("mixed", data.runs.some(({ kinds }) => kinds.length > 1));
    this.root.classList.remove("failed");
    this.root.ariaLabel = data.words.name;
    this.find(".hint").textContent = this.find(".hint").title = data.words.hint;
    this.find(".ruler").title = data.words.axis;
    for (const track of this.tracks) track.arrange();
    if (!this.look) this.#measure();
    // The page may keep the browser busy for some frames yet, and meanwhile the server can work.
    this.#fetch();
    this.redraw();
  }

  get axis() {
    return new Axis(this.view.span, sizeOf(this.find(".overlay"))[0]);
  }

  /** The moment that everything shows. Until the reader moves it, it is the middle of the work in view. */
  get cursor() {
    const [left, end] = this.view.span;
    const warm = this.runs[0]?.cold[1] ?? 0;
    const start = left + (end - left) / 4 < warm && warm < end ? warm : left;
    return (
      this.#playing?.time ??
      (this.pointer && this.axis.time(this.pointer.x)) ??
      this.view.at ??
      (start + end) / 2
    );
  }

  get isPlaying() {
    return this.#playing !== null;
  }

  get picked() {
    return this.instruction.answer?.name ? this.instruction.answer : null;
  }

  /** Whether there is no core's lines to show under the tracks. */
  get isBrief() {
    return !this.data.tracks.some(({ name }) => name.startsWith("core"));
  }

  pipe(slot) {
    return this.data.pipes.find((pipe) => pipe.slot === slot);
  }

  lasting(start, end, tile) {
    const when = fill(this.words.lasts, { length: time(end - start), start: `${fixed(start, 3)} µs` });
    return tile < 0 ? when : `${when} · ${fill(this.words.tile, { tile })}`;
  }

  isFolded(name) {
    const { folded } = this.data.tracks.find((track) => track.name === name);
    if (name === "path" && folded) return !this.view.critical;
    return folded !== Boolean(this.view.tracks?.includes(name));
  }

  shows(name) {
    return this.data.tracks.some((track) => track.name === name) && !this.isFolded(name);
  }

  toggle(name) {
    const { view } = this;
    if (name === "path" && this.data.tracks.find((track) => track.name === name).folded) {
      return view.set({ critical: view.critical ? null : true });
    }
    const others = view.tracks?.filter((each) => each !== name) ?? [];
    view.set({ tracks: view.tracks?.includes(name) ? others : [...others, name] });
  }

  point(pointer) {
    const isOtherRun = this.runs.length > 1 && pointer?.track?.run !== this.pointer?.track?.run;
    this.pointer = pointer;
    this.redraw(isOtherRun);
  }

  stopAt(moment) {
    this.#playing = null;
    this.view.set({ at: moment });
  }

  togglePlay() {
    if (this.#playing) return this.stopAt(this.#playing.time);
    const [start, end] = this.view.span;
    const from = this.view.at ?? start;
    this.#playing = {
      time: from >= start && from < end - 0.01 * (end - start) ? from : start,
      now: performance.now(),
    };
    this.redraw();
  }

  pickCore(core) {
    this.view.set({ core, at_tile: null });
    if (this.picked && this.picked.core !== this.pickedRun.core) this.letGo();
    if (this.data.redraws) this.view.tell().then(() => this.trigger("pick", core ?? -1));
  }

  /** A line that is picked already is let go. */
  pickLine(run, place) {
    this.view.set({ line: run.setting(place) === this.view.line ? null : run.setting(place) });
    this.#announce(run, place);
  }

  /** Picks a line and scrolls to it, even while the source follows a picked instruction. */
  showLine(run, place) {
    this.view.set({ line: run.setting(place) });
    this.#announce(run, place);
    if (this.data.panels && run === this.runs[0]) this.source.goTo([place]);
    this.redraw();
  }

  pickRange(run, range) {
    this.letGo();
    this.pickedRun = run;
    this.view.set({ range });
  }

  pickInstruction(run, question) {
    if (run !== this.pickedRun) this.instruction.drop();
    this.pickedRun = run;
    this.view.set({ range: null });
    this.instruction.want(`${run.address}/instruction`, question);
    this.isPicking = this.instruction.isBusy;
  }

  letGo() {
    this.instruction.drop();
    this.isPicking = false;
    this.pickedRun = this.runs[0];
    this.view.set({ range: null, at_row: null });
  }

  async openStepper() {
    const { row, core } = this.picked;
    if (this.view.core !== null && this.view.core !== core) this.view.set({ core, at_tile: null });
    await this.view.tell();
    this.trigger("step", row);
  }

  arrived(failure) {
    if (failure) {
      this.root.classList.add("failed");
      this.find(".hint").textContent = (failure.name === "Error" && failure.message) || this.words.failed;
    }
    this.redraw();
  }

  /** At the next frame. Unless the `tracks` are stale, only what follows the cursor is drawn again. */
  redraw(tracks = true) {
    this.#isStale ||= tracks;
    if (tracks) this.#report("busy");
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.data || !this.root.isConnected) return;
      if (this.#playing) this.#advance();
      const isStale = this.#isStale;
      this.#isStale = false;
      if (isStale) this.#drawTracks();
      this.#drawMoment();
      // On few cores, a server that started now would hold up the painting.
      if (isStale) setTimeout(() => this.#catchUp());
    });
  }

  #catchUp() {
    this.#fetch();
    const isBusy = this.#isStale || this.instruction.isBusy || this.runs.some((run) => run.isBusy);
    this.#report(
      this.root.classList.contains("failed")
        ? "failed"
        : isBusy
          ? "busy"
          : this.view.isTelling
            ? "drawn"
            : "ready",
    );
  }

  #gotInstruction(failure) {
    const { picked, pickedRun: run } = this;
    if (this.isPicking && !this.instruction.isBusy) {
      this.isPicking = false;
      this.view.set({ at_row: picked && run === this.runs[0] ? picked.row : null });
      if (picked) this.#announce(run, run.places[picked.place]);
    }
    this.arrived(failure);
  }

  /** An editor on the page may follow. */
  #announce(run, [file, line]) {
    document.dispatchEvent(
      new CustomEvent("npuscope:line", { bubbles: true, detail: { file: run.files[file].name, line } }),
    );
  }

  #advance() {
    const [[start, end], now] = [this.view.span, performance.now()];
    const moment =
      Math.max(this.#playing.time, start) + ((now - this.#playing.now) / PLAY_MS) * (end - start);
    this.#playing = { time: moment, now };
    if (moment >= end) this.stopAt(end);
    else this.redraw(false);
  }

  /** What is dear to read in every frame: the theme, and where the tracks lie. */
  #measure() {
    if (!this.data) return;
    const style = getComputedStyle(this.root);
    this.look = {
      ...this.data.colours,
      font: style.fontFamily,
      ink: style.color,
      paper: style.getPropertyValue("--st-background-color"),
    };
    const origin = this.find(".overlay").getBoundingClientRect().top;
    this.frames = this.tracks
      .filter((track) => !track.isFolded)
      .map((track) => {
        const { top, height } = track.frame.getBoundingClientRect();
        return { track, top: top - origin, height };
      });
    this.redraw();
  }

  #drawTracks() {
    const { view, data } = this;
    drawTools(this, this.#changes);
    for (const track of this.tracks) track.arrange();
    this.find(".details").classList.toggle("brief", this.isBrief && !this.picked && !view.range);
    const { axis } = this;
    if (this.#changes.in("ruler", this.look, axis.start, axis.end, view.total))
      this.ticks = drawRuler(this.find(".ruler canvas"), this);
    for (const track of this.tracks) if (!track.isFolded) track.paint(axis, this.ticks);
    if (data.panels) this.source.draw();
    Object.assign(this.root.getRootNode().host.dataset, {
      window: view.span.join("_"),
      runs: this.runs.map((run) => run.id),
    });
  }

  #drawMoment() {
    const { cursor, pointer, view, picked, axis } = this;
    const { layers, source } = pointer?.track?.run ?? this.pickedRun;
    const answers = [layers.core, layers.path].map((each) => each.at(cursor)?.layer);
    if (this.#changes.in("time", cursor, axis.perPixel))
      this.find("output").textContent = `${fixed(cursor, decimals(view.span))} µs`;
    for (const track of this.tracks) if (!track.isFolded) track.drawMoment(cursor);
    if (this.data.panels) for (const panel of this.panels) panel.drawMoment();
    // Buttons must not be replaced between a press and its release.
    const subject = picked
      ? [picked]
      : view.range
        ? [view.range, this.pickedRun.sums.answer]
        : [cursor, ...answers];
    if (this.#changes.in("details", this.words, source.answer, ...subject)) {
      this.find(".details").replaceChildren(
        ...(picked ? instructionRows : view.range ? rangeRows : momentRows)(this),
      );
    }
    const marks = [cursor, this.dragged ?? view.range, picked, this.pickedRun.core];
    if (this.#changes.in("overlay", this.look, axis.start, axis.end, ...marks))
      drawOverlay(this.find(".overlay"), this);
    // While the view moves, a tooltip would only be in the way.
    const isStill = !layers[pointer?.track?.part]?.isBusy && !view.isTelling;
    if (this.#changes.in("tip", pointer, isStill && cursor, pointer && answers[0])) {
      showTip(
        this,
        (isStill && pointer?.track?.hover(axis.time(pointer.x), pointer.y, axis)) || [],
        pointer?.event,
      );
    }
  }

  #fetch() {
    const { view, data } = this;
    const bins = clamp(Math.round(this.axis.width * devicePixelRatio), 1, data.limits.bins);
    for (const run of this.runs) {
      const isDetailed = !this.isBrief && run === (this.pointer?.track ?? this.tracks[0]).run;
      const questions = isDetailed ? { core: { core: run.core, place: run.pickedPlace } } : {};
      for (const track of this.tracks.filter((each) => each.run === run && !each.isFolded)) {
        questions[track.part] = { ...questions[track.part], ...track.question() };
      }
      const hasPanels = data.panels && run === this.runs[0];
      if (hasPanels) Object.assign(questions, { ub: { core: run.core }, picture: {} });
      for (const [part, question] of Object.entries(questions).sort(
        ([a], [b]) => (b === "cores") - (a === "cores"),
      )) {
        run.layers[part].want(`${run.address}/${part}`, { bins, ...question }, view.window, view.total);
      }
      if (hasPanels || (view.range && run === this.pickedRun)) {
        run.sums.want(`${run.address}/sums`, {
          core: run.pickedCore,
          tile: run.tile,
          start: view.range?.[0],
          end: view.range?.[1],
        });
      }
    }
    if (view.at_row !== null && !this.isPicking && this.picked?.row !== view.at_row) {
      this.instruction.want(`${this.runs[0].address}/instruction`, { row: view.at_row });
    }
  }

  /** For whatever waits for the picture: a test, or a benchmark. */
  #report(state) {
    this.root.getRootNode().host.dataset.timeline = state;
  }
}
