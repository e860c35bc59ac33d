export const KwardHost = async ({ client, directory }) => {
  const sessions = new Map();
  const errors = new Map(); // By call: the text that the model may see of its error.
  let servers;

  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, { context: [] }).get(id);

  async function send(name, input, output, otherwise, more) {
    const session = sessionOf(input.sessionID);
    const answer = await relay(name, { input, output, session: session.info, servers, ...more }, directory, otherwise);
    if (answer.message) await tell(answer.message);
    if (answer.context) session.context.push(answer.context); // It goes with the next prompt or result.
    return answer;
  }

  async function tell(message) {
    try { await client.tui.showToast({ body: { message, variant: "warning" } }); } catch {}
  }

  return {
    config: async (config) => { servers = Object.keys(config.mcp ?? {}); },

    "chat.message": async (input, output) => {
      const session = sessionOf(input.sessionID);
      // opencode waits for no `event`, so the start is sent from here, where its context can still be added.
      await (session.started ??= send("session.created", input, {}, undefined, { resumed: !session.info }));
      const answer = await send("chat.message", input, output);
      if (answer.decision !== "allow") {
        await tell(answer.reason);
        throw new Error(answer.reason);
      }
      // A model can attach a file to a subagent's prompt, and that is a result of its `task` like any other.
      for (const part of session.info?.parentID ? output.parts.filter((part) => part.synthetic && part.text) : []) {
        const task = { tool: "task", sessionID: input.sessionID, callID: part.id, args: {} };
        part.text = (await send("tool.execute.after", task, { output: part.text }, withhold)).result ?? part.text;
      }
      const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic);
      if ("prompt" in answer) typed.forEach((part, index) => (part.text = index ? "" : answer.prompt));
      for (const [index, text] of session.context.splice(0).entries()) {
        const id = `${output.parts.at(-1)?.id ?? "prt_"}${index}`;
        output.parts.push({ id, sessionID: input.sessionID, messageID: output.message?.id, type: "text", text, synthetic: true });
      }
    },

    "tool.execute.before": async (input, output) => {
      const answer = await send("tool.execute.before", input, output, deny);
      if (answer.decision !== "allow") {
        errors.set(input.sessionID + input.callID, answer.reason);
        throw new Error(answer.reason);
      }
      if (answer.input) refill(output.args, answer.input);
    },

    "tool.execute.after": async (input, output) => {
      if (!output) return;
      const answer = await send("tool.execute.after", input, { output: output.output, content: output.content }, withhold);
      const context = sessionOf(input.sessionID).context.splice(0);
      if (output.content) output.content = [...asBlocks(answer.result ?? output.content), ...context.flatMap(asBlocks)];
      else output.output = [answer.result ?? output.output, ...context].join("\n\n");
    },

    // A tool that throws has no callback after it, so its error is checked on its way to the model.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const { tool, sessionID, callID, state } of messages.flatMap((message) => message.parts)) {
        if (state?.status !== "error") continue;
        if (!errors.has(sessionID + callID)) {
          const input = { tool, sessionID, callID, args: state.input };
          const answer = await send("tool.execute.after", input, { error: state.error }, withhold);
          errors.set(sessionID + callID, answer.result ?? state.error);
        }
        state.error = errors.get(sessionID + callID);
      }
    },

    "experimental.session.compacting": async (input) => {
      const answer = await send("experimental.session.compacting", input);
      if (answer.decision !== "allow") throw new Error(answer.reason);
    },

    "experimental.text.complete": async (input, output) => { sessionOf(input.sessionID).answer = output.text; },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") sessionOf(properties.info.id).info = properties.info;
      if (type === "session.compacted") await send(type, properties);
      if (type !== "session.idle") return;
      const session = sessionOf(properties.sessionID);
      const { answer } = session;
      if (answer === undefined) return; // The user stopped the turn, or it failed.
      delete session.answer;
      const { decision, reason } = await send(type, properties, {}, undefined, { answer });
      if (decision !== "deny") return;
      await client.session.promptAsync({ path: { id: properties.sessionID }, body: { parts: asBlocks(reason) } });
    },
  };
};
