
// The tables of hooks and of LXZ files, with their switches.

const HOOK_COLUMNS = ["On", "Hook", "Order", "Language", "On failure", "Runs", "Mean time"];

const heading = (names) => make("thead", {}, make("tr", {}, ...names.map((name) => make("th", { scope: "col" }, name))));
const cell = (className, ...children) => make("td", { className }, ...children);

// On a narrow screen there is no heading, so the cell shows its label itself.
function labelledCell(label, className, ...children) {
  const element = cell(className, ...children);
  element.dataset.label = label;
  return element;
}

function drawHooks() {
  const groups = [...Map.groupBy(state.hooks, (hook) => hook.event)].sort(([a], [b]) => a.localeCompare(b));
  const title = (event) => make("tr", {}, make("th", { colSpan: HOOK_COLUMNS.length, scope: "rowgroup" }, event));
  $("hooks").replaceChildren(
    heading(HOOK_COLUMNS),
    ...groups.map(([event, hooks]) => make("tbody", {}, title(event), ...hooks.map(hookRow))),
  );
  $("hooks").hidden = !groups.length;
  $("no-hooks").hidden = groups.length > 0 || !state.works;
  $("locked").hidden = state.allow_changes || !groups.length;
}

function hookRow(hook) {
  const match = Object.entries(hook.match).map(([key, value]) => `${key}: ${value}`).join(", ");
  const namesakes = state.hooks.filter((each) => each.id === hook.id);
  const isShared = namesakes.length > 1;
  const toggle = switchFor(`${hook.id} on ${hook.event}`, hook.enabled, (enabled) => {
    if (isShared && !confirmShared(namesakes, enabled)) toggle.checked = !enabled;
    else change("page/switch", { id: hook.id, enabled });
  });
  toggle.disabled ||= hook.file_is_off;
  const line = make("tr", { className: hook.enabled ? "" : "off", title: hook.place },
    cell("switch", toggle),
    cell("about",
      text("name", hook.id),
      text("hint", hook.description || match),
      isShared && text("hint", `${namesakes.length} hooks have this id, and share one switch.`),
      hook.observed && badge("observed")),
    labelledCell("Order", "", hook.order),
    cell("", badge(hook.language)),
    labelledCell("On failure", "", badge(hook.failure_policy)),
    labelledCell("Runs", "figure"),
    labelledCell("Mean time", "figure"));
  line.dataset.index = state.hooks.indexOf(hook);
  return line;
}

function confirmShared(hooks, enabled) {
  const list = hooks.map((hook) => `${hook.event}, in ${hook.place}`).join("\n");
  return confirm(`This turns ${enabled ? "on" : "off"} all ${hooks.length} hooks with the id ${hooks[0].id}:\n\n${list}`);
}

function drawFigures() {
  const mean = ({ runs, milliseconds }) => (runs ? milliseconds / runs : 0);
  const slowest = Math.max(...state.hooks.map((hook) => mean(hook.tally)));
  for (const line of $("hooks").querySelectorAll("tr[data-index]")) {
    const { tally } = state.hooks[line.dataset.index];
    const [runs, time] = line.querySelectorAll(".figure");
    const bar = make("div", { className: "bar" });
    bar.style.setProperty("--share", `${tally.runs ? Math.ceil((100 * mean(tally)) / slowest) : 0}%`);
    runs.replaceChildren(tally.runs.toLocaleString(), tally.failures ? text("hint", `, ${tally.failures} failed`, "span") : "");
    time.replaceChildren(tally.runs ? duration(mean(tally)) : "–", bar);
  }
}

function drawLxz() {
  const files = state.lxz ?? [];
  const toggle = (hook) => switchFor(hook.file, hook.enabled, (enabled) => change("api/hooks/toggle", { name: hook.name, enabled }));
  const line = (hook) => make("tr", {},
    cell("switch", !hook.error && toggle(hook)),
    cell("about", text("name", hook.file), text("problem", hook.error)),
    cell("", !hook.error && hook.event),
    cell("", badge(hook.trusted ? "trusted" : "untrusted")));
  $("lxz").replaceChildren(heading(["On", "File", "Event", "Trust"]), make("tbody", {}, ...files.map(line)));
  $("lxz-card").hidden = !files.length;
}

function switchFor(ariaLabel, checked, onSwitch) {
  const onchange = (event) => onSwitch(event.target.checked);
  return make("input", { type: "checkbox", role: "switch", ariaLabel, checked, disabled: !state.allow_changes, onchange });
}
