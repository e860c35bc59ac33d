
// The period and the filters. The address holds them, and the forms only show and change it.

const HOUR_MS = 3600000;
const MINUTE_MS = 60000;
const PERIOD_HOURS = new Map([["1h", 1], ["24h", 24], ["7d", 7 * 24], ["30d", 30 * 24]]);
const NO_PERIOD = { period: "", since: "", until: "" };
const FIELDS = [...document.querySelectorAll(".fields [name]")];

let chosen = null; // By name, each filter that is set.

const withoutEmpty = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value));
const chosenPeriod = () => withoutEmpty({ period: chosen.period, since: chosen.since, until: chosen.until });
const hasCallFilters = () => Object.keys(chosen).some((name) => !(name in NO_PERIOD));

// A preset begins at a whole minute, so that polls repeat a question which the server has the answer to.
function times() {
  const hours = PERIOD_HOURS.get(chosen.period);
  const start = hours && new Date(Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS - hours * HOUR_MS).toISOString();
  return withoutEmpty({ since: chosen.since ?? start, until: chosen.until });
}

function addressOf(filters) {
  const query = String(new URLSearchParams(withoutEmpty(filters)));
  return location.pathname + (query && `?${query}`);
}

function choose(address, editedField) {
  if (address !== location.pathname + location.search + location.hash) history.pushState(null, "", address);
  followAddress(editedField);
}

// A real link, so that it can be copied or opened in another tab.
function linkToCalls(filters, words, properties = {}) {
  const address = `${addressOf(filters)}#decisions`;
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(address);
    $("past").focus({ preventScroll: true });
    $("decisions").scrollIntoView();
  };
  return make("a", { href: address, onclick, ...properties }, words);
}

function followAddress(editedField) {
  const query = new URLSearchParams(location.search);
  const earlier = chosen;
  chosen = withoutEmpty(Object.fromEntries(FIELDS.map(({ name }) => [name, query.get(name)])));
  if (JSON.stringify(chosen) === JSON.stringify(earlier)) return;
  drawFilters(editedField);
  if (!earlier || Object.keys(NO_PERIOD).some((name) => chosen[name] !== earlier[name])) countAgain();
  searchAgain();
}

// Writing to a time that is being typed would spoil the typing.
function drawFilters(editedField) {
  for (const field of FIELDS.filter((each) => each !== editedField)) {
    const value = chosen[field.name] ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else field.value = field.type === "datetime-local" ? localMinute(value) : value;
  }
  const ends = [["From", chosen.since], ["Until", chosen.until]].filter(([, time]) => time);
  if (ends.length) $("period").value = "own";
  const inWords = ([end, time]) => `${end} ${new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" })}`;
  $("shown-period").textContent = ends.map(inWords).join(" · ") || ($("period").selectedOptions[0] ?? $("period").options[0]).text;
  $("only-figure").disabled = !chosen.hook;
  $("clear").disabled = !Object.keys(chosen).length;
}

function localMinute(time) {
  const date = new Date(time);
  return isNaN(date) ? "" : new Date(date - date.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16);
}

// Times go into the address in UTC, so that a link means the same in every time zone.
function valueOf(field) {
  if (field.type === "checkbox") return field.checked ? "1" : "";
  if (field.type !== "datetime-local" || !field.value) return field.value.trim();
  return new Date(Date.parse(field.value) + (field.name === "until" ? MINUTE_MS - 1 : 0)).toISOString();
}

function onEdit({ target: field }) {
  const displaced = { period: NO_PERIOD, since: { period: "" }, until: { period: "" } }[field.name];
  const filters = { ...chosen, ...displaced, [field.name]: valueOf(field) };
  choose(addressOf(filters.hook ? filters : { ...filters, figure: "" }), field);
}

$("times").onchange = $("filters").onchange = onEdit;
$("clear").onclick = () => choose(addressOf({}));
addEventListener("popstate", () => followAddress());
