
// The form that tries an event. What it shows is always about the event and payload that are in it.

let trial = null; // Aborts the request under way.

function drawEvents() {
  const chosen = $("event").value || state.hooks[0]?.event || "shell_command_before";
  const names = [...new Set([...Object.keys(state.samples), chosen])].sort();
  $("event").replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  if (!$("payload").value) showSample();
}

function showSample() {
  $("payload").value = JSON.stringify(state.samples[$("event").value] ?? {}, null, 2);
  forgetTrial();
}

function forgetTrial() {
  trial?.abort();
  $("outcome").replaceChildren();
}

async function tryEvent() {
  forgetTrial();
  trial = new AbortController();
  const { signal } = trial;
  let shown;
  try {
    const sent = JSON.parse($("payload").value);
    $("outcome").replaceChildren(text("hint", "Waiting for the hooks…"));
    const event = { name: $("event").value, payload: sent, frontend: { name: "page" } };
    shown = outcomeLines(await call("page/try", event, signal), sent);
  } catch (error) {
    const lead = error instanceof SyntaxError ? "The payload is not JSON: " : "";
    shown = [text("problem", lead + error.message, "p")];
  }
  if (signal.aborted) return;
  $("outcome").replaceChildren(...shown);
  await refresh();
}

function outcomeLines(outcome, sent) {
  const asks = outcome.trace.filter((run) => run.applied && run.decision === "ask").map((run) => run.message);
  const messages = new Set([outcome.message, ...(outcome.decision === "ask" ? asks : [])].filter(Boolean));
  const changed = Object.entries(outcome.payload).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(sent[key]));
  const notes = [
    ...outcome.warnings.map((each) => `Warning: ${each}`),
    ...outcome.context.map((each) => `Context: ${each}`),
    ...changed.map(([key, value]) => `New ${key}: ${JSON.stringify(value)}`),
  ];
  if (outcome.decision === "ask" && changed.length) notes.push("Kward would get a deny, since its reply cannot both ask and modify.");
  return [
    row(badge(outcome.decision), text("said", outcome.trace.length ? [...messages].join("\n") : "No hook ran.")),
    ...outcome.trace.map(runLine),
    ...outcome.disabled.map((id) => row(text("name", id), badge("disabled"))),
    ...notes.map((each) => text("said hint", each)),
  ];
}

function runLine(run) {
  const marks = [run.observed && badge("observed"), run.failed && badge("failed")];
  return row(text("name", run.id), ...marks, badge(run.decision), text("hint", duration(run.duration_ms)));
}

onSubmit("try", tryEvent);
$("event").onchange = showSample;
$("payload").oninput = forgetTrial;
