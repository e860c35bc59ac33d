
// Signing in, asking the server for its state, and showing what is wrong.

const REFRESH_MS = 1500;
const STATE_MS = 3000; // A server that takes longer is shown as not answering.
const CHANGE_MS = 30000;
const PAST_MS = 600000; // The first question about a long log has to index it.
const TOKEN_KEY = `kward-host ${location.pathname}`;
const BASE = location.pathname.replace(/\/?$/, "/");

let state = null;
let drawn = "";
const refreshes = { begun: 0, shown: 0, underWay: 0 };
// Why the user's last change failed. It is shown until the `circumstances` in which it failed have changed.
let failure = null;

class NoAnswer extends Error {
  constructor(cause, message) {
    const isLate = cause.name === "TimeoutError";
    super(message ?? (isLate ? "The server did not answer in time." : "The server cannot be reached."));
    this.status = isLate ? "not answering" : "offline";
  }
}

async function call(path, body, signal) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` };
  let response, reply;
  try {
    response = await fetch(BASE + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
    reply = await response.text();
  } catch (error) {
    throw new NoAnswer(error);
  }
  if (response.status === 401) signOut("That token is wrong.");
  if (response.ok) return JSON.parse(reply);
  const isOurs = response.headers.get("content-type") === "application/json"; // A proxy has error pages of its own.
  throw isOurs ? new Error(JSON.parse(reply).error) : new NoAnswer({}, `Status ${response.status}.`);
}

// Aborting it ends the server's work on it too.
function askAboutPast(route, query, signal) {
  return call(`page/${route}?${new URLSearchParams(query)}`, undefined, AbortSignal.any([signal, AbortSignal.timeout(PAST_MS)]));
}

function signOut(why) {
  sessionStorage.removeItem(TOKEN_KEY);
  showSignIn(true);
  $("refused").textContent = why;
  $("token").focus();
}

function showSignIn(shown) {
  $("sign-in").hidden = !shown;
  for (const part of document.querySelectorAll("main, nav, #sign-out, #workspace")) part.hidden = shown;
}

async function refresh() {
  if (!sessionStorage.getItem(TOKEN_KEY)) return;
  const number = ++refreshes.begun;
  refreshes.underWay += 1;
  const patience = AbortSignal.timeout(state ? STATE_MS : CHANGE_MS);
  const result = await call("page/state", undefined, patience).catch((error) => error);
  refreshes.underWay -= 1;
  if (number < refreshes.shown || !sessionStorage.getItem(TOKEN_KEY)) return;
  refreshes.shown = number;
  if (result instanceof Error) {
    if (!state) signOut(result.message);
    badge(result.status ?? "offline", $("status"));
    return;
  }
  const isFirst = !state;
  state = result;
  restarts.add(state.started);
  showSignIn(false);
  badge(state.works ? "live" : "denying", $("status"));
  if (failure && (isOutdated(failure) || state.faults.some((fault) => failure.message.includes(fault)))) failure = null;
  reviewTrial();
  draw();
  refreshHistory();
  refreshFigures().then(() => isFirst && !scrollY && showLinkedSection());
}

// The browser could not go there itself: the section was hidden, and the figures above it had no height yet.
function showLinkedSection() {
  if (location.hash) $(location.hash.slice(1))?.scrollIntoView();
}

// For something that the server has answered. It holds in the circumstances of the first state that follows it.
function isOutdated(answer) {
  const circumstances = JSON.stringify([state.started, state.faults]);
  answer.circumstances ??= circumstances;
  return answer.isAboutReaching || answer.circumstances !== circumstances;
}

// It is rebuilt only when it has changed, so that a selection stays.
function draw() {
  const shape = JSON.stringify([failure?.message, state]);
  if (shape === drawn) return;
  drawn = shape;
  $("workspace").textContent = $("workspace").title = state.workspace;
  $("reload").hidden = !state.allow_changes;
  $("faults").replaceChildren(...[failure?.message, ...state.faults].filter(Boolean).map((fault) => text("problem", fault, "p")));
  keepingFocus($("hooks"), drawHooks);
  keepingFocus($("lxz"), drawLxz);
  drawEvents();
}

// The banner lies over the page. Scrolling must allow for it, and it must not cover a focused switch or the keyboard's focus.
function makeRoomForFaults() {
  const banner = $("faults").getBoundingClientRect();
  document.documentElement.style.setProperty("--banner", `${banner.height}px`);
  const focused = document.activeElement;
  const { top, bottom } = focused.getBoundingClientRect();
  const isCovered = banner.height && bottom > banner.top && top < banner.bottom;
  if (isCovered && focused.matches("[role=switch], .card :focus-visible")) focused.scrollIntoView({ block: "nearest" });
}

// Says whether it worked.
async function change(path, body) {
  try {
    const { warning } = await call(path, body, AbortSignal.timeout(CHANGE_MS));
    failure = warning ? { message: warning } : null;
  } catch (error) {
    failure = { message: error.message, isAboutReaching: error instanceof NoAnswer };
    drawn = ""; // So that a switch goes back.
    draw();
  }
  const isDone = !failure;
  drawn = "";
  await refresh();
  return isDone;
}

function refreshIfDue() {
  if (!document.hidden && !refreshes.underWay) refresh();
}

onSubmit("sign-in", () => {
  const token = $("token").value.trim();
  $("token").value = $("refused").textContent = "";
  // A browser refuses to send some characters, in a way that looks like a server that is down.
  if (!/^[\w.~+/=-]+$/.test(token)) return signOut("That token is wrong. A token has no quotes or spaces, only letters, digits and -._~+/=");
  sessionStorage.setItem(TOKEN_KEY, token);
  refresh();
});
new ResizeObserver(makeRoomForFaults).observe($("faults"));
$("sign-out").onclick = () => {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
};
followAddress();
setInterval(refreshIfDue, REFRESH_MS);
document.addEventListener("visibilitychange", refreshIfDue);
if (sessionStorage.getItem(TOKEN_KEY)) refresh();
else signOut("");
