export default function (pi) {
  const context = []; // It goes with the next prompt or result.
  const forTheModel = (content) => ({ customType: "kward-host", content, display: false });
  const tell = (ctx, message) => (ctx.hasUI ? ctx.ui.notify(message, "warning") : console.error(message));

  async function send(name, event, ctx, otherwise) {
    const { cwd, hasUI, sessionManager: session } = ctx;
    const about = { cwd, hasUI, sessionId: session?.getSessionId(), sessionFile: session?.getSessionFile?.() };
    const answer = await relay(name, { event, ctx: about }, cwd, otherwise);
    if (answer.message) tell(ctx, answer.message);
    if (answer.context) context.push(answer.context);
    return answer;
  }

  pi.on("session_start", async (event, ctx) => { await send("session_start", event, ctx); });

  pi.on("input", async (event, ctx) => {
    const answer = await send("input", { text: event.text }, ctx);
    if (answer.decision === "allow") return "prompt" in answer ? { action: "transform", text: answer.prompt } : undefined;
    tell(ctx, answer.reason);
    return { action: "handled" };
  });

  pi.on("before_agent_start", () => (context.length ? { message: forTheModel(context.splice(0).join("\n\n")) } : undefined));

  pi.on("tool_call", async (event, ctx) => {
    const { decision, reason, input } = await send("tool_call", event, ctx, deny);
    if (decision === "deny") return { block: true, reason };
    if (decision === "ask") {
      const question = `${reason}\n\n${event.toolName} ${JSON.stringify(input ?? event.input)}`;
      if (!(await ctx.ui.confirm("Allow this call?", question))) return { block: true, reason: `The user declined: ${reason}` };
    }
    if (input) refill(event.input, input);
  });

  pi.on("tool_result", async (event, ctx) => {
    const { result } = await send("tool_result", { ...event, details: undefined, structuredContent: undefined }, ctx, withhold);
    const more = event.parentToolCallId ? [] : context.splice(0); // A script reads that result, and not the model.
    if (result || more.length) return { content: [...asBlocks(result ?? event.content), ...more.flatMap(asBlocks)] };
  });

  pi.on("agent_end", async (event, ctx) => {
    const last = event.messages.at(-1);
    if (last?.stopReason !== "stop") return; // The user stopped the turn, or it failed.
    const { decision, reason } = await send("agent_end", { messages: [last] }, ctx);
    if (decision === "deny") pi.sendMessage(forTheModel(reason), { deliverAs: "followUp", triggerTurn: true });
  });

  pi.on("session_before_compact", async ({ customInstructions }, ctx) => {
    const { decision, reason } = await send("session_before_compact", { customInstructions }, ctx);
    if (decision === "allow") return;
    tell(ctx, reason);
    return { cancel: true };
  });

  pi.on("session_compact", async (_, ctx) => { await send("session_compact", {}, ctx); });
}
