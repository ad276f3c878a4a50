// Keeps a page current by fetching it again. Everything else works without this file.

const EVERY_MS = 2500;
const SLOWEST_MS = 15_000;
const REST_PER_FETCH = 5; // A page that is slow to make is fetched less often, so that a hidden tab costs little.
const TIMEOUT_MS = 10_000;
const LOCAL_TIME = new Intl.DateTimeFormat([], {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
});

function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time[datetime]")) {
    time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
  }
}

/** Returns the part of a page that is kept current, or null if it has none. */
function livePart(page) {
  return page.querySelector("[data-live]");
}

/** Returns null if the login has ended, or what the page was about is gone. The page is then loaded again. */
async function fetchOrReload(address) {
  const response = await fetch(address, {
    headers: { "Runtend-Refresh": "1" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.redirected || response.status === 404) {
    location.reload();
    return null;
  }
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response;
}

async function refreshTitle() {
  const response = await fetchOrReload("/needing");
  if (!response) return;
  const needing = await response.json();
  document.title = document.body.dataset.title;
  if (needing) document.title = `(${needing}) ${document.title}`;
}

async function refreshPage() {
  const response = await fetchOrReload(location.href);
  if (!response) return;

  const freshPage = new DOMParser().parseFromString(await response.text(), "text/html");
  const shown = livePart(document);
  const fresh = livePart(freshPage);
  for (const details of shown.querySelectorAll("details[open]")) {
    freshPage.getElementById(details.id)?.setAttribute("open", "");
  }
  showLocalTimes(freshPage);

  // The page must not change under someone who is selecting text or pressing a button.
  const selection = getSelection();
  const isSelecting = !selection.isCollapsed && selection.containsNode(shown, true);
  document.getElementById("paused").hidden = !isSelecting;
  if (!isSelecting && !shown.matches(":active")) morph(shown, fresh);
  document.title = freshPage.title;
}

/** Changes only what differs, so that focus and scroll positions stay. */
function morph(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const sameButForChildren = shown.cloneNode().isEqualNode(fresh.cloneNode());
  if (!sameButForChildren || shown.childNodes.length !== fresh.childNodes.length) {
    shown.replaceWith(fresh);
    return;
  }
  const freshChildren = [...fresh.childNodes]; // It is a copy, because a child that replaces another leaves its parent.
  freshChildren.forEach((child, index) => morph(shown.childNodes[index], child));
}

/** This goes on in a hidden tab too, because the tab's title says how many things need attention. */
async function keepCurrent() {
  const began = performance.now();
  let restMs = EVERY_MS;
  let isStale = false;
  try {
    if (livePart(document)) await refreshPage();
    else await refreshTitle();
    restMs = Math.min(Math.max(EVERY_MS, REST_PER_FETCH * (performance.now() - began)), SLOWEST_MS);
  } catch {
    isStale = true;
  }
  document.getElementById("stale").hidden = !isStale;
  document.body.classList.toggle("stale", isStale);
  if (isStale) document.title = "No contact · runtend";
  setTimeout(keepCurrent, restMs);
}

/** A button leads back to its page, which the browser would show from the top. */
function restoreScroll() {
  const left = JSON.parse(sessionStorage.getItem("left"));
  sessionStorage.removeItem("left");
  if (left?.path === location.pathname) scrollTo(0, left.scrollY);
}

showLocalTimes(document);
if (document.body.dataset.title) setTimeout(keepCurrent, EVERY_MS);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
  } else if (livePart(document)?.contains(event.target)) {
    sessionStorage.setItem("left", JSON.stringify({ path: location.pathname, scrollY }));
  }
});
restoreScroll();
