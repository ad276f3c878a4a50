// A mod for Claude Code. A reminder would wait for the running command, so this ends the turn.
// Claude Code then moves that command to the background, and starts the next turn with the reminder.

const PATIENCE_MS = 2000; // A short command may finish.
const URGENT = /^\[runtend\] (reminder|stop) /;

export function register(on) {
  let turnId = null;
  let unread = false;
  const commands = new Set();
  const asking = new Set(); // Ending the turn would dismiss these calls' permission prompts.

  on("turn.start", ($, event, next) => {
    [turnId, unread] = [event.turnId, false];
    return next(event);
  });
  on("tool.call", async ($, event, next) => {
    if (event.tool === "Bash" && !event.agentId) commands.add(event.tool_use_id);
    try {
      return await next(event);
    } finally {
      commands.delete(event.tool_use_id);
      asking.delete(event.tool_use_id);
      if (!event.agentId) unread = false;
    }
  });
  on("tool.check", async ($, event, next) => {
    const result = await next(event);
    if (result.decision === "ask" && event.tool_use_id) asking.add(event.tool_use_id);
    return result;
  });
  // The only sign that the user has said yes.
  on("ui.render", { component: "ToolProgress" }, ($, event, next) => {
    asking.delete(event.props.tool_use_id);
    return next(event);
  });
  on("session.receive", ($, event, next) => {
    async function release() {
      if (!unread) return;
      if (commands.size && !asking.size) await $.turn.abort({ turnId });
      else $.clock.after(PATIENCE_MS, release);
    }
    if (!unread && URGENT.test(event.text)) {
      unread = true;
      $.clock.after(PATIENCE_MS, release);
    }
    return next(event);
  });
}
