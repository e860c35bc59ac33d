"use strict";

const LIVE_ROWS = 100;
const REFRESH_MS = 2000;
const TOKEN_KEY = `kward-host ${location.pathname}`;
const BASE = location.pathname.replace(/\/?$/, "/");

const $ = (id) => document.getElementById(id);
let state = null;
let drawn = "";
let failure = "";
let listening = false;

// Strings become text nodes, so nothing that a hook says is ever read as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

const text = (className, words, tag = "div") => words && make(tag, { className }, words);
const cell = (...children) => make("td", {}, ...children);
const row = (...children) => make("div", { className: "row" }, ...children);
const heading = (...names) => make("thead", {}, make("tr", {}, ...names.map((name) => make("th", { scope: "col" }, name))));
const duration = (ms) => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;

function badge(word, element = make("span", { className: "badge" })) {
  if (element.dataset.word !== word) element.dataset.word = element.textContent = word;
  return element;
}

async function request(path, body) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` };
  const response = await fetch(BASE + path, { method: body === undefined ? "GET" : "POST", headers, body });
  if (response.status === 401) signOut("That token is wrong.");
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? `Status ${response.status}.`);
  return response;
}

const call = async (path, body) => (await request(path, body)).json();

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
  try {
    state = await call("page/state");
  } catch (error) {
    if (!state) signOut($("refused").textContent || error.message);
    badge("offline", $("status"));
    return;
  }
  if (!sessionStorage.getItem(TOKEN_KEY)) return;
  showSignIn(false);
  draw();
  listen();
}

function draw() {
  // Figures change all the time. The rest is rebuilt only when it does, so that focus and selection stay.
  const shape = JSON.stringify([failure, { ...state, hooks: state.hooks.map((hook) => ({ ...hook, tally: null })) }]);
  if (shape !== drawn) {
    drawn = shape;
    const focused = document.activeElement.ariaLabel;
    $("workspace").textContent = state.workspace;
    $("faults").replaceChildren(...[failure, ...state.faults].filter(Boolean).map((fault) => text("problem", fault, "p")));
    drawHooks();
    drawLxz();
    drawEvents();
    [...document.querySelectorAll("[role=switch]")].find((each) => each.ariaLabel === focused)?.focus();
  }
  drawFigures();
  if (listening) badge(state.works ? "live" : "denying", $("status"));
}

function drawHooks() {
  const groups = [...Map.groupBy(state.hooks, (hook) => hook.event)].sort(([a], [b]) => a.localeCompare(b));
  const title = (event) => make("tr", {}, make("th", { colSpan: 7, scope: "rowgroup" }, event));
  $("hooks").replaceChildren(
    heading("Order", "Hook", "Language", "On failure", "Runs", "Mean time", "On"),
    ...groups.map(([event, hooks]) => make("tbody", {}, title(event), ...hooks.map(hookRow))),
  );
  $("hooks").hidden = !groups.length;
  $("no-hooks").hidden = groups.length > 0 || !state.works;
  $("locked").hidden = state.allow_changes || !groups.length;
}

function hookRow(hook) {
  const match = Object.entries(hook.match).map(([key, value]) => `${key}: ${value}`).join(", ");
  const toggle = switchFor(`${hook.id} on ${hook.event}`, hook.enabled, "page/switch", { id: hook.id });
  toggle.disabled ||= hook.file_is_off;
  const line = make("tr", { className: hook.enabled ? "" : "off", title: hook.place },
    cell(hook.order),
    cell(text("name", hook.id), text("hint", hook.description || match), hook.observed && badge("observed")),
    cell(badge(hook.language)),
    cell(badge(hook.failure_policy)),
    make("td", { className: "figure" }),
    make("td", { className: "figure" }),
    cell(toggle));
  line.dataset.index = state.hooks.indexOf(hook);
  return line;
}

function drawFigures() {
  const mean = ({ runs, milliseconds }) => (runs ? milliseconds / runs : 0);
  const slowest = Math.max(...state.hooks.map((hook) => mean(hook.tally)));
  for (const line of $("hooks").querySelectorAll("tr[data-index]")) {
    const { tally } = state.hooks[line.dataset.index];
    const [runs, time] = line.querySelectorAll(".figure");
    const bar = make("div", { className: "bar" });
    bar.style.setProperty("--share", `${Math.ceil((100 * mean(tally)) / slowest)}%`);
    runs.replaceChildren(tally.runs.toLocaleString(), tally.failures ? text("hint", `${tally.failures} failed`) : "");
    time.replaceChildren(...(tally.runs ? [duration(mean(tally)), bar] : ["–"]));
  }
}

function drawLxz() {
  const files = state.lxz ?? [];
  const line = (hook) => make("tr", {},
    cell(text("name", hook.file), text("problem", hook.error)),
    cell(!hook.error && hook.event),
    cell(badge(hook.trusted ? "trusted" : "untrusted")),
    cell(!hook.error && switchFor(hook.file, hook.enabled, "api/hooks/toggle", { name: hook.name })));
  $("lxz").replaceChildren(heading("File", "Event", "Trust", "Enabled"), make("tbody", {}, ...files.map(line)));
  $("lxz-card").hidden = !files.length;
}

function switchFor(ariaLabel, checked, path, which) {
  const onchange = (event) => change(path, { ...which, enabled: event.target.checked });
  return make("input", { type: "checkbox", role: "switch", ariaLabel, checked, disabled: !state.allow_changes, onchange });
}

async function change(path, body) {
  failure = await call(path, JSON.stringify(body)).then((reply) => reply.warning ?? "", (error) => error.message);
  drawn = "";
  draw();
  await refresh();
}

function drawEvents() {
  const chosen = $("event").value || state.hooks[0]?.event || "shell_command_before";
  $("event").replaceChildren(...Object.keys(state.samples).sort().map((name) => new Option(name, name, false, name === chosen)));
  if (!$("payload").value) showSample();
}

function showSample() {
  $("payload").value = JSON.stringify(state.samples[$("event").value], null, 2) ?? "";
}

async function tryEvent() {
  try {
    const sent = JSON.parse($("payload").value);
    const outcome = await call("page/try", JSON.stringify({ name: $("event").value, payload: sent }));
    const changed = Object.entries(outcome.payload).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(sent[key]));
    $("outcome").replaceChildren(
      row(badge(outcome.decision), text("said", outcome.message ?? (outcome.trace.length ? "" : "No hook ran."))),
      ...outcome.trace.map((run) => row(
        text("name", run.id), run.failed && badge("failed"), badge(run.decision), text("hint", duration(run.duration_ms)))),
      ...[...outcome.warnings.map((each) => `Warning: ${each}`), ...outcome.context.map((each) => `Context: ${each}`),
        ...changed.map(([key, value]) => `New ${key}: ${JSON.stringify(value)}`)].map((each) => text("said hint", each)));
  } catch (error) {
    const lead = error instanceof SyntaxError ? "The payload is not JSON: " : "";
    $("outcome").replaceChildren(text("problem", lead + error.message, "p"));
  }
  await refresh();
}

// EventSource cannot send a header, and the token must not be in a URL.
async function listen() {
  if (listening) return;
  listening = true;
  try {
    const reader = (await request("events")).body.pipeThrough(new TextDecoderStream()).getReader();
    badge(state.works ? "live" : "denying", $("status"));
    let rest = "";
    for (let part; !(part = await reader.read()).done; ) {
      const frames = (rest + part.value).split("\n\n");
      rest = frames.pop();
      frames.slice(-LIVE_ROWS).forEach(showFrame);
    }
  } catch {
    // The next refresh connects again.
  }
  listening = false;
  badge("offline", $("status"));
}

function showFrame(frame) {
  const [, kind, json] = frame.match(/^event: (\w+)\ndata: (.*)$/) ?? [];
  if (!kind) return;
  const { event, result, message } = JSON.parse(json);
  const head = row(badge(result?.decision ?? "said"), text("name", event?.name ?? "a plugin"), text("hint", new Date().toLocaleTimeString()));
  $("live").prepend(make("li", {}, head, ...(result?.messages ?? [message]).map((each) => text("said", each))));
  $("live").children[LIVE_ROWS]?.remove();
  $("quiet").hidden = true;
}

function onSubmit(id, action) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("try", tryEvent);
onSubmit("sign-in", () => {
  sessionStorage.setItem(TOKEN_KEY, $("token").value.trim());
  $("token").value = $("refused").textContent = "";
  refresh();
});
$("event").onchange = showSample;
$("reload").onclick = () => change("api/hooks/reload", {});
$("sign-out").onclick = () => {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
};
setInterval(() => document.hidden || refresh(), REFRESH_MS);
if (sessionStorage.getItem(TOKEN_KEY)) refresh();
else signOut("");
