// Calls DSH's model once, with no tools and outside any session. It is also a plugin of its own, for a terminal.

import { readFileSync } from "node:fs";

const SMALL = { provider: "deepseek-official", model: "deepseek-flash" };
const MAX_TOKENS = 300;
const DEFAULT_TIMEOUT_S = 600;

/** Resolves to `{text, tokens, model}` or `{error}`. */
export async function askModel(llm, { system, text, timeout_s = DEFAULT_TIMEOUT_S }, sessionRoute = SMALL) {
  const route = cheapestRoute(sessionRoute);
  const messages = [{ id: "runtend", role: "user", content: [{ type: "text", text }], source: { kind: "runtend" } }];
  const answer = { text: "", tokens: 0, model: route.model };
  try {
    const signal = AbortSignal.timeout(Math.ceil(timeout_s * 1000));
    for await (const chunk of llm.stream({ ...route, system, messages, maxTokens: MAX_TOKENS, signal })) {
      if (chunk.type === "text-delta") answer.text += chunk.text;
      if (chunk.type === "usage") answer.tokens = chunk.usage.inputTokens + chunk.usage.outputTokens;
      if (chunk.type === "finish" && chunk.reason?.failure) return { error: JSON.stringify(chunk.reason.failure) };
    }
    return answer;
  } catch (error) {
    return { error: `${error?.code ?? ""} ${error?.message ?? error}` };
  }
}

/** Only DeepSeek's small model is known to us. With another provider, the session's own model is used. */
function cheapestRoute({ provider, model }) {
  if (provider.startsWith("deepseek")) return { provider, model: SMALL.model, reasoningEffort: "off" };
  return { provider, model };
}

export const inject = ["llm"];

/** As a plugin, it prints the answer to the question in a file, and ends DSH. */
export function apply(ctx, config) {
  const ask = async () => {
    await ctx.get("loader")?.await?.(); // Providers are plugins too.
    return askModel(ctx.llm, JSON.parse(readFileSync(config.question, "utf8")));
  };
  ask()
    .catch((error) => ({ error: String(error) }))
    .then((answer) => process.stdout.write(`${JSON.stringify(answer)}\n`, () => process.exit(0)));
}
