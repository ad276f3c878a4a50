// The agent's tools and the prompt section about them. The link checks the arguments and does the work.

import { readFileSync } from "node:fs";

const { tools, guidance } = JSON.parse(readFileSync(new URL("tools.json", import.meta.url), "utf8"));
const LATE_IN_THE_PROMPT = 9000; // It names the session, which would spoil the cache for all that follows.

export function registerTools(ctx, link, hatchery) {
  for (const { name, description, parameters } of tools) {
    ctx.tools.register({
      name,
      description,
      parameters,
      output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] },
      async execute(args, exec) {
        if (name === "spawn_session") hatchery.check(exec.agent);
        const call = { session: exec.agent?.id ?? "", call_id: exec.callId, tool: name, arguments: args ?? {} };
        const { text, error, hatch } = await link.call(call);
        if (error) throw new Error(error);
        return hatch ? hatchery.hatch(exec.agent, hatch) : text;
      },
    });
  }
  ctx.systemPrompt.section({
    name: "runtend",
    order: LATE_IN_THE_PROMPT,
    interpolate: false,
    text: (context) => guidance.replace("{session}", context?.agent?.id ?? "$DSH_SESSION_ID"),
  });
}
