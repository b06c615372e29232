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

  const inOrder = ({ pathname, search }) => pathname + [...new URLSearchParams(search)].sort().join("&");

  history.pushState = (state, title, url) => {
    // The live timeline has made its own entry for what the server repeats.
    const isNew = inOrder(new URL(url, location.href)) !== inOrder(location);
    History.prototype[acted && isNew ? "pushState" : "replaceState"].call(history, state, title, url);
    if (isNew) acted = false;
  };
}
