// Keeps a page current by fetching it again. Everything else works without this file.

const EVERY_MS = 2500;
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

async function refresh() {
  const response = await fetch(location.href, {
    headers: { "Runtend-Refresh": "1" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  // The login has ended, or what the page was about is gone.
  if (response.redirected || response.status === 404) {
    location.reload();
    return;
  }

  const freshPage = new DOMParser().parseFromString(await response.text(), "text/html");
  const shown = livePart(document);
  const fresh = livePart(freshPage);
  if (!fresh) throw new Error(`status ${response.status}`);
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
  let isStale = false;
  try {
    await refresh();
  } catch {
    isStale = true;
  }
  document.getElementById("stale").hidden = !isStale;
  document.body.classList.toggle("stale", isStale);
  if (isStale) document.title = "No contact · runtend";
  setTimeout(keepCurrent, EVERY_MS);
}

showLocalTimes(document);
if (livePart(document)) setTimeout(keepCurrent, EVERY_MS);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
