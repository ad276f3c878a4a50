// Keeps a page current by fetching it again. Everything else works without this file.

const EVERY_MS = 2500;

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
  if (response.redirected || response.status === 404) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const [now, next] = [document, fresh].map((page) => page.querySelector("[data-live]"));
  if (!next) throw new Error(`status ${response.status}`);
  for (const details of now.querySelectorAll("details[open]"))
    fresh.getElementById(details.id)?.setAttribute("open", "");
  // Not from under someone who is selecting text or pressing a button.
  if (getSelection().isCollapsed && !now.matches(":active")) morph(now, next);
  document.title = fresh.title;
}

/** Changes only what differs, so that focus and scroll positions stay. */
function morph(now, next) {
  if (now.isEqualNode(next)) return;
  const sameShell = now.cloneNode().isEqualNode(next.cloneNode());
  if (!sameShell || now.childNodes.length !== next.childNodes.length) return now.replaceWith(next);
  [...next.childNodes].forEach((child, index) => morph(now.childNodes[index], child));
}

async function keepCurrent() {
  try {
    if (!document.hidden) await refresh();
    document.getElementById("stale").hidden = true;
  } catch {
    document.getElementById("stale").hidden = false;
  }
  setTimeout(keepCurrent, EVERY_MS);
}

if (document.querySelector("[data-live]")) setTimeout(keepCurrent, EVERY_MS);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
