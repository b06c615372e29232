// Loads the timeline's scripts, which routes.py serves, and hands them each redraw. See component.py.

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".timeline");
  root.style.height = data.height ? `${data.height}px` : "";
  parentElement.host.dataset.timeline = "busy";
  root.loading ??= import(new URL(`live/${data.scripts}/timeline.js`, location.href).href).then(
    ({ Timeline }) => new Timeline(root),
  );
  root.loading.then(
    (timeline) => timeline.take(data, setTriggerValue),
    () => {
      root.textContent = data.words.noScripts;
      parentElement.host.dataset.timeline = "failed";
    },
  );
}
