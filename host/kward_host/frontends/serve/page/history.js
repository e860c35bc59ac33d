
// The list of past decisions. A search reads the audit log, and each later request only adds what is new.

const OVERLAP_MS = 5000; // A record may reach the log a little after its time.
const SEARCH_MS = 60000;

const restarts = new Set(); // The times at which the server is known to have started.
let search = newSearch();

function newSearch() {
  return { entries: new Map(), readUpTo: null, request: null, limit: Infinity };
}

function filters() {
  const time = (id, extraMs) => ($(id).value ? new Date(Date.parse($(id).value) + extraMs).toISOString() : "");
  const toEndOfMinute = 59999;
  return { decision: $("only-decision").value, hook: $("only-hook").value.trim(), since: time("since", 0), until: time("until", toEndOfMinute) };
}

function searchAgain() {
  search.request?.abort();
  search = newSearch();
  $("history").replaceChildren();
  $("history-note").textContent = "Searching…";
  refreshHistory();
}

async function refreshHistory() {
  const current = search;
  if (current.request) return;
  current.request = new AbortController();
  const wanted = filters();
  const recent = current.readUpTo ? new Date(current.readUpTo - OVERLAP_MS).toISOString() : "";
  const query = new URLSearchParams({ ...wanted, since: recent > wanted.since ? recent : wanted.since });
  try {
    const signal = AbortSignal.any([current.request.signal, AbortSignal.timeout(SEARCH_MS)]);
    const found = await call(`page/history?${query}`, undefined, signal);
    if (current !== search) return;
    current.readUpTo = Date.parse(found.now);
    current.limit = found.limit;
    addEntries(found, wanted);
    drawHistory(wanted);
  } catch (error) {
    if (current === search) $("history-note").textContent = error.message;
  } finally {
    current.request = null;
  }
}

function addEntries(found, wanted) {
  const add = (key, time, content, draw) => {
    const signature = JSON.stringify(content);
    if (search.entries.get(key)?.signature === signature) return;
    search.entries.get(key)?.element.remove();
    search.entries.set(key, { time: Date.parse(time), signature, element: draw(content) });
  };
  const inTime = (time) => time >= wanted.since && (!wanted.until || time <= wanted.until);
  for (const each of found.rows.toReversed()) add(`call ${each.id}`, each.time, each, callItem);
  if (!wanted.decision && !wanted.hook) {
    for (const each of found.said.filter(({ time }) => inTime(time))) add(`said ${each.id}`, each.time, each, saidItem);
  }
  for (const time of restarts) {
    const followsSomething = [...search.entries.values()].some((entry) => entry.time < Date.parse(time));
    if (followsSomething && inTime(time)) add(`start ${time}`, time, time, gapItem);
  }
}

// Items that are in place are left alone, so that a selection in one of them stays.
function drawHistory(wanted) {
  const newestFirst = [...search.entries].reverse().sort(([, a], [, b]) => b.time - a.time);
  for (const [key, entry] of newestFirst.splice(search.limit)) {
    entry.element.remove();
    search.entries.delete(key);
  }
  newestFirst.forEach(([, { element }], index) => {
    const there = $("history").children[index] ?? null;
    if (there !== element) $("history").insertBefore(element, there);
  });
  let note = "";
  if (newestFirst.length >= search.limit) note = `These are the newest ${search.limit}. For older ones, set Until.`;
  if (!newestFirst.length) note = Object.values(wanted).some(Boolean) ? "No decision fits." : "Events appear here as they are decided.";
  $("history-note").textContent = note;
}

function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return make("time", { className: "hint", dateTime: time }, isToday ? date.toLocaleTimeString() : date.toLocaleString());
}

function callItem(found) {
  const who = [found.hook && `by ${found.hook}`, found.note, ...found.observed.map((each) => `observed: ${each}`)];
  const caller = [found.frontend, found.session && `session ${found.session}`, found.workspace];
  return make("li", { className: "call" },
    row(badge(found.decision), text("name", found.event), when(found.time)),
    text("said decider", who.filter(Boolean).join(" · ")),
    ...found.messages.map((each) => text("said", each)),
    text("hint", `From ${caller.filter(Boolean).join(" · ") || "an unknown caller"}`),
    text("hint", found.id));
}

function saidItem({ time, message }) {
  return make("li", {}, row(badge("said"), text("name", "a plugin"), when(time)), text("said", message));
}

function gapItem(time) {
  return make("li", { className: "gap" }, "The server started at ", when(time), ". It decided nothing while it was down.");
}

function drawHookIds() {
  $("hook-ids").replaceChildren(...[...new Set(state.hooks.map((hook) => hook.id))].map((id) => make("option", { value: id })));
}

$("filters").onchange = searchAgain;
onSubmit("filters", searchAgain);
