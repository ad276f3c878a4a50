// Holds back the result of a filtered command for a moment, so that a reminder about it is in the very next request.

import { report } from "./safely.js";

const FILTERED = /\|&? ?(?:tail|grep)/; // As in the tap's prelude.
const PATIENCE_MS = 2500;

export function examineFilteredCalls(ctx, link) {
  ctx.on("tools/execute", async (exec, next) => {
    const { command, run_in_background: inBackground } = exec?.arguments ?? {};
    if (typeof command !== "string" || !FILTERED.test(command) || inBackground || !exec.agent) return next();

    const call = { op: "examine", session: exec.agent.id, call: String(exec.callId), command };
    // The tap leaves nothing for a link that is still starting. It answers once it has opened the session.
    if (link.isStarting) await link.ask({ ...call, shown: "" }, PATIENCE_MS).catch(report);

    const result = await next();
    if (result?.value?.kind === "foreground" && !link.full) {
      await link.ask({ ...call, shown: textOf(result) }, PATIENCE_MS).catch(report);
    }
    return result;
  });
}

function textOf(result) {
  return (result.content ?? []).map((block) => block?.text ?? "").join("\n");
}
