// Draws a core, and moves data through it as the trace says. See diagram.py.

const PLAY_MS = 18000;
const GM = { x: 1, y: 72, width: 128, height: 256 };
const UB = { x: 340, y: 82, width: 190, height: 236 };
const BOXES = {
  scalar: { x: 340, y: 12, width: 190, height: 48 },
  mte2: { x: 186, y: 126, width: 112, height: 76 },
  mte3: { x: 186, y: 242, width: 112, height: 76 },
  vector: { x: 590, y: 160, width: 116, height: 104 },
};
const PACKETS = 3;

const middle = (box) => [box.x + box.width / 2, box.y + box.height / 2];
const left = (box) => [box.x, middle(box)[1]];
const right = (box) => [box.x + box.width, middle(box)[1]];
const rowY = (row) => 146 + 62 * row + (row > 1 ? 10 : 0);
const progress = (job, now) => Math.min(1, Math.max(0, (now - job.start) / (job.end - job.start)));

function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function curve([x0, y0], [x1, y1]) {
  return `M${x0},${y0} C${(x0 + x1) / 2},${y0} ${(x0 + x1) / 2},${y1} ${x1},${y1}`;
}

// The memories, and by name each place in them that can hold a tile.
function drawMemories(svg, { tensors, buffers, tiles, words }) {
  const places = {};
  add(svg, "rect", { class: "core", x: 164, y: 1, width: 555, height: 327, rx: 14 });
  add(svg, "text", { class: "note start", x: 178, y: 18 }, words.core);
  for (const [box, name, note] of [[GM, "GM", words.gm], [UB, "UB", words.ub]]) {
    add(svg, "rect", { class: "memory", ...box, rx: 10 });
    add(svg, "text", { class: "title", x: middle(box)[0], y: box.y + 15 }, name);
    add(svg, "text", { class: "note", x: middle(box)[0], y: box.y + 31 }, note);
  }

  function place(name, box, port, label) {
    add(svg, "rect", { class: "slot", ...box, rx: 3 });
    const data = add(svg, "rect", { class: "data", ...box, rx: 3 });
    const [x, y] = middle(box);
    places[name] = { box, port, data, label: add(svg, "text", { class: "code", x, y }, label) };
    return places[name];
  }
  tensors.forEach(({ name, written }, row) => {
    const [y, pitch] = [rowY(row), 100 / tiles];
    add(svg, "text", { class: "code", x: 13, y }, name);
    for (let tile = 0; tile < tiles; tile++) {
      const box = { x: 23 + tile * pitch, y: y - 14, width: pitch - 3, height: 28 };
      place(`${name} ${tile}`, box, { ...GM, y, height: 0 }, tile).given = !written;
    }
  });
  buffers.forEach(({ name, size }, row) => {
    const box = { x: UB.x + 12, y: rowY(row) - 8, width: UB.width - 24, height: 30 };
    add(svg, "text", { class: "code start", x: box.x, y: box.y - 9 }, name);
    add(svg, "text", { class: "note end", x: box.x + box.width, y: box.y - 9 }, size);
    place(name, box, box, "").isBuffer = true;
  });
  return places;
}

// A wire from each place that a pipe reads, and to each that it writes. Returns the wires of a job.
function drawWires(svg, { jobs, pipes }, places) {
  const wires = new Map();

  function wire(pipe, name, isRead) {
    const [port, box] = [places[name].port, BOXES[pipe]];
    const ends = port.x < box.x ? [right(port), left(box)] : [left(port), right(box)];
    const key = `${pipe} ${ends}`;
    if (!wires.has(key)) {
      const style = `--pipe: ${pipes[pipe].colour}`;
      const path = add(svg, "path", { class: "wire", d: curve(...ends), style });
      const packets = Array.from({ length: PACKETS }, () => add(svg, "circle", { class: "packet", style }));
      wires.set(key, { path, packets, length: path.getTotalLength() });
    }
    return { wire: wires.get(key), isRead };
  }
  const ofJob = jobs.map(({ pipe, reads, writes }) => [
    ...reads.filter((name) => name !== writes).map((name) => wire(pipe, name, true)),
    wire(pipe, writes, false),
  ]);
  return { all: [...wires.values()], ofJob };
}

function drawPipes(svg, { pipes, words }) {
  const { scalar, mte2, mte3, vector } = BOXES;
  const [x, y] = left(scalar);
  const orders = add(svg, "path", {
    class: "order",
    style: `--pipe: ${pipes.scalar.colour}`,
    d: `M${x},${y} H${middle(mte2)[0]} V${mte2.y} M${middle(mte2)[0]},${mte2.y + mte2.height} V${mte3.y}
        M${right(scalar)} H${middle(vector)[0]} V${vector.y}`,
  });
  const boxes = {};
  for (const [key, box] of Object.entries(BOXES)) {
    const group = add(svg, "g", { style: `--pipe: ${pipes[key].colour}` });
    const [x, y] = middle(box);
    add(group, "rect", { ...box, rx: 9 });
    const isFlat = key === "scalar";
    const title = add(group, "text", { class: "title", x, y: y - (isFlat ? 9 : 20) }, pipes[key].name);
    if (isFlat) add(title, "tspan", { class: "note", dx: 6, "font-weight": 400 }, words[key]);
    else add(group, "text", { class: "note", x, y: y - 2 }, words[key]);
    boxes[key] = { group, state: add(group, "text", { class: "state", x, y: y + (isFlat ? 11 : 19) }) };
  }
  return { boxes, orders };
}

