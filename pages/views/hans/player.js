// Restyles plotly charts frame by frame. See player.py.

const FRAME_MS = 70;

export default function ({ data: { frames, step: linked, words }, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".player");
  const [button, slider, time, caption] = root.children;
  const last = frames.length - 1;
  const run = frames.map((frame) => frame.time).join();
  if (root.state?.run !== run) root.state = { run, step: linked, linked, playing: false };
  const state = root.state;
  // A position that this player did not report comes from the browser's history.
  if (linked !== state.linked && !state.playing) state.step = linked;
  state.linked = linked;
  // By a plot's traces, which Streamlit replaces when it redraws: the frame that they show.
  const shown = (root.shown ??= new WeakMap());
  let timer;

  function restyle() {
    for (const [chart, restyleArguments] of Object.entries(frames[state.step].restyles)) {
      const plot = document.querySelector(`.st-key-chart-${chart} .js-plotly-plot`);
      if (!plot?.data || (shown.get(plot.data) ?? last) === state.step) continue;
      shown.set(plot.data, state.step);
      window.Plotly.restyle(plot, ...structuredClone(restyleArguments));
    }
  }

  function show(step, playing) {
    Object.assign(state, { step, playing: playing && step < last });
    button.textContent = state.playing ? words.pause : words.play;
    slider.ariaLabel = words.time;
    slider.max = last;
    slider.value = step;
    slider.style.setProperty("--done", `${(100 * step) / last}%`);
    slider.ariaValueText = time.textContent = frames[step].time;
    caption.textContent = frames[step].caption;
    const began = performance.now();
    restyle();
    clearTimeout(timer);
    // A slow machine skips frames, so that playing takes no longer.
    const next = () => Math.min(last, step + Math.max(1, Math.floor((performance.now() - began) / FRAME_MS)));
    if (state.playing) timer = setTimeout(() => show(next(), true), FRAME_MS);
    else if (playing) report();
  }

  function report() {
    if (!state.playing && state.step !== state.linked) setTriggerValue("step", state.step);
  }

  root.stop?.();
  button.onclick = () => {
    show(state.step === last ? 0 : state.step, !state.playing);
    report();
  };
  slider.onchange = report;
  slider.oninput = () => show(slider.valueAsNumber, false);
  const observer = new MutationObserver(restyle);
  observer.observe(document.body, { childList: true, subtree: true });
  show(state.step, state.playing);
  root.stop = () => {
    clearTimeout(timer);
    observer.disconnect();
  };
  return root.stop;
}
