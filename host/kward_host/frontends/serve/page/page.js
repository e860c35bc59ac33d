
// Signing in, asking the server for its state, and showing what is wrong.

const REFRESH_MS = 1500;
const STATE_MS = 3000; // A server that takes longer is shown as not answering.
const CHANGE_MS = 30000;
const TOKEN_KEY = `kward-host ${location.pathname}`;
const BASE = location.pathname.replace(/\/?$/, "/");

let state = null;
let drawn = "";
const refreshes = { begun: 0, shown: 0, underWay: 0 };
// Why the user's last change failed. It is shown until the `circumstances` in which it failed have changed.
let failure = null;

class NoAnswer extends Error {
  constructor(cause) {
    const isLate = cause.name === "TimeoutError";
    super(isLate ? "The server did not answer in time." : "The server cannot be reached.");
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
  const isOurs = response.headers.get("content-type") === "application/json"; // A proxy has error pages of its own.
  if (!response.ok) throw new Error(isOurs ? JSON.parse(reply).error : `Status ${response.status}.`);
  return JSON.parse(reply);
}

function signOut(why) {
  sessionStorage.removeItem(TOKEN_KEY);
  showSignIn(true);
  $("refused").textContent = why;
  $("token").focus();
}

function showSignIn(shown) {
  $("sign-in").hidden = !shown;
  for (const part of [document.querySelector("main"), $("status"), $("sign-out"), $("workspace")]) part.hidden = shown;
  $("reload").hidden = shown || !state.allow_changes;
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
  state = result;
  restarts.add(state.started);
  showSignIn(false);
  badge(state.works ? "live" : "denying", $("status"));
  reviewFailure();
  draw();
  refreshHistory();
}

function reviewFailure() {
  if (!failure) return;
  const circumstances = JSON.stringify([state.started, state.faults]);
  failure.circumstances ??= circumstances;
  const isAStandingFault = state.faults.some((fault) => failure.message.includes(fault));
  if (failure.isAboutReaching || isAStandingFault || failure.circumstances !== circumstances) failure = null;
}

function draw() {
  // Figures change all the time. The rest is rebuilt only when it does, so that focus and selection stay.
  const shape = JSON.stringify([failure?.message, { ...state, hooks: state.hooks.map((hook) => ({ ...hook, tally: null })) }]);
  if (shape !== drawn) {
    drawn = shape;
    const focused = document.activeElement.ariaLabel;
    $("workspace").textContent = state.workspace;
    $("faults").replaceChildren(...[failure?.message, ...state.faults].filter(Boolean).map((fault) => text("problem", fault, "p")));
    drawHooks();
    drawLxz();
    drawEvents();
    drawHookIds();
    [...document.querySelectorAll("[role=switch]")].find((each) => each.ariaLabel === focused)?.focus({ preventScroll: true });
  }
  drawFigures();
}

async function change(path, body) {
  try {
    const { warning } = await call(path, body, AbortSignal.timeout(CHANGE_MS));
    failure = warning ? { message: warning } : null;
  } catch (error) {
    failure = { message: error.message, isAboutReaching: error instanceof NoAnswer };
    drawn = ""; // So that a switch goes back.
    draw();
  }
  drawn = "";
  await refresh();
}

function refreshIfDue() {
  if (!document.hidden && !refreshes.underWay) refresh();
}

onSubmit("sign-in", () => {
  sessionStorage.setItem(TOKEN_KEY, $("token").value.trim());
  $("token").value = $("refused").textContent = "";
  refresh();
});
$("reload").onclick = () => change("api/hooks/reload", {});
$("sign-out").onclick = () => {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
};
setInterval(refreshIfDue, REFRESH_MS);
document.addEventListener("visibilitychange", refreshIfDue);
if (sessionStorage.getItem(TOKEN_KEY)) refresh();
else signOut("");
