// Holds a click on a download button until the page has taken in what was just typed.
//
// A box is sent when it loses the focus, so the click that takes the focus away would get the file as it was
// before. An editor sets `data-typing` on the document for as long as it has text to send.

window.npuscopeHoldsDownloads ??= (() => {
  const BUTTONS = "[data-testid=stDownloadButton] button";
  const BOXES = ":is([data-testid=stTextInput], [data-testid=stNumberInput], [data-testid=stTextArea]) *";
  // Text that was typed and then put back as it was brings no redraw.
  const NO_REDRAW_MS = 2000;
  const CHECK_MS = 30;
  const root = document.documentElement;
  let isTyped = false;
  let sentAt = -Infinity;
  let held = null;

  function sent() {
    if (isTyped) sentAt = performance.now();
    isTyped = false;
  }

  function isBehind(button) {
    const awaitsRedraw = performance.now() - sentAt < NO_REDRAW_MS;
    return awaitsRedraw || "typing" in root.dataset || Boolean(button?.closest("[data-stale=true]"));
  }

  function hold(event) {
    const button = event.target.closest?.(BUTTONS);
    if (!button) return;
    if (isTyped) document.activeElement.blur();
    if (!isBehind(button)) return;
    event.stopPropagation();
    const before = [...document.querySelectorAll(BUTTONS)];
    clearInterval(held);
    held = setInterval(() => {
      // A redraw may make the button anew, or take it away because what was typed is refused.
      const now = [...document.querySelectorAll(BUTTONS)];
      const remade = now.length === before.length ? now[before.indexOf(button)] : null;
      const successor = button.isConnected ? button : remade;
      if (isBehind(successor)) return;
      clearInterval(held);
      successor?.click();
    }, CHECK_MS);
  }

  addEventListener("input", ({ target }) => (isTyped ||= target.matches(BOXES)), true);
  addEventListener("keydown", ({ key }) => key === "Enter" && sent(), true);
  addEventListener("focusout", sent, true);
  addEventListener("click", hold, true);
  new MutationObserver((changes) => {
    for (const { target, attributeName } of changes) {
      if (attributeName === "data-typing") sentAt = performance.now();
      else if (target.dataset.testScriptState === "running") sentAt = -Infinity;
    }
  }).observe(root, { subtree: true, attributeFilter: ["data-typing", "data-test-script-state"] });
  return true;
})();
