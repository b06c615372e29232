// Draws each chart from the JSON inside its element, and again when the theme or the medium changes.
const PRINT_WIDTH = 1080;
const PRINT_TEXT = "#1d2430";
const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };

const charts = [...document.querySelectorAll(".chart")].map((element) => ({
  element,
  text: element.firstElementChild.textContent,
}));

function draw(printing) {
  const style = getComputedStyle(document.body);
  for (const { element, text } of charts) {
    const { data, layout } = JSON.parse(text);
    layout.font = { ...layout.font, family: style.fontFamily, color: printing ? PRINT_TEXT : style.color };
    layout.hoverlabel = { ...layout.hoverlabel, bgcolor: style.backgroundColor, font: { color: style.color } };
    for (const axis of Object.values(layout.template.layout)) axis.ticklabelstandoff = 4;
    layout.width = printing ? PRINT_WIDTH : element.clientWidth;
    Plotly.react(element, data, layout, CONFIG);
  }
}

const paper = matchMedia("print");
const redraw = () => draw(paper.matches);
redraw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
addEventListener("resize", redraw);
addEventListener("beforeprint", () => draw(true));
addEventListener("afterprint", () => draw(false));
