
// The tables of hooks and of LXZ files, with their switches.

function drawHooks() {
  const groups = [...Map.groupBy(state.hooks, (hook) => hook.event)].sort(([a], [b]) => a.localeCompare(b));
  const title = (event) => make("tr", {}, make("th", { colSpan: 2, scope: "rowgroup" }, event));
  $("hooks").replaceChildren(...groups.map(([event, hooks]) => make("tbody", {}, title(event), ...hooks.map(hookRow))));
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
  return make("tr", { className: hook.enabled ? "" : "off", title: hook.place },
    cell("switch", toggle),
    cell("about",
      row(text("name", hook.id), hook.observed && badge("observed"), badge(hook.language)),
      text("hint", hook.description || match),
      text("hint", `Order ${hook.order} · on failure: ${hook.failure_policy}`),
      isShared && text("hint", `${namesakes.length} hooks have this id, and share one switch.`)));
}

function confirmShared(hooks, enabled) {
  const list = hooks.map((hook) => `${hook.event}, in ${hook.place}`).join("\n");
  return confirm(`This turns ${enabled ? "on" : "off"} all ${hooks.length} hooks with the id ${hooks[0].id}:\n\n${list}`);
}

function drawLxz() {
  const files = state.lxz ?? [];
  const toggle = (hook) => switchFor(hook.file, hook.enabled, (enabled) => change("api/hooks/toggle", { name: hook.name, enabled }));
  const line = (hook) => make("tr", {},
    cell("switch", !hook.error && toggle(hook)),
    cell("about",
      row(text("name", hook.file), badge(hook.trusted ? "trusted" : "untrusted")),
      hook.error ? text("problem", hook.error) : text("hint", hook.event)));
  $("lxz").replaceChildren(make("tbody", {}, ...files.map(line)));
  $("lxz-card").hidden = !files.length;
}

async function reloadHooks() {
  const button = $("reload");
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true"; // A button that is really disabled would lose the focus.
  say("reloaded", "Reloading…", "hint working");
  const isDone = await change("api/hooks/reload", {});
  button.ariaDisabled = null;
  if (isDone) say("reloaded", `Reloaded ${counted(state.hooks.length, "hook")} at ${new Date().toLocaleTimeString()}.`, "hint done");
  else say("reloaded", "");
}

function switchFor(ariaLabel, checked, onSwitch) {
  const onchange = (event) => onSwitch(event.target.checked);
  return make("input", { type: "checkbox", role: "switch", ariaLabel, checked, disabled: !state.allow_changes, onchange });
}

$("reload").onclick = reloadHooks;
