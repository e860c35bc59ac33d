
// The list of past decisions. It holds one unbroken stretch of the log, from the newest call back to `older`.

const FIRST_CALLS = 20; // About as many as can be in view.
const KEPT_CALLS = 1000; // While nobody is reading further down.

const restarts = new Set(); // The times at which the server is known to have started.
let search = null;

function searchAgain() {
  search?.request.abort();
  search = {
    request: new AbortController(),
    isBusy: false,
    calls: [], // Newest first.
    wanted: FIRST_CALLS,
    newest: null,
    older: null, // Null once the start of the log is reached.
    said: [],
    asides: new Map(), // The elements of what is no call.
  };
  $("history").replaceChildren();
  $("older").hidden = true;
  say("history-note", READING, "hint working");
  if (state) refreshHistory();
}

async function refreshHistory() {
  const current = search;
  if (current.isBusy) return;
  current.isBusy = true;
  try {
    const endOfNewest = await readNewest(current);
    await readAgainInView(current, endOfNewest);
    while (wantsOlder(current)) {
      drawHistory();
      current.older = (await readPage(current, current.older)).older;
    }
    drawHistory();
  } catch (error) {
    if (current === search) say("history-note", error.message, "problem");
  } finally {
    current.isBusy = false;
  }
}

const wantsOlder = ({ older, calls, wanted }) => Boolean(older) && calls.length < wanted;
const isAtTop = () => $("past").scrollTop === 0;

function isOlder(cursor, than) {
  const [ours, theirs] = [cursor, than].map((each) => each.split(".").map(Number));
  return (ours[0] - theirs[0] || ours[1] - theirs[1] || ours[2] - theirs[2]) < 0;
}

// Gives the cursor at which the newest page ends.
async function readNewest(current) {
  const head = await readPage(current, "");
  const leavesGap = ({ older }) => older && current.newest && isOlder(current.newest, older);
  if (!current.newest || !head.older || (leavesGap(head) && isAtTop())) {
    endAt(current, head.older);
  } else {
    for (let page = head; leavesGap(page); ) page = await readPage(current, page.older);
    if (current.calls.length > KEPT_CALLS && isAtTop()) endAt(current, current.calls[KEPT_CALLS - 1].cursor);
  }
  current.newest = head.newest;
  current.said = head.said;
  return head.older;
}

function endAt(current, cursor) {
  current.older = cursor;
  current.wanted = FIRST_CALLS;
  dropBeyondEnd(current);
}

function dropBeyondEnd(current) {
  if (current.older) current.calls = current.calls.filter(({ cursor }) => !isOlder(cursor, current.older));
}

// An approval or a refusal can join a call at any later time.
async function readAgainInView(current, endOfNewest) {
  if (!endOfNewest || isAtTop()) return;
  const { top } = $("past").getBoundingClientRect();
  const first = current.calls.findIndex(({ element }) => element.getBoundingClientRect().bottom > top);
  const mayBeInView = current.calls.slice(first, first + FIRST_CALLS);
  if (first < 1 || !isOlder(mayBeInView.at(-1).cursor, endOfNewest)) return;
  await readPage(current, current.calls[first - 1].cursor);
  dropBeyondEnd(current);
}

// What the server gives takes the place of all that was known of that stretch.
async function readPage(current, before) {
  const { period: _, ...filters } = chosen;
  const page = await askAboutPast("history", withoutEmpty({ ...filters, ...times(), before }), current.request.signal);
  current.request.signal.throwIfAborted();
  const above = current.calls.filter(({ cursor }) => before && !isOlder(cursor, before));
  const below = current.calls.filter(({ cursor }) => page.older && isOlder(cursor, page.older));
  const replaced = current.calls.slice(above.length, current.calls.length - below.length);
  current.calls = [...above, ...entriesFor(page.rows, replaced), ...below];
  return page;
}

// An unchanged call keeps its element. It is known by its content, since cursors shift on a host with no home.
function entriesFor(rows, replaced) {
  const unused = Map.groupBy(replaced, (entry) => entry.content);
  return rows.map(({ cursor, ...found }) => {
    const content = JSON.stringify(found);
    let element = unused.get(content)?.shift()?.element;
    if (!element) {
      element = callItem(found);
      const wasOpen = replaced.find((entry) => entry.cursor === cursor)?.element.querySelector("details[open]");
      if (wasOpen) element.querySelector("details")?.toggleAttribute("open", true);
    }
    return { cursor, content, element, time: Date.parse(found.time) };
  });
}

// What plugins said, and where the server started.
function asides() {
  if (hasCallFilters()) return [];
  const { since, until } = times();
  const oldest = search.calls.at(-1)?.time ?? Infinity;
  const first = search.older ? oldest : Date.parse(since);
  const earlier = search.asides;
  search.asides = new Map();
  const aside = (key, time, draw) => {
    search.asides.set(key, earlier.get(key) ?? draw());
    return { time: Date.parse(time), element: search.asides.get(key) };
  };
  return [
    ...search.said.map((each) => aside(each.id, each.time, () => saidItem(each))).reverse(),
    ...[...restarts].filter((time) => oldest < Date.parse(time)).map((time) => aside(time, time, () => gapItem(time))),
  ].filter(({ time }) => !(time < first || time > Date.parse(until)));
}

function drawHistory() {
  const entries = [...search.calls, ...asides()].sort((a, b) => b.time - a.time);
  arrange($("history"), entries.map((entry) => entry.element));
  $("older").hidden = !search.older;
  const calls = counted(search.calls.length, "call");
  if (wantsOlder(search)) say("history-note", `${calls} so far. Reading older ones…`, "hint working");
  else if (entries.length) say("history-note", search.older ? `The newest ${calls}.` : `${calls}, and no older ones.`);
  else say("history-note", Object.keys(chosen).length ? "No decision fits." : "Events appear here as they are decided.");
}

$("older").onclick = () => {
  search.wanted = search.calls.length + 1;
  drawHistory();
  refreshHistory();
};
