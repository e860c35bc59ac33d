
// The form that tries an event. What it shows is always about the event and payload that are in it, and the server as it is.

let trial = null; // Aborts the request under way.
let verdict = null; // Stands for the answer that is shown.
let isTyped = false; // The payload is the user's own, and no sample.

function drawEvents() {
  const chosen = $("event").value || state.hooks[0]?.event || "shell_command_before";
  const names = [...new Set([...Object.keys(state.samples), chosen])].sort();
  $("event").replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  if (!$("payload").value && !isTyped) showSample();
}

function showSample() {
  isTyped = false;
  $("payload").value = JSON.stringify(state.samples[$("event").value] ?? {}, null, 2);
  forgetTrial();
}

function forgetTrial() {
  trial?.abort();
  verdict = null;
  $("outcome").replaceChildren();
}

function reviewTrial() {
  if (verdict && isOutdated(verdict)) forgetTrial();
}

async function tryEvent() {
  forgetTrial();
  trial = new AbortController();
  const { signal } = trial;
  let shown, isAboutReaching;
  try {
    const sent = JSON.parse($("payload").value);
    $("outcome").replaceChildren(text("hint working", "Waiting for the hooks…"));
    const event = { name: $("event").value, payload: sent, frontend: { name: "page" } };
    shown = outcomeLines(await call("page/try", event, signal));
  } catch (error) {
    const lead = error instanceof SyntaxError ? "The payload is not JSON: " : "";
    shown = [text("problem", lead + error.message, "p")];
    isAboutReaching = error instanceof NoAnswer;
  }
  if (signal.aborted) return;
  $("outcome").replaceChildren(...shown);
  verdict = { isAboutReaching };
  await refresh();
}

function outcomeLines(outcome) {
  const asks = outcome.trace.filter((run) => run.applied && run.decision === "ask").map((run) => run.message);
  const messages = new Set([outcome.message, ...(outcome.decision === "ask" ? asks : [])].filter(Boolean));
  const changed = Object.entries(outcome.changes);
  const notes = [
    ...outcome.warnings.map((each) => `Warning: ${each}`),
    ...outcome.context.map((each) => `Context: ${each}`),
    ...changed.map(([key, value]) => `New ${key}: ${JSON.stringify(value)}`),
  ];
  if (outcome.decision === "ask" && changed.length) notes.push("Kward would get a deny, since its reply cannot both ask and modify.");
  return [
    row(badge(outcome.decision), text("said", outcome.trace.length || outcome.by_policy ? [...messages].join("\n") : "No hook ran.")),
    ...runLines(outcome.trace.map((run) => ({ ...run, hook: run.id, milliseconds: run.duration_ms })), outcome.disabled),
    ...(outcome.by_policy ? [row(text("name", "permissions"), badge(outcome.decision))] : []),
    ...notes.map((each) => text("said hint", each)),
  ];
}

onSubmit("try", tryEvent);
$("event").onchange = () => (isTyped ? forgetTrial() : showSample());
$("sample").onclick = showSample;
$("payload").oninput = () => {
  isTyped = true;
  forgetTrial();
};
