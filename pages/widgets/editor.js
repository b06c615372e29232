// Gives the editor's frame the page's theme, or its marks. See editor.py.

const COLOURS = [
  "text-color", "background-color", "secondary-background-color", "primary-color", "code-font",
  "violet-text-color", "blue-text-color", "green-text-color", "orange-text-color", "red-text-color",
];
const CHECK_MS = 60;

function theme(ace, page, host, style) {
  const values = getComputedStyle(host);
  const variables = COLOURS.map((name) => `--st-${name}:${values.getPropertyValue(`--st-${name}`)};`);
  const text = `:root{${variables.join("")}}${style}`;
  let sheet = page.getElementById("npuscope");
  if (!sheet) {
    sheet = page.head.appendChild(page.createElement("style"));
    sheet.id = "npuscope";
    // A frame has none of the page's fonts.
    for (const own of [...document.styleSheets].filter((each) => each.href)) {
      const link = page.createElement("link");
      page.head.prepend(Object.assign(link, { rel: "stylesheet", href: own.href }));
    }
    ace.renderer.setScrollMargin(8, 8);
    ace.setShowFoldWidgets(false);
    ace.textInput.getElement().setAttribute("aria-label", "Code editor");
    page.defaultView.frameElement.classList.add("themed");
  }
  // Otherwise Enter after a short name completes it to a longer one. Ctrl+Space still does.
  if (ace.getOption("enableLiveAutocompletion")) ace.setOption("enableLiveAutocompletion", false);
  if (sheet.textContent !== text) sheet.textContent = text;
}

function mark(ace, marks) {
  const session = ace.session;
  const wanted = marks.map(([line, severity, text]) => (
    { row: line - 1, column: 0, text, type: severity === "note" ? "info" : severity }
  ));
  // The frame clears the annotations whenever it is redrawn.
  if (JSON.stringify(session.getAnnotations()) !== JSON.stringify(wanted)) session.setAnnotations(wanted);
  const tints = Object.values(session.getMarkers(false)).filter((each) => each.clazz.startsWith("marked"));
  const drawn = tints.map((each) => [each.range.start.row, each.clazz]);
  const worst = wanted.filter((each, at) => wanted.findIndex(({ row }) => row === each.row) === at);
  const needed = worst.map((each) => [each.row, `marked ${each.type}`]);
  if (JSON.stringify(drawn) === JSON.stringify(needed)) return;
  for (const each of tints) session.removeMarker(each.id);
  for (const [row, name] of needed) session.highlightLines(row, row, name);
}

export default function ({ data, parentElement }) {
  function apply() {
    const page = document.querySelector(".st-key-editor iframe")?.contentDocument;
    const ace = page?.querySelector(".ace_editor")?.env?.editor;
    if (!ace) return;
    if (data.style) return theme(ace, page, parentElement.host, data.style);
    mark(ace, data.marks);
    if (data.goTo && window.npuscopeWentTo !== data.goTo[1]) {
      window.npuscopeWentTo = data.goTo[1];
      ace.resize(true);
      ace.gotoLine(data.goTo[0], 0, false);
      ace.scrollToLine(data.goTo[0] - 1, true, false);
      ace.focus();
    }
  }

  // The frame loads, and the theme changes, with no event that reaches here.
  clearInterval(parentElement.npuscopeTimer);
  const timer = (parentElement.npuscopeTimer = setInterval(apply, CHECK_MS));
  apply();
  return () => clearInterval(timer);
}
