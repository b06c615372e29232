// Drawing on a canvas, in CSS pixels.

export const GUTTER = 62;
export const RIGHT = 8;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
export const fade = (colour, opacity) => `rgba(${channels(colour)},${opacity})`;

/** Calls back whenever a canvas changes size. Reading its `size` then costs no layout, as `clientWidth` would. */
export function measurer(resized) {
  return new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries)
      target.size = [contentRect.width, contentRect.height].map(Math.round);
    resized();
  });
}

export const sizeOf = (canvas) => canvas.size ?? [canvas.clientWidth, canvas.clientHeight];

export class Pen {
  /** Clears the canvas. `look` has the theme's `font`, and its `ink` and `paper` among other colours. */
  constructor(canvas, look) {
    [this.width, this.height, this.look] = [...sizeOf(canvas), look];
    const [across, down] = [this.width, this.height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down)
      Object.assign(canvas, { width: across, height: down });
    this.context = canvas.getContext("2d");
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.context.clearRect(0, 0, this.width + 1, this.height + 1);
    this.context.font = `11px ${look.font}`;
    this.context.textBaseline = "middle";
  }

  box(colour, x, y, width, height) {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }

  outline(colour, x, y, width, height, thickness = 1.5) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: thickness });
    this.context.strokeRect(x, y, width, height);
  }

  dashes(colour, from, to, y) {
    for (let x = from; x < to; x += 7) this.box(colour, x, Math.round(y), Math.min(4, to - x), 1);
  }

  shape(colour, points) {
    this.context.fillStyle = colour;
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.context.fill();
  }

  text(words, x, y, colour = this.look.muted, align = "left") {
    Object.assign(this.context, { fillStyle: colour, textAlign: align });
    this.context.fillText(words, x, y + 0.5);
  }

  measure(words) {
    return this.context.measureText(words).width;
  }

  /** As much of `words` as fits, or nothing. */
  shortened(words, room) {
    if (this.measure(words) <= room) return words;
    for (let kept = Math.min(words.length, 60) - 1; kept >= 5; kept--) {
      const short = `${words.slice(0, kept - 3)}…${words.slice(-3)}`;
      if (this.measure(short) <= room) return short;
    }
    return "";
  }

  between(left, right, draw) {
    if (right <= left) return;
    this.context.save();
    this.context.beginPath();
    this.context.rect(left, 0, right - left, this.height);
    this.context.clip();
    draw();
    this.context.restore();
  }
}

/** From times to pixels and back, for tracks of one width. */
export class Axis {
  constructor([start, end], width) {
    Object.assign(this, { start, end, left: GUTTER, right: Math.max(width - RIGHT, GUTTER + 1) });
    this.width = this.right - this.left;
    this.perPixel = (end - start) / this.width;
  }

  x = (time) => this.left + (time - this.start) / this.perPixel;
  /** A canvas draws nothing that reaches millions of pixels past its edge. */
  near = (time) => clamp(this.x(time), this.left - 20, this.right + 20);
  time = (x) => this.start + (clamp(x, this.left, this.right) - this.left) * this.perPixel;

  ticks(pixelsApart) {
    const least = pixelsApart * this.perPixel;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const first = Math.ceil(this.start / step);
    const times = Array.from(
      { length: Math.floor(this.end / step) - first + 1 },
      (_, n) => (first + n) * step,
    );
    return { times, decimals: Math.max(0, -Math.floor(Math.log10(step) + 1e-9)) };
  }
}
