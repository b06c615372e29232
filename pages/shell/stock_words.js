// Sets the document's language, and translates Streamlit's own words. See stock_words.py.

window.npuscopeSpeak ??= (() => {
  const PLACES = [
    "InputInstructions", "stFileUploaderDropzone", "stMainMenuPopover", "stTooltipContent", "stStatusWidget",
    "stConnectionStatus", "stDataFrameColumnMenu", "stDataFrameColumnVisibilityMenu",
  ].map((name) => `[data-testid=${name}]`).concat("[role=listbox]", "[role=dialog] h2").join();
  const FIELD = /\{\w+\}/;
  const replaced = new WeakMap();
  let rules = [];
  let isDue = false;

  function translate(node) {
    const earlier = replaced.get(node);
    const english = earlier?.own === node.data ? earlier.english : node.data;
    const rule = rules.find(([pattern]) => pattern.test(english));
    const own = rule ? english.replace(...rule) : english;
    if (own === node.data) return;
    replaced.set(node, { english, own });
    node.data = own;
  }

  function translateAll() {
    isDue = false;
    for (const place of document.querySelectorAll(PLACES)) {
      const texts = document.createTreeWalker(place, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) translate(texts.currentNode);
    }
  }

  const observer = new MutationObserver(() => {
    if (!isDue) requestAnimationFrame(translateAll);
    isDue = true;
  });

  return (tag, words) => {
    document.documentElement.lang = tag;
    rules = Object.entries(words).map(([english, own]) => [
      new RegExp(`^${english.replace(FIELD, "(\\S+)")}$`), own.replace(FIELD, "$$1"),
    ]);
    observer.disconnect();
    if (rules.length) observer.observe(document.body, { childList: true, characterData: true, subtree: true });
    translateAll();
  };
})();
