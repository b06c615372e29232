// Shows the rows that listing.py has written and escaped, and reports the one that is picked.

export default function ({ data, parentElement, setTriggerValue }) {
  const box = parentElement.querySelector("section");
  box.style.height = `${data.height}px`;
  box.innerHTML = data.rows;

  // Scroll only when the line of interest changes, so that a redraw leaves the reader's place alone.
  const focus = box.querySelector(".focus");
  const place = focus && focus.dataset.place + focus.querySelector("code").textContent;
  if (focus && box.dataset.focus !== place) {
    box.dataset.focus = place;
    const below = focus.offsetTop - box.scrollTop;
    if (below < 30 || below > data.height - 30) box.scrollTop = focus.offsetTop - data.height / 2;
  }

  function pick(event) {
    const line = event.target.closest(".costed");
    if (line) setTriggerValue("pick", line.dataset.place);
  }
  box.onclick = pick;
  box.onkeydown = (event) => event.key === "Enter" && pick(event);
}
