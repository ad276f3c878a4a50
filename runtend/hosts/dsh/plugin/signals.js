// Picks out the rows of a session's log that bear on its tool surface. The link decides what they mean.

import { SOURCE_KIND } from "./delivery.js";
import { HATCH_KIND } from "./hatch.js";

export const LOCKED = "is locked in this session";
const KEPT_AT_EACH_END = 16_000; // A model request waits while the link reads these.
const SIGNAL_OF_SOURCE = { user: "user", [HATCH_KIND]: "user", [SOURCE_KIND]: "ours" };
const NOT_A_FUNCTION = /tools\W+(\w+)\W* is not a function/;
const QUOTED_NAME = /"([\w-]+)"/;

export function signalsOf({ type, data }) {
  switch (type) {
    case "user/message":
      return signalsOfMessage(data);
    case "assistant/message":
      return [{ kind: "reply" }];
    case "tool/call":
    case "tool/ptc-dispatch":
      return [{ kind: "call" }, ...signalsOfUnlocking(data), ...signalsOfResult(data)];
    case "tool/result":
      return signalsOfResult(data.message, data.error?.code);
    default:
      return [];
  }
}

export function signalsOfMessage({ source, content }) {
  const kind = SIGNAL_OF_SOURCE[source?.kind];
  if (!kind) return [];
  return [{ kind, text: textOf(content) }];
}

function signalsOfUnlocking(call) {
  if (call.name !== "dev_tool_search") return [];
  const unlock = argumentsOf(call)?.unlock;
  if (!Array.isArray(unlock)) return [];
  return [{ kind: "unlock", text: unlock.join(" ") }];
}

function argumentsOf(call) {
  if (typeof call.arguments !== "string") return call.arguments;
  try {
    return JSON.parse(call.arguments);
  } catch {
    return null; // The model's arguments were not JSON, and DSH has told it so.
  }
}

function signalsOfResult({ isError, content }, errorCode) {
  if (!isError) return [];
  const name = missingTool(textOf(content), errorCode);
  if (!name) return [];
  return [{ kind: "unknown_tool", text: name }];
}

/** Returns the name of the tool, if this error says that the model has called one that it does not have. */
function missingTool(error, code) {
  const calledInCode = NOT_A_FUNCTION.exec(error);
  if (code === "CODE_RUN_FAILED" && calledInCode) return calledInCode[1];
  if (code === "UNKNOWN_TOOL" || error.includes(LOCKED)) return QUOTED_NAME.exec(error)?.[1];
  return null;
}

function textOf(blocks) {
  const textBlocks = (blocks ?? []).filter((block) => block.type === "text");
  let text = textBlocks.map((block) => block.text).join("\n");
  if (text.length > 2 * KEPT_AT_EACH_END) {
    text = `${text.slice(0, KEPT_AT_EACH_END)}\n${text.slice(-KEPT_AT_EACH_END)}`;
  }
  return text.toWellFormed();
}
