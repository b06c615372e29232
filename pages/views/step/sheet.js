// Lays out what sheet.py sends. Only source lines, which Pygments has escaped, are taken as HTML.

const LINE_PX = 19;
const LABEL_PX = { least: 200, most: 320, role: 76, narrow: 132 };
const MATRIX_PX = { least: 400, gap: 22, beside: 122, outline: 80, thinnest: 8 };
const NARROW_PX = 600;
const HEX_DIGIT_PX = 6.9;
const DIGIT_PX = 6.1;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const titled = (made, title) => Object.assign(made, { title });
const grouped = (number) => number.toLocaleString("en-US");

function bar(stretches) {
  const parts = stretches.map(([kind, share]) => {
    const part = element("i", kind);
    part.style.flexGrow = share;
    return part;
  });
  return element("div", "bar", ...parts);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("main");
  const { words } = data;
  const act = (event) => setTriggerValue("act", event);
  const labels = data.tables.flatMap(({ strips = [] }) => strips.map(({ place, type }) => place.length + type.length));
  const wanted = LABEL_PX.role + Math.max(0, ...labels) * DIGIT_PX;
  let labelPx;

  function acting(made, event) {
    made.classList.add("acts");
    made.onclick = () => act(event);
    return made;
  }

  function source({ file, line, first, html, issuing }) {
    const lines = html.map((code, index) => {
      const number = first + index;
      const text = Object.assign(element("code", ""), { innerHTML: code });
      const made = element("div", number === line ? "line here" : "line", element("span", "number", number), text);
      return issuing.includes(number) ? titled(acting(made, { line: number }), words.toLine) : made;
    });
    return element("section", "source", element("h4", "", `${file}:${line}`), element("div", "lines", ...lines));
  }

  function neighbours({ count, row, neighbours: each }) {
    const lines = each.map((other) => {
      const pipe = element("span", "pipe", other.pipe);
      pipe.style.setProperty("--pipe", other.colour);
      const parts = [element("span", "number", other.number), pipe, element("span", "title", other.title)];
      const made = element("div", other.row === row ? "line here" : "line", ...parts);
      made.append(element("span", "faint", other.line));
      return acting(made, { row: other.row });
    });
    return element("section", "neighbours", element("h4", "", count), ...lines);
  }

  function facts({ amounts, timing, reason, blamed }) {
    const fact = (name, ...text) => element("span", "", element("span", "faint", `${name} `), ...text);
    const links = blamed.map(([row, name]) => acting(element("button", "link", name), { row }));
    const linked = reason.split("{}").flatMap((text, index) => [text, links[index] ?? ""]);
    const parts = [fact(words.predicted, timing), fact(words.waited, ...linked)];
    if (amounts.length) parts.unshift(element("span", "", amounts.join(" · ")));
    return element("p", "facts", ...parts);
  }

  function valueCell(cell) {
    if (!cell) return element("td", "absent");
    const [text, classes, hover, writer] = cell;
    const made = titled(element("td", classes, text.replace(/^-/, "−")), hover);
    return writer === null ? made : acting(made, { row: writer });
  }

  function band(table, start, columns) {
    const lanes = Array.from({ length: columns }, (_, column) => start + column);
    const numbers = lanes.map((lane) => element("td", "", lane < table.length ? grouped(lane) : ""));
    const rows = table.strips.map(({ role, place, type, cells }) => {
      const parts = [element("b", "", role), element("span", "place", place), element("span", "faint", type)];
      const values = lanes.map((lane) => valueCell(cells[lane]));
      return element("tr", "", titled(element("th", "", element("div", "", ...parts)), place), ...values);
    });
    return [element("tr", "numbers", element("th", "", table.noun), ...numbers), ...rows];
  }

  function values(table, width) {
    const texts = table.strips.flatMap((strip) => Object.values(strip.cells).map(([text]) => text));
    const digits = Math.max(grouped(table.length).length, ...texts.map((text) => text.length));
    const cell = digits * (table.hex ? HEX_DIGIT_PX : DIGIT_PX) + 9;
    const fitting = Math.floor((width - labelPx) / cell / 2) * 2;
    const columns = Math.min(Math.max(fitting, 2), data.widest);
    const starts = Array.from({ length: table.bands }, (_, index) => table.first + index * columns);
    if (table.landmark !== null) {
      const centred = Math.floor((table.landmark - columns / 2 + 1) / 2) * 2;
      starts.push(Math.max(starts.pop(), centred));
    }
    const shown = starts.filter((start) => start < table.length);
    const rows = shown.flatMap((start) => band(table, start, columns));
    const grid = element("table", table.hex ? "hex" : "", element("tbody", "", ...rows));
    grid.style.setProperty("--label", `${labelPx}px`);
    const whole = table.first === 0 && shown.length * columns >= table.length;
    return element("section", "values", grid, ...(whole ? [] : [pager(table, shown, columns)]));
  }

  function pager(table, starts, columns) {
    const overview = titled(bar(table.bar), table.overview);
    for (const start of starts) {
      const frame = overview.appendChild(element("u", ""));
      frame.style.left = `${(100 * start) / table.length}%`;
      frame.style.width = `${(100 * Math.min(columns, table.length - start)) / table.length}%`;
    }
    overview.onclick = ({ clientX }) => {
      const { left, width } = overview.getBoundingClientRect();
      const lane = Math.min(((clientX - left) / width) * table.length, table.length - 1);
      act({ lane: Math.floor(Math.max(lane, 0) / 8) * 8 });
    };
    const page = table.bands * columns;
    const turn = (label, name, lane, possible) =>
      Object.assign(acting(element("button", "turn", label), { lane }), { disabled: !possible, ariaLabel: name });
    const label = element(
      "span",
      "label",
      element("span", "faint", table.count),
      turn("‹", words.earlier, Math.max(table.first - page, 0), table.first > 0),
      turn("›", words.later, table.first + page, table.first + page < table.length),
    );
    label.style.width = `${labelPx}px`;
    return element("div", "pager", label, overview);
  }

  function matrices(sheet, width) {
    const abreast = width < 2 * MATRIX_PX.least || sheet.matrices.length < 2 ? 1 : 2;
    const room = (width - (abreast - 1) * MATRIX_PX.gap) / abreast - MATRIX_PX.beside;
    const texts = sheet.matrices.flatMap((each) => Object.values(each.cells).map(([text]) => text.length));
    const cell = Math.max(3, ...texts) * (sheet.hex ? HEX_DIGIT_PX : DIGIT_PX) + 9;
    const columns = Math.max(Math.floor(room / cell), 2);
    const drawn = element("div", "matrices", ...sheet.matrices.map((each) => matrix(sheet, each, columns)));
    drawn.style.gridTemplateColumns = `repeat(${abreast}, minmax(0, 1fr))`;
    return element("section", "", drawn, ...(sheet.sum ? [element("p", "sum", sheet.sum)] : []));
  }

  function matrix(sheet, { role, place, type, size, grid, rows, columns, cells, map }, most) {
    const shown = columns.slice(0, most);
    const lookAt = (row, column) => {
      const within = (index, count) => Math.min(Math.max(Math.floor(index), 0), count - 1);
      const at = { ...sheet.at, [grid.axes[0]]: within(row, grid.rows), [grid.axes[1]]: within(column, grid.columns) };
      return { lane: (at.k * sheet.sizes.i + at.i) * sheet.sizes.j + at.j };
    };
    const lines = rows.map((row, down) => {
      const values = shown.map((column, across) => {
        const made = valueCell(cells[row * grid.columns + column]);
        made.classList.toggle("fractal-left", across > 0 && column % grid.width === 0);
        made.classList.toggle("fractal-top", down > 0 && row % grid.height === 0);
        return made;
      });
      return element("tr", "", element("th", "", grouped(row)), ...values);
    });
    const padded = Array.from({ length: Math.min(most, sheet.columns) }, (_, index) => shown[index]);
    const numbers = padded.map((column) => element("td", "", column === undefined ? "" : grouped(column)));
    const body = element("tbody", "", element("tr", "numbers", element("th", ""), ...numbers), ...lines);

    const [top, left] = [rows[0], shown[0]];
    const moves = [
      [lookAt(top, left - shown.length), left > 0],
      [lookAt(top - sheet.rows, left), top > 0],
      [lookAt(top + rows.length, left), top + rows.length < grid.rows],
      [lookAt(top, left + shown.length), left + shown.length < grid.columns],
    ].map(([event, possible], index) => {
      const button = acting(element("button", `turn way-${index}`, element("span", "", "‹")), event);
      return Object.assign(button, { disabled: !possible, ariaLabel: words.moves[index] });
    });
    const names = [element("b", "", role), titled(element("span", "place", place), place)];
    const header = element("header", "", ...names, element("span", "faint", `${size} · ${type}`), ...moves);
    const whole = outline(grid, map, [top, left, rows.length, shown.length], lookAt);
    return element("div", "matrix", header, element("table", sheet.hex ? "hex" : "", body), whole);
  }

  function outline(grid, stretches, [top, left, high, wide], lookAt) {
    const frame = element("u", "");
    const percent = (part, whole) => `${(100 * part) / whole}%`;
    const [down, across] = [(rows) => percent(rows, grid.rows), (columns) => percent(columns, grid.columns)];
    Object.assign(frame.style, { top: down(top), left: across(left), height: down(high), width: across(wide) });
    const fractals = element("s", "");
    const made = titled(element("div", "outline", ...stretches.map(bar), fractals, frame), words.whole);
    const scale = MATRIX_PX.outline / Math.max(grid.rows, grid.columns);
    const [height, width] = [grid.rows, grid.columns].map((count) => Math.max(count * scale, MATRIX_PX.thinnest));
    Object.assign(made.style, { height: `${height}px`, width: `${width}px` });
    const isLegible = Math.min((grid.height * height) / grid.rows, (grid.width * width) / grid.columns) >= 4;
    fractals.style.backgroundSize = isLegible ? `${across(grid.width)} ${down(grid.height)}` : "0 0";
    made.onclick = ({ clientX, clientY }) => {
      const box = made.getBoundingClientRect();
      const [row, column] = [(clientY - box.top) / box.height, (clientX - box.left) / box.width];
      act(lookAt(row * grid.rows - high / 2 + 0.5, column * grid.columns - wide / 2 + 0.5));
    };
    return made;
  }

  function memory({ name, boxes }, _, memories) {
    const drawn = boxes.map((box) => {
      const made = titled(element("div", "box", bar(box.bar), element("span", "", box.name)), box.hover);
      // Small buffers must stay visible beside large ones.
      made.style.flexGrow = Math.sqrt(box.bytes);
      return acting(made, { watch: box.watch });
    });
    return element("div", "boxes", ...(memories.length > 1 ? [element("b", "", name)] : []), ...drawn);
  }

  function map(memories) {
    const keys = Object.entries(words.kinds).map(([kind, name]) =>
      element("span", "key", element("i", kind), name),
    );
    const hint = element("span", "faint", words.map);
    return element("section", "map", ...memories.map(memory), element("p", "legend", hint, ...keys));
  }

  function draw() {
    const { context, tables } = data;
    root.drawnAt = root.clientWidth;
    const isNarrow = root.classList.toggle("narrow", root.drawnAt < NARROW_PX);
    labelPx = isNarrow ? LABEL_PX.narrow : Math.min(Math.max(wanted, LABEL_PX.least), LABEL_PX.most);
    root.replaceChildren(
      ...(context ? [element("div", "panes", source(context.source), neighbours(context)), facts(context)] : []),
      ...tables.map((table) => (table.matrices ? matrices : values)(table, root.drawnAt)),
      ...(data.map ? [map(data.map)] : []),
    );
    const lines = root.querySelector(".lines");
    if (lines) lines.scrollTop = (context.source.line - context.source.first - 3) * LINE_PX;
  }

  draw();
  root.observer?.disconnect();
  root.observer = new ResizeObserver(() => root.clientWidth !== root.drawnAt && requestAnimationFrame(draw));
  root.observer.observe(root);
  return () => root.observer.disconnect();
}
