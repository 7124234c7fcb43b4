// Keeps the page up to date: it is fetched again whenever the office says that something has changed.

import { morph } from "./morph.js";
import { toast } from "./toast.js";

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const whole = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "medium" });

/** @param {number} at */
function fromNow(at) {
  const minutes = Math.trunc((at - Date.now()) / 60_000);
  const distance = Math.abs(minutes);
  if (distance < 1) return at > Date.now() + 5000 ? "in a moment" : "just now";
  if (distance < 60) return relative.format(minutes, "minute");
  if (distance < 48 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return distance < 14 * 24 * 60 ? relative.format(Math.trunc(minutes / 1440), "day") : date.format(at);
}

/** @param {Document} page */
function wordTimes(page) {
  for (const time of page.querySelectorAll("time")) {
    const at = Number(time.dataset.at);
    time.textContent = "clock" in time.dataset ? timeOfDay.format(at) : fromNow(at);
    time.title = whole.format(at);
  }
}

/** @param {boolean} isAway */
function sayAway(isAway) {
  document.getElementById("away")?.toggleAttribute("hidden", !isAway);
}

async function fetchAgain() {
  const version = document.querySelector("[data-version]")?.getAttribute("data-version") ?? "";
  const answer = await fetch(location.href, { headers: { "outstaff-shown": version } });
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  // A page that fails for a moment would take what the reader has typed with it.
  if (!answer.ok) return;
  wordTimes(fresh);
  const { scrollTop, clientHeight, scrollHeight } = document.documentElement;
  const followsTheEnd =
    "stepsOf" in document.body.dataset && scrollTop > 0 && scrollTop + clientHeight > scrollHeight - 40;
  document.title = fresh.title;
  const [head, freshHead] = [document, fresh].map((page) =>
    page.querySelector("[data-head]")?.getAttribute("data-head"),
  );
  if (head !== freshHead) toast("New commits were pushed. The diff below has changed.", true);
  for (const id of ["side", "main"]) {
    const [shown, part] = [document.getElementById(id), fresh.getElementById(id)];
    if (shown && part) morph(shown, part);
  }
  if (followsTheEnd) scrollTo(0, document.documentElement.scrollHeight);
}

let isStale = false;
let isFetching = false;

/** However many changes come, a page spends at most a third of its time on them. */
export async function refresh() {
  isStale = true;
  if (isFetching) return;
  isFetching = true;
  while (isStale) {
    isStale = false;
    const began = performance.now();
    await fetchAgain().catch(() => sayAway(true));
    await new Promise((done) => setTimeout(done, 2 * Math.min(performance.now() - began, 1000)));
  }
  isFetching = false;
}

/** @type {EventSource | undefined} */
let source;

/** A browser has only a few connections to one server, so a tab that is out of sight gives its own up. */
function listen() {
  source?.close();
  if (document.hidden || !("live" in document.body.dataset)) return;
  source = new EventSource("live");
  source.addEventListener("open", () => {
    sayAway(false);
    refresh();
  });
  source.addEventListener("change", refresh);
  source.addEventListener("step", ({ data }) => data === document.body.dataset.stepsOf && refresh());
  source.addEventListener("error", () => {
    sayAway(true);
    if (source?.readyState === EventSource.CLOSED) setTimeout(listen, 3000);
  });
}

export function goLive() {
  wordTimes(document);
  setInterval(() => wordTimes(document), 30_000);
  document.addEventListener("visibilitychange", listen);
  listen();
}
