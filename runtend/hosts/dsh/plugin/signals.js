// The events of a session's log that bear on its tool surface. The link decides what they mean.

import { SOURCE_KIND } from "./delivery.js";
import { textOf } from "./events.js";

export const LOCKED = "is locked in this session";

export function signalsOf({ type, data }) {
  switch (type) {
    case "user/message":
      return signalsOfMessage(data);
    case "assistant/message":
      return [{ kind: "reply" }];
    case "tool/call":
    case "tool/ptc-dispatch":
      return [{ kind: "call" }, ...unlocking(data), ...refusal(data.isError, data)];
    case "tool/result":
      return refusal(data.message.isError, data.message, data.error?.code);
    default:
      return [];
  }
}

export function signalsOfMessage({ source, content }) {
  const kind = { user: "user", "runtend-hatch": "user", [SOURCE_KIND]: "ours" }[source?.kind];
  return kind ? [{ kind, text: textOf(content) }] : [];
}

function unlocking({ name, arguments: args }) {
  try {
    const { unlock } = name === "dev_tool_search" ? (typeof args === "string" ? JSON.parse(args) : args) : {};
    return Array.isArray(unlock) ? [{ kind: "unlock", text: unlock.join(" ") }] : [];
  } catch {
    return []; // The model's arguments were not JSON, and DSH has told it so.
  }
}

function refusal(isError, { content }, code) {
  if (!isError) return [];
  const text = textOf(content);
  const inCode = code === "CODE_RUN_FAILED" && /tools\W+(\w+)\W* is not a function/.exec(text)?.[1];
  const name = inCode || ((code === "UNKNOWN_TOOL" || text.includes(LOCKED)) && /"([\w-]+)"/.exec(text)?.[1]);
  return name ? [{ kind: "unknown_tool", text: name }] : [];
}
