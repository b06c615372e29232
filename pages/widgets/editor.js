// Gives the editor's frame the page's theme, or its marks and the line to show. See editor.py.

const COLOURS = [
  "text-color", "background-color", "secondary-background-color", "primary-color", "code-font",
  "violet-text-color", "blue-text-color", "green-text-color", "orange-text-color", "red-text-color",
];
const CHECK_MS = 60;

function theme(ace, page, host, { style, label }) {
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
    sendOnLeaving(ace, page.defaultView);
    page.defaultView.frameElement.classList.add("themed");
  }
  const input = ace.textInput.getElement();
  if (input.ariaLabel !== label) input.ariaLabel = label;
  // Otherwise Enter after a short name completes it to a longer one. Ctrl+Space still does.
  if (ace.getOption("enableLiveAutocompletion")) ace.setOption("enableLiveAutocompletion", false);
  if (sheet.textContent !== text) sheet.textContent = text;
}

// The frame sends its text only after a pause in typing. Like a text box, it must also when it is left, so
// that a click on another file or page comes after the text. Downloads wait while `typing` is set.
function sendOnLeaving(ace, frame) {
  const { dataset } = document.documentElement;
  const type = "streamlit:setComponentValue";

  function sent({ source, data }) {
    if (source === frame && data.type === type && data.value === ace.getValue()) delete dataset.typing;
  }

  addEventListener("message", sent);
  ace.on("change", () => (dataset.typing = ""));
  ace.on("blur", () => {
    const data = { isStreamlitMessage: true, type, dataType: "json", value: ace.getValue() };
    if ("typing" in dataset) dispatchEvent(new MessageEvent("message", { source: frame, data }));
  });
  frame.addEventListener("pagehide", () => {
    removeEventListener("message", sent);
    delete dataset.typing;
  });
}

function show(ace, line) {
  ace.resize(true);
  ace.gotoLine(line, 0, false);
  ace.scrollToLine(line - 1, true, false);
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

function opened() {
  const page = document.querySelector(".st-key-editor iframe")?.contentDocument;
  return [page?.querySelector(".ace_editor")?.env?.editor, page];
}

export default function ({ data, parentElement, setTriggerValue }) {
  // The keys stay with the timeline, so that W/A/S/D do not type into the kernel.
  function follow({ detail: { file, line } }) {
    if (file?.split(/[\\/]/).pop() !== data.file || !line) return;
    const [ace] = opened();
    if (!data.isOpen) setTriggerValue("line", line);
    else if (ace) show(ace, line);
  }

  function apply() {
    const [ace, page] = opened();
    if (!ace) return;
    if (data.style) return theme(ace, page, parentElement.host, data);
    mark(ace, data.marks);
    if (data.goTo && window.npuscopeWentTo !== data.goTo[1]) {
      window.npuscopeWentTo = data.goTo[1];
      show(ace, data.goTo[0]);
      if (data.goTo[2]) ace.focus();
    }
  }

  // The frame loads, and the theme changes, with no event that reaches here.
  parentElement.npuscopeStop?.();
  const timer = setInterval(apply, CHECK_MS);
  if (data.marks) document.addEventListener("npuscope:line", follow);
  apply();
  return (parentElement.npuscopeStop = () => {
    clearInterval(timer);
    document.removeEventListener("npuscope:line", follow);
  });
}
