// Fetches the parts of a run as they are needed. live/parts.py says how an answer is packed.

const ARRAYS = {
  uint8: Uint8Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const array = (_, value) =>
    value?.array ? new ARRAYS[value.array](buffer, 8 + length + value.offset, value.length) : value;
  return JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length)), array);
}

/** The answer to one question at a time. Of those asked while it waits, only the last is sent. */
export class Feed {
  answer = null;
  isBusy = false;
  #wanted = null;
  #sent = null;

  /** `arrived(error)` is called after each answer. */
  constructor(arrived) {
    this.arrived = arrived;
  }

  want(address, question) {
    const given = Object.entries(question).filter(([, value]) => value != null);
    this.#wanted = { url: `${address}?${new URLSearchParams(given)}`, question };
    this.#send();
  }

  drop() {
    this.answer = this.#wanted = this.#sent = null;
  }

  async #send() {
    const wanted = this.#wanted;
    if (this.isBusy || !wanted || wanted.url === this.#sent) return;
    [this.isBusy, this.#sent] = [true, wanted.url];
    let failure;
    try {
      const response = await fetch(wanted.url);
      if (!response.ok) throw new Error(await response.text());
      const answer = unpack(await response.arrayBuffer());
      if (this.#sent === wanted.url) this.answer = { ...wanted.question, ...answer };
    } catch (error) {
      // A run that has left the page is gone from the server too, which is no fault.
      if (this.#wanted?.url === wanted.url) failure = error;
    }
    this.isBusy = false;
    this.#send();
    this.arrived(failure);
  }
}

/** Bins of the window in view, and of the whole run to stand in wherever those do not reach yet. */
export class Layers {
  constructor(arrived) {
    this.near = new Feed(arrived);
    this.whole = new Feed(arrived);
  }

  get isBusy() {
    return this.near.isBusy || this.whole.isBusy;
  }

  get finest() {
    return this.near.answer ?? this.whole.answer;
  }

  want(address, question, window, total) {
    if (window) this.near.want(address, { ...question, start: window[0], end: window[1] });
    else this.near.drop();
    if (!this.near.isBusy) this.whole.want(address, { ...question, start: 0, end: total });
  }

  /** The finest layer that has a moment, and its bin there. */
  at(time) {
    const layer = [this.near.answer, this.whole.answer].find(
      (each) => each && each.start <= time && time <= each.end,
    );
    const share = layer && (time - layer.start) / (layer.end - layer.start);
    return layer && { layer, share, bin: Math.min(Math.floor(share * layer.bins), layer.bins - 1) };
  }

  /** Calls `draw(layer)` for each, clipped to where it is the finest. */
  each(pen, axis, draw) {
    const [near, whole] = [this.near.answer, this.whole.answer];
    const pixel = (time) => Math.round(Math.min(Math.max(axis.x(time), axis.left), axis.right));
    const [from, to] = near ? [pixel(near.start), pixel(near.end)] : [axis.right, axis.right];
    if (near) pen.between(from, to, () => draw(near));
    if (whole) pen.between(axis.left, from, () => draw(whole));
    if (whole) pen.between(to, axis.right, () => draw(whole));
  }
}

/** The bins of a layer that are in view, and the pixel at which each begins. */
export function binsInView(layer, axis) {
  const length = (layer.end - layer.start) / layer.bins;
  const first = Math.max(Math.floor((axis.start - layer.start) / length), 0);
  const end = Math.min(Math.ceil((axis.end - layer.start) / length), layer.bins);
  const time = (bin) => layer.start + bin * length;
  return { first, end, time, x: (bin) => axis.near(time(bin)) };
}
