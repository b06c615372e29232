// Numbers as analysis/wording.py writes them, and elements whose text can never be markup.

function scaled(value, base, units) {
  let unit = 0;
  while (Math.abs(value) >= base - 0.5 && unit < units.length - 1) [value, unit] = [value / base, unit + 1];
  const digits = Math.abs(value) >= 99.95 ? fixed(value, 0) : Number(value.toPrecision(3));
  return `${digits} ${units[unit]}`.trimEnd();
}

export const fixed = (value, decimals) =>
  value.toFixed(decimals).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ",");
export const time = (us) => (us ? scaled(Math.round(us * 1e5) / 100, 1000, ["ns", "µs", "ms", "s"]) : "0 µs");
export const bytes = (count) => scaled(Math.round(count), 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const rate = (gbs) => (gbs ? scaled(gbs * 1000, 1000, ["MB/s", "GB/s", "TB/s"]) : "0");
export const count = (value) =>
  value < 100_000 ? fixed(value, 0) : scaled(value, 1000, ["", "k", "M", "G", "T"]);
export const hex = (value, digits = 1) => value.toString(16).toUpperCase().padStart(digits, "0");

export function percent(share) {
  const value = 100 * share;
  if (value > 0 && value < 0.1) return "< 0.1 %";
  if (value >= 99.5 && value < 100 - 1e-4) return `${Math.min(value, 99.9).toFixed(1)} %`;
  return `${value < 10 ? Number(value.toPrecision(2)) : value.toFixed(0)} %`;
}

/** The decimals of a microsecond that tell two pixels of a window apart. */
export const decimals = ([start, end]) =>
  Math.max(0, 3 - Math.floor(Math.log10(Math.max(end - start, 1e-3))));

export const fill = (template, fields) => template.replace(/\{(\w+)\}/g, (_, name) => fields[name]);

/** `element("b.soft", {title}, ...children)`. The properties may be left out, and so may any child. */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag || "span");
  made.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(made, children.shift());
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** Tells whether any of some values differs from the last time, so that what has not changed is not drawn again. */
export class Changes {
  #last = new Map();

  in(name, ...values) {
    const last = this.#last.get(name);
    this.#last.set(name, values);
    return last?.length !== values.length || values.some((value, at) => value !== last[at]);
  }
}

export const dot = (colour, shape = "") => element(`i.dot${shape}`, { style: `background:${colour}` });
export const keyed = (colour, label, shape) => element("", dot(colour, shape), label);

/** A bar of [colour, share] parts. */
export function meter(parts) {
  const bars = parts.filter(([, share]) => share > 0);
  const style = ([colour, share]) => `width:max(1px,${100 * share}%);background:${colour}`;
  return element(
    ".meter",
    bars.map((part) => element("i", { style: style(part) })),
  );
}
