// Keeps the parts of a page that are marked `data-live` up to date. The pages work without this.
"use strict";

const EVERY_MS = 2500;
const PATIENCE_MS = 15000;
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

// Replacing such a part would lose what the user is typing or selecting, or put another button under the pointer.
function inUse(part) {
  const selection = getSelection();
  return (
    part.querySelector("form:hover, form:focus-within") ||
    [...part.querySelectorAll("input")].some((input) => input.value !== input.defaultValue) ||
    (!selection.isCollapsed && selection.containsNode(part, true))
  );
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const [id, html] of shown) {
    const part = document.getElementById(id);
    const fresh = page.getElementById(id);
    if (!fresh || fresh.innerHTML === html) continue;
    // Plots are loaded first, so that the page does not jump.
    const plots = [...fresh.querySelectorAll("picture")].map(({ children: [narrow, wide] }) =>
      matchMedia(narrow.media).matches ? narrow.getAttribute("srcset") : wide.getAttribute("src"),
    );
    await Promise.allSettled(plots.map((src) => Object.assign(new Image(), { src }).decode()));
    if (inUse(part)) continue;
    shown.set(id, fresh.innerHTML);
    part.replaceChildren(...fresh.childNodes);
  }
}

async function tick() {
  if (!document.hidden) {
    const answered = await refresh().then(() => true, () => false);
    document.getElementById("cut-off").hidden = answered;
    document.body.classList.toggle("cut-off", !answered);
  }
  setTimeout(tick, EVERY_MS);
}

setTimeout(tick, EVERY_MS);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
