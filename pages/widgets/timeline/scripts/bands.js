// Bins as pictures. The server gives one bin for each pixel, so at rest nothing is resampled along time.

import { channels } from "./canvas.js";
import { binsInView } from "./feeds.js";

export const DIMMED = 0.2;

/** The least work is still well above nothing, so that a short copy shows in a long run. */
const strength = (share, least) => (share ? least + ((1 - least) * share) / 255 : 0);

/** A canvas with a row for each lane of each band, made once for a layer. */
function pictureOf(layer, colours, look, least) {
  if (layer.picture) return layer.picture;
  const { busy, waiting, contended, crossed, picked, bins, lanes, isDimmed } = layer;
  const image = new ImageData(bins, colours.length * lanes);
  const [grey, red, pixels] = [channels(look.muted), channels(look.alert), image.data];
  colours.forEach((colour, band) => {
    const own = channels(colour);
    for (let cell = band * lanes * bins; cell < (band + 1) * lanes * bins; cell++) {
      let work = strength(busy?.[cell], least);
      if (isDimmed) work = Math.max(work * DIMMED, strength(picked?.[cell], least));
      const held = (1 - work) * 0.55 * ((contended?.[cell] ?? 0) / 255);
      const waits = (1 - work - held) * ((0.2 * (waiting?.[cell] ?? 0) + 0.35 * (crossed?.[cell] ?? 0)) / 255);
      const opacity = work + held + waits;
      if (!opacity) continue;
      for (let part = 0; part < 3; part++) {
        pixels[4 * cell + part] = (own[part] * work + red[part] * held + grey[part] * waits) / opacity;
      }
      pixels[4 * cell + 3] = 255 * opacity;
    }
  });
  layer.picture = Object.assign(document.createElement("canvas"), {
    width: image.width,
    height: image.height,
  });
  layer.picture.getContext("2d").putImageData(image, 0, 0);
  return layer.picture;
}

/** Draws one band of a layer. `colours` has one for each band, and `only` may give a first lane and a count. */
export function drawBand(pen, axis, layer, colours, band, [top, height], least = 0.22, only = null) {
  const [firstLane, lanes] = only ?? [0, layer.lanes];
  const { first, end, time, x } = binsInView(layer, axis);
  if (end <= first) return;
  const picture = pictureOf(layer, colours, pen.look, least);
  const draw = (from, to) =>
    pen.context.drawImage(
      picture,
      from,
      band * layer.lanes + firstLane,
      to - from,
      lanes,
      x(from),
      top,
      x(to) - x(from),
      height,
    );
  const binPixels = (time(1) - time(0)) / axis.perPixel;
  // Bins that are squeezed while finer ones are on their way would alias.
  pen.context.imageSmoothingEnabled = binPixels * devicePixelRatio < 0.95;
  // A wide bin at the edge is cut short, which must not shift the others.
  if (binPixels > 20) for (let bin = first; bin < end; bin++) draw(bin, bin + 1);
  else draw(first, end);
}
