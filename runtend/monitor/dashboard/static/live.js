// Keeps a page current by fetching it again. Everything else works without this file.

const EVERY_MS = 2500;
const LOCAL_TIME = new Intl.DateTimeFormat([], {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
});

function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time[datetime]"))
    time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
}

async function refresh() {
  const response = await fetch(location.href, {
    headers: { "Runtend-Refresh": "1" },
    signal: AbortSignal.timeout(10_000),
  });
  if (response.redirected || response.status === 404) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const [now, next] = [document, fresh].map((page) => page.querySelector("[data-live]"));
  if (!next) throw new Error(`status ${response.status}`);
  for (const details of now.querySelectorAll("details[open]"))
    fresh.getElementById(details.id)?.setAttribute("open", "");
  showLocalTimes(fresh);
  // Not from under someone who is selecting text or pressing a button.
  const selecting = !getSelection().isCollapsed && getSelection().containsNode(now, true);
  document.getElementById("paused").hidden = !selecting;
  if (!selecting && !now.matches(":active")) morph(now, next);
  document.title = fresh.title;
}

/** Changes only what differs, so that focus and scroll positions stay. */
function morph(now, next) {
  if (now.isEqualNode(next)) return;
  const sameShell = now.cloneNode().isEqualNode(next.cloneNode());
  if (!sameShell || now.childNodes.length !== next.childNodes.length) return now.replaceWith(next);
  [...next.childNodes].forEach((child, index) => morph(now.childNodes[index], child));
}

// It goes on in a hidden tab, whose title says how many things need attention.
async function keepCurrent() {
  const stale = await refresh().then(
    () => false,
    () => true,
  );
  document.getElementById("stale").hidden = !stale;
  document.body.classList.toggle("stale", stale);
  if (stale) document.title = "No contact · runtend";
  setTimeout(keepCurrent, EVERY_MS);
}

showLocalTimes(document);
if (document.querySelector("[data-live]")) setTimeout(keepCurrent, EVERY_MS);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
