// The source, with the time on each line and a mark on the line that each pipe is on.

import { scopeOf, shareOf, timeOn } from "./details.js";
import { Changes, count, element, fill, keyed, time } from "./text.js";

const [LINE_PIXELS, LETTER_PIXELS] = [18, 6.5];
const MOST_NAMED = 3;

export class Source {
  #changes = new Changes();
  #marked = [];

  constructor(timeline, box) {
    this.timeline = timeline;
    [this.header, this.lines, this.footer] = box.children;
    this.lines.onscroll = () => this.lines.style.setProperty("--scrolled", `${this.lines.scrollLeft}px`);
  }

  get run() {
    return this.timeline.runs[0];
  }

  /** The lines to show: the picked instruction's, or the picked one, or else those that the verdict names. */
  get #focus() {
    const {
      run,
      timeline: { picked },
    } = this;
    if (picked) return [run.places[picked.place]];
    if (run.pickedLine) return [run.pickedLine];
    const isScattered = run.kinds.length > 1 && run.named.length > MOST_NAMED;
    if ((run.named.length && !isScattered) || !run.sums.answer) return run.named;
    // A run that is bound by its launch, or by lines all over a mixed kernel, opens on its busiest.
    const busy = run.places.map((_, place) => timeOn(this.timeline, run.sums.answer, place).busy);
    return [run.places[busy.indexOf(Math.max(...busy))]];
  }

  draw() {
    const { run, timeline } = this;
    if (!run.source.answer) return;
    const focus = this.#focus.filter(Boolean);
    if (this.source !== run.source.answer)
      [this.file, this.source, this.#changes] = [0, run.source.answer, new Changes()];
    if (focus.length && this.#changes.in("focus", String(focus)))
      this.goTo(focus.filter(([file]) => file === focus[0][0]));
    else this.#write();
    const picks = [
      this.file,
      timeline.view.line,
      timeline.picked,
      timeline.words,
      scopeOf(run),
      run.sums.answer,
    ];
    if (this.#changes.in("picks", ...picks)) this.#annotate();
  }

  /** Scrolls to some lines of one file, unless they are in view. */
  goTo(places) {
    this.file = places[0][0];
    const isOtherFile = this.#write();
    const [top, bottom] = [Math.min, Math.max].map(
      (pick) => (pick(...places.map(([, line]) => line)) - 0.5) * LINE_PIXELS,
    );
    const { scrollTop, clientHeight } = this.lines;
    if (isOtherFile || top < scrollTop + LINE_PIXELS || bottom > scrollTop + clientHeight - LINE_PIXELS) {
      this.lines.scrollTop = Math.min(top - LINE_PIXELS, (top + bottom - clientHeight) / 2);
      // Deep in loops, a narrow panel would show mostly indentation.
      const first = Math.floor(this.lines.scrollTop / LINE_PIXELS);
      const inView = [...this.lines.children].slice(first, first + Math.ceil(clientHeight / LINE_PIXELS) + 1);
      const indents = inView
        .map((line) => line.lastChild.textContent.search(/\S/))
        .filter((indent) => indent >= 0);
      this.lines.scrollLeft = Math.min(...indents, 40) * LETTER_PIXELS;
    }
  }

  /** Marks the line that each pipe is on. */
  drawMoment() {
    const [{ run }, { cursor }] = [this, this.timeline];
    const pipes = run.pipesOf(run.core);
    const doings = pipes.map(({ slot }) => run.doing(slot, cursor));
    if (!this.#changes.in("marks", this.file, run.places, run.core, JSON.stringify(doings))) return;
    for (const mark of this.#marked.splice(0)) mark.remove();
    while (this.footer.children.length > pipes.length) this.footer.lastChild.remove();
    pipes.forEach(({ title, colour, about }, lane) => {
      const doing = doings[lane];
      const place = run.places[doing?.place];
      const mark = element("i", { title, style: `background:${colour};opacity:${doing?.waits ? 0.4 : 1}` });
      if (place && place[0] === this.file)
        this.lines.children[place[1] - 1]?.querySelector(".now").append(mark);
      this.#marked.push(mark);
      const button = this.footer.children[lane] ?? this.footer.appendChild(element("button.clipped"));
      button.replaceChildren(keyed(colour, `${title} `), element("b", place ? `${place[1]}` : "–"));
      Object.assign(button, {
        title: place ? `${run.lineName(place)} · ${about}` : about,
        onclick: () => place && (this.goTo([place]), this.timeline.redraw()),
      });
    });
  }

  #write() {
    if (!this.#changes.in("file", this.file)) return false;
    const gutter = (line) =>
      element(".gutter", element(".time"), element(".meter"), element(".number", `${line}`), element(".now"));
    const lines = this.run
      .linesOf(this.file)
      .map((html, index) => element("div.line", gutter(index + 1), element("code", { innerHTML: html })));
    this.lines.replaceChildren(...lines);
    return true;
  }

  #annotate() {
    const { run, timeline } = this;
    const { words, view, picked, data } = timeline;
    const choose = ({ target }) => ((this.file = target.selectedIndex), timeline.redraw());
    const options = run.files.map(({ short }, file) =>
      element("option", { selected: file === this.file }, short),
    );
    const name =
      options.length > 1
        ? element("select", { ariaLabel: words.source, onchange: choose }, options)
        : run.files[0]?.short;
    const scope = [
      view.range && fill(words.selected, { time: time(view.range[1] - view.range[0]) }),
      scopeOf(run),
    ];
    this.header.replaceChildren(element("b", name), element(".end", scope.filter(Boolean).join(" · ")));
    this.header.title = words.aboutSource;

    const sums = run.sums.answer;
    const costs =
      sums?.issues.length === run.places.length
        ? run.places.map((_, place) => timeOn(timeline, sums, place))
        : [];
    const longest = Math.max(...costs.map((each) => each.busy + each.wait));
    const lineAt = (place) => (place?.[0] === this.file ? this.lines.children[place[1] - 1] : null);
    for (const line of this.lines.querySelectorAll(".named, .picked, .current"))
      line.classList.remove("named", "picked", "current");
    for (const place of run.named) lineAt(place)?.classList.add("named");
    lineAt(run.places[picked?.place])?.classList.add("current");
    lineAt(run.pickedLine)?.classList.add("picked");
    for (const { place, busy, wait, parts } of costs) {
      const line = lineAt(run.places[place]);
      if (!line) continue;
      const pick = () => timeline.pickLine(run, run.places[place]);
      const names = [...data.pipes.map((pipe) => pipe.title), words.waiting];
      const facts = parts.flatMap(([, each], part) => (each > 0 ? [`${names[part]} ${time(each)}`] : []));
      const title = [...facts, fill(words.issued, { count: count(sums.issues[place]) })].join(" · ");
      Object.assign(line, { tabIndex: 0, onclick: pick, onkeydown: ({ key }) => key === "Enter" && pick() });
      line.classList.add("costed");
      line.firstChild.title = title;
      line.querySelector(".time").textContent = busy ? time(busy) : "";
      line.querySelector(".meter").replaceWith(shareOf(busy + wait ? parts : [], longest));
    }
  }
}