// The source is highlighted and escaped by Python.
function drawSource(section, { source }) {
  const row = ([number, code]) =>
    `<div class="line" data-line="${number}"><span class="number">${number}</span><code>${code.replace(/^ {4}/, "")}</code></div>`;
  section.innerHTML = source.map(row).join("");
  return [...section.children];
}

function drawLanes(box, { pipes, showsLanes }) {
  box.hidden = !showsLanes;
  box.innerHTML = ["scalar", "mte2", "vector", "mte3"]
    .map((key) => {
      const { name, colour, states, busy } = pipes[key];
      const stops = states.flatMap((state, at) => {
        const fill = state === "busy" ? colour : "var(--well)";
        return state === states[at + 1] ? [] : `${fill} 0 ${(100 * (at + 1)) / states.length}%`;
      });
      return `<span>${name}</span><i style="background: linear-gradient(to right, ${stops})"></i>
        <span class="total">${busy}</span>`;
    })
    .join("");
}

// A place shows the last tile written to it, which fades once nothing more will read it.
function showPlace(name, place, { jobs, pipes, words }, now) {
  const writer = jobs.findLast((job) => job.writes === name && job.start <= now);
  const isOwn = (job) => !writer || job.tile === writer.tile;
  const readers = jobs.filter((job) => job.reads.includes(name) && isOwn(job));
  const filled = writer ? (writer.reads.includes(name) ? 1 : progress(writer, now)) : Number(!!place.given);
  place.data.setAttribute("width", filled * place.box.width);
  place.data.classList.toggle("spent", readers.length > 0 && readers.every((job) => job.end <= now));
  if (writer) place.data.style.setProperty("--pipe", pipes[writer.pipe].colour);
  if (place.isBuffer) place.label.textContent = writer ? words.tile.replace("{tile}", writer.tile) : "";
}

function showWires({ all, ofJob }, { jobs }, now, seconds) {
  for (const { path, packets } of all) {
    path.classList.remove("on");
    for (const packet of packets) packet.setAttribute("r", 0);
  }
  jobs.forEach((job, index) => {
    if (now < job.start || now >= job.end) return;
    for (const { wire, isRead } of ofJob[index]) {
      wire.path.classList.add("on");
      wire.packets.forEach((packet, number) => {
        const along = (1.5 * seconds + number / PACKETS) % 1;
        const { x, y } = wire.path.getPointAtLength(wire.length * (isRead ? along : 1 - along));
        for (const [name, value] of Object.entries({ cx: x, cy: y, r: 4.5 })) packet.setAttribute(name, value);
      });
    }
  });
}

function drawScene(root, data) {
  const { jobs, pipes, words, duration } = data;
  const svg = root.querySelector("svg");
  svg.replaceChildren();
  svg.ariaLabel = words.core;
  const places = drawMemories(svg, data);
  const wires = drawWires(svg, data, places);
  const { boxes, orders } = drawPipes(svg, data);
  const lines = drawSource(root.querySelector("section"), data);
  drawLanes(root.querySelector(".lanes"), data);

  return function show(share) {
    const now = share * duration;
    const running = jobs.filter((job) => job.start <= now && now < job.end);
    for (const [name, place] of Object.entries(places)) showPlace(name, place, data, now);
    showWires(wires, data, now, (share * PLAY_MS) / 1000);
    for (const [key, { group, state }] of Object.entries(boxes)) {
      const job = running.find((each) => each.pipe === key);
      const { states } = pipes[key];
      const doing = job ? "busy" : states[Math.min(states.length - 1, Math.floor(share * states.length))];
      group.setAttribute("class", `pipe ${doing}`);
      state.textContent = job ? `${job.op} · ${words.tile.replace("{tile}", job.tile)}` : words[doing];
      if (key === "scalar") orders.classList.toggle("on", doing === "busy");
    }
    for (const line of lines) {
      const job = running.find((each) => each.line === Number(line.dataset.line));
      line.classList.toggle("on", Boolean(job));
      if (job) line.style.setProperty("--pipe", pipes[job.pipe].colour);
    }
  };
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".diagram");
  const [button, slider, clock] = root.querySelector(".player").children;
  const show = drawScene(root, data);
  // Another run starts from the top. A redraw of the same one keeps its place.
  if (root.state?.duration !== data.duration) {
    const playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    root.state = { duration: data.duration, share: 0, playing };
  }
  const state = root.state;

  function go(share, playing) {
    Object.assign(state, { share: Math.min(share, 1), playing: playing && share < 1 });
    show(state.share);
    slider.value = state.share * slider.max;
    root.style.setProperty("--done", `${100 * state.share}%`);
    slider.ariaValueText = clock.textContent = `${(state.share * data.duration).toFixed(2)} µs`;
    const label = data.words[state.playing ? "pause" : state.share < 1 ? "play" : "replay"];
    if (button.textContent !== label) button.textContent = label;
    cancelAnimationFrame(root.frame);
    const began = performance.now();
    const next = () => go(state.share + Math.min(performance.now() - began, 250) / PLAY_MS, true);
    if (state.playing) root.frame = requestAnimationFrame(next);
  }

  slider.ariaLabel = data.words.time;
  button.onclick = () => go(state.share % 1, !state.playing);
  slider.oninput = () => go(slider.valueAsNumber / slider.max, false);
  go(state.share, state.playing);
  return () => cancelAnimationFrame(root.frame);
}
