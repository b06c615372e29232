// Makes the browser's Back undo one thing that the user did.
//
// Streamlit adds an entry to the history at each step of an action: on a change of page, one for the bare
// address and another once the settings are back in it. Here all steps after the first replace that entry.

if (!Object.hasOwn(history, "pushState")) {
  let acted = false;
  for (const event of ["click", "pointerup", "keydown", "change", "drop"]) {
    addEventListener(event, () => (acted = true), { capture: true });
  }
  addEventListener("popstate", () => (acted = false));

  history.pushState = (...entry) => {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, entry);
    acted = false;
  };
}
