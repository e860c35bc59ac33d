
// What one item of the list of decisions looks like, and what it shows when it is opened.

const ANSWERS = new Map([
  ["approved", "The user approved it."],
  ["approved afterwards", "The user approved it afterwards, for one repeat."],
  ["declined", "A hook asked, and the user declined."],
  ["nobody to ask", "A hook asked, and there was nobody to ask."],
  ["not needed", "Nobody was asked, since this event cannot be stopped."],
  ["forwarded", "The ask went on to the caller. No yes is on record."],
]);
const SWITCHES = new Map([["disable", "switched off"], ["enable", "switched on"]]);

const narrowedBy = (name, value) => linkToCalls({ ...chosen, [name]: value }, value, { title: `Only this ${name}` });

function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return make("time", { className: "hint", dateTime: time }, isToday ? date.toLocaleTimeString() : date.toLocaleString());
}

function callItem(found) {
  if (SWITCHES.has(found.decision)) {
    return make("li", {}, row(badge(SWITCHES.get(found.decision)), text("name", found.hook), when(found.time)));
  }
  const isUnguarded = found.unguarded.length > 0;
  const marks = [found.answer === "approved" && "approved", found.refused && "refused", isUnguarded && "unguarded"];
  // A refusal says itself what became of the ask, which then reached nobody.
  const answer = found.refused && found.answer === "forwarded" ? "" : ANSWERS.get(found.answer) ?? found.answer;
  return make("li", { className: isUnguarded ? "call unguarded" : "call" },
    row(badge(found.decision || "no result"), text("name", found.event), ...marks.map((mark) => mark && badge(mark)), when(found.time)),
    ...messageLines(found),
    text("said answer", answer),
    isUnguarded && text("said caution", `Not fully guarded: ${found.unguarded.join(", ")}.`),
    callerLine(found),
    opener(found));
}

// A hook that decided, failed or was observed is named even if it gave no message.
function messageLines({ hook: decider, messages, runs }) {
  const notes = new Map(decider ? [[decider, ""]] : []);
  for (const run of runs) {
    const would = run.observed && run.decision !== "allow" && `observed, would ${run.decision}`;
    if (would || run.failed) notes.set(run.hook, ` (${[run.failed && "failed", would].filter(Boolean).join(", ")})`);
  }
  const hadASay = (hook) => notes.has(hook) || runs.some((run) => run.hook === hook && run.decision !== "allow");
  const linkTo = (hook) => linkToCalls({ ...chosen, hook, figure: "" }, hook, { title: "Only this hook" });
  const silent = [...notes.keys()].filter((hook) => messages.every((message) => message.hook !== hook));
  return [...silent.map((hook) => ({ hook })), ...messages].map(({ hook, text: words }) =>
    make("div", { className: "said message" },
      make("span", { className: "name speaker" }, hadASay(hook) ? linkTo(hook) : hook),
      text("caution", notes.get(hook), "span"),
      words && ": ",
      words && make("bdi", {}, words)));
}

function callerLine({ frontend, session, workspace, id }) {
  return make("div", { className: "hint" },
    `From ${frontend || "an unknown caller"}`,
    ...(session ? [" · session ", narrowedBy("session", session)] : []),
    ...(workspace ? [" · ", narrowedBy("workspace", workspace)] : []),
    ...(id ? [" · ", linkToCalls({ id }, id, { title: "A link to this call" })] : []));
}

function opener(found) {
  const summary = make("summary", {}, `The call, and ${counted(found.runs.length, "hook run")}`);
  const details = make("details", {}, summary);
  let request;
  details.ontoggle = async () => {
    request?.abort();
    if (!details.open) return;
    const { signal } = (request = new AbortController());
    const recorded = make("div", { className: "recorded" }, text("hint working", "Looking for the call…", "p"));
    while (summary.nextSibling) summary.nextSibling.remove();
    details.append(...runLines(found.runs, found.disabled), recorded);
    const query = { id: found.id, event: found.event, until: found.time };
    const lines = await askAboutPast("call", query, AbortSignal.any([signal, search.request.signal]))
      .then(recordedLines, (error) => [text("problem", error.message, "p")]);
    recorded.replaceChildren(...lines);
  };
  return details;
}

function recordedLines({ call: recorded, why_not: whyNot }) {
  if (!recorded) return [text("said hint", whyNot, "p")];
  const block = (title, value) => [text("stage", title), make("pre", { tabIndex: 0 }, JSON.stringify(value, null, 2))];
  const rewrite = recorded.verdict?.rewrite ?? {};
  return [
    ...block(`The payload of ${recorded.event}${recorded.is_masked ? ", with secrets masked" : ""}`, recorded.payload),
    ...(Object.keys(rewrite).length ? block("What the hooks changed", rewrite) : []),
  ];
}

// The stages are named if there are several.
function runLines(runs, disabled) {
  const hasStages = runs.some((run) => run.event !== runs[0].event);
  const lines = runs.flatMap((run, index) => [
    hasStages && run.event !== runs[index - 1]?.event && text("stage", run.event),
    row(text("name", run.hook), run.observed && badge("observed"), run.failed && badge("failed"), badge(run.decision),
      text("hint", duration(run.milliseconds))),
  ]);
  return [...lines.filter(Boolean), ...disabled.map((id) => row(text("name", id), badge("disabled")))];
}

function saidItem({ time, message }) {
  return make("li", {}, row(badge("said"), text("name", "a plugin"), when(time)), text("said", message));
}

function gapItem(time) {
  return make("li", { className: "gap" }, "The server started at ", when(time), ". It decided nothing while it was down.");
}
