// What is in view and what is picked. It goes to the address bar and to the server without a rerun.

import { clamp } from "./canvas.js";
import { decimals } from "./text.js";

const SETTLES_MS = 120;
/** Changes this close together are one gesture, which Back undoes whole. */
const ONE_GESTURE_MS = 600;

const number = { read: Number, write: String };
const stretch = {
  read: (text) => text.split("_").map(Number),
  write: (ends) => ends.map((time) => time.toFixed(decimals(ends) + 1)).join("_"),
};
const SETTINGS = {
  window: stretch,
  range: stretch,
  core: number,
  at_tile: number,
  at_row: number,
  at: { read: Number, write: (time, view) => time.toFixed(decimals(view.span) + 1) },
  line: { read: String, write: String },
  critical: { read: (text) => text === "True" || null, write: () => "True" },
  tracks: { read: (text) => text.split("_"), write: (names) => names.join("_") || null },
};

// These outlive a page, as the visitor does.
let token, sent, delivered, sending;

export class View {
  #unsent = new Set();
  #timer;
  #writtenAt = -Infinity;

  constructor(changed) {
    this.changed = changed;
  }

  get span() {
    return this.window ?? [0, this.total];
  }

  /** Takes the server's settings, unless it drew the page before it heard of the last gesture. */
  take(data, isNewRun) {
    if (token !== data.token) [token, sent, delivered, sending] = [data.token, data.heard, data.heard, 0];
    this.total = Math.max(...data.runs.map((run) => run.time), data.limits.narrowest);
    this.narrowest = data.limits.narrowest;
    if (isNewRun || (data.heard >= delivered && !sending && !this.#unsent.size)) {
      this.#unsent.clear();
      for (const [name, { read }] of Object.entries(SETTINGS)) {
        this[name] = data.settings[name] === null ? null : read(data.settings[name]);
      }
    }
    this.window &&= this.#fitted(this.window);
  }

  set(changes) {
    Object.assign(this, changes);
    for (const name of Object.keys(changes)) this.#unsent.add(name);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.tell(), SETTLES_MS);
    this.changed();
  }

  show(window) {
    this.set({ window: window && this.#fitted(window) });
  }

  /** Stretches the view by `factor`, and leaves the time `about` where it is. */
  zoom(factor, about) {
    const [start, end] = this.span;
    factor = Math.max(factor, this.narrowest / (end - start));
    about = clamp(about, start, end);
    this.show([about - (about - start) * factor, about + (end - about) * factor]);
  }

  pan(time) {
    if (this.window) this.show(this.window.map((edge) => edge + time));
  }

  /** Shows a stretch with a margin, as a share of its length, on either side. */
  frame([start, end], margin) {
    const room = margin * Math.max(end - start, this.narrowest);
    this.show([start - room, end + room]);
  }

  #fitted([start, end]) {
    const length = Math.max(end - start, this.narrowest);
    if (length > 0.999 * this.total) return null;
    const first = clamp(start, 0, this.total - length);
    return [first, first + length];
  }

  async tell() {
    clearTimeout(this.#timer);
    if (!this.#unsent.size) return;
    const written = (name) => [name, this[name] === null ? null : SETTINGS[name].write(this[name], this)];
    const settings = Object.fromEntries([...this.#unsent].map(written));
    this.#unsent.clear();
    this.#writeAddress(settings);
    const number = ++sent;
    sending++;
    const body = JSON.stringify({ number, settings });
    const response = await fetch(`live/${token}/settings`, { method: "POST", body }).catch(() => null);
    if (response?.ok) delivered = Math.max(delivered, number);
    sending--;
    this.changed();
  }

  get isTelling() {
    return sending > 0 || this.#unsent.size > 0;
  }

  #writeAddress(settings) {
    const url = new URL(location.href);
    for (const [name, text] of Object.entries(settings)) {
      if (text === null) url.searchParams.delete(name);
      else url.searchParams.set(name, text);
    }
    if (url.href === location.href) return;
    const goesOn = performance.now() - this.#writtenAt < ONE_GESTURE_MS && history.state?.isTimeline;
    History.prototype[goesOn ? "replaceState" : "pushState"].call(history, { isTimeline: true }, "", url);
    this.#writtenAt = performance.now();
  }
}
