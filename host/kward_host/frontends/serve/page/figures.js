
// The table of each hook's figures for the chosen period.

const COUNTS = { runs: "Runs", denies: "Denies", asks: "Asks", approved: "Approved", observed: "Observed", failures: "Failures" };
const TIMES = { mean: "Mean", milliseconds: "Total" };
const MEANINGS = {
  approved: "Asks that got a yes",
  observed: "Denies and asks that it would have made while it was only observed",
  mean: "The mean time of a run",
  milliseconds: "The time of all runs",
};
const POLICY = "permissions";
const READING = "Reading the log… A long one takes a while the first time.";

let count = null; // The question about the chosen period, and its last answer.
let sorting = { key: "denies", sign: -1 };

function countAgain() {
  count?.request.abort();
  count = { request: new AbortController(), isBusy: false, hooks: null, drawn: "" };
  $("figures").replaceChildren();
  say("figures-note", READING, "hint working");
  if (state) refreshFigures();
}

async function refreshFigures() {
  const current = count;
  if (current.isBusy) return;
  current.isBusy = true;
  try {
    current.hooks = (await askAboutPast("figures", times(), current.request.signal)).hooks;
    if (current === count) drawFigures();
  } catch (error) {
    if (current === count) say("figures-note", error.message, "problem");
  } finally {
    current.isBusy = false;
  }
}

// A hook that is loaded and never ran has a line too.
function figuresOfAllHooks() {
  const nothing = Object.fromEntries([...Object.keys(COUNTS), "milliseconds"].map((key) => [key, 0]));
  const byId = new Map(count.hooks.map((each) => [each.hook, each]));
  for (const { id } of state.hooks) if (!byId.has(id)) byId.set(id, { ...nothing, hook: id });
  return [...byId.values()].map((each) => ({ ...each, mean: each.runs && each.milliseconds / each.runs, mark: markOf(each.hook) }));
}

function markOf(id) {
  const loaded = state.hooks.filter((hook) => hook.id === id);
  if (!loaded.length) return id === POLICY ? "policy" : "not loaded";
  if (loaded.every((hook) => !hook.enabled)) return "disabled";
  return loaded.some((hook) => hook.observed) ? "observed" : "";
}

function drawFigures() {
  const { key, sign } = sorting;
  const lines = figuresOfAllHooks().sort((a, b) => sign * (key === "hook" ? a.hook.localeCompare(b.hook) : a[key] - b[key]));
  say("figures-note", count.hooks.length ? "" : "No hook ran in this period.");
  const shape = JSON.stringify([sorting, lines]);
  if (shape === count.drawn) return;
  count.drawn = shape;
  const most = key === "hook" ? 0 : Math.max(...lines.map((line) => line[key]));
  const head = make("thead", {}, make("tr", {}, ...Object.entries({ hook: "Hook", ...COUNTS, ...TIMES }).map(sortingHeading)));
  const body = make("tbody", {}, ...lines.map((line) => figuresRow(line, most && line[key] / most)));
  keepingFocus($("figures"), () => $("figures").replaceChildren(...(lines.length ? [head, body] : [])));
  drawHookIds(lines.map((line) => line.hook).sort());
}

// Rebuilding the list would close it while the user chooses from it.
function drawHookIds(ids) {
  const listed = [...$("hook-ids").options].map((option) => option.value);
  if (String(ids) !== String(listed)) $("hook-ids").replaceChildren(...ids.map((value) => make("option", { value })));
}

function sortingHeading([key, name]) {
  const isSorted = sorting.key === key;
  const onclick = () => {
    sorting = { key, sign: isSorted ? -sorting.sign : key === "hook" ? 1 : -1 };
    drawFigures();
  };
  const ariaSort = isSorted ? (sorting.sign < 0 ? "descending" : "ascending") : null;
  const button = make("button", { type: "button", ariaLabel: `Sort by ${name}`, title: MEANINGS[key] ?? "", onclick }, name);
  return make("th", { scope: "col", ariaSort }, button);
}

// `share` is of the largest figure in the sorted column.
function figuresRow(line, share) {
  const bar = make("div", { className: "bar" });
  bar.style.setProperty("--share", `${Math.ceil(100 * share)}%`);
  const link = (figure, number) =>
    linkToCalls({ ...chosenPeriod(), hook: line.hook, figure }, number.toLocaleString(), { ariaLabel: `${COUNTS[figure]} of ${line.hook}` });
  const figure = (key, name, content, zero) => labelledCell(name, `figure ${line[key] ? key : "zero"}`, line[key] ? content : zero);
  return make("tr", {},
    cell("about", text("name", line.hook, "span"), line.mark && badge(line.mark), bar),
    ...Object.entries(COUNTS).map(([key, name]) => figure(key, name, link(key, line[key]), "0")),
    ...Object.entries(TIMES).map(([key, name]) => figure(key, name, duration(line[key]), "–")));
}

// On a narrow screen there is no heading above it, so the cell shows its label itself.
function labelledCell(label, className, ...children) {
  const element = cell(className, ...children);
  element.dataset.label = label;
  return element;
}
