// Forwards the rows of each session's log. The link translates them, with the code that `runtend replay` uses.

import { safely } from "./safely.js";

/** `rowTypes` are those that the link reads. Some of the others are large. */
export function forwardEvents(ctx, link, rowTypes) {
  ctx.on(
    "session/event",
    safely((session, row) => {
      if (!rowTypes.includes(row.type)) return;
      const rows = [...callsOf(session, row), row].map(withoutStream);
      link.sendSoon({ op: "rows", session: session.id, rows });
    }),
  );
  // This alone is not in the log.
  ctx.on(
    "agent/status",
    safely(({ agent, status }) => {
      if (status === "idle") link.sendSoon({ op: "event", session: agent.id, event: { type: "idle" } });
    }),
  );
}

/** Sends the rows of the latest step, or the end of the last turn. They say what the session is waiting for. */
export function recall(link, session, rowTypes) {
  const rows = [];
  for (let seq = session.seq - 1; seq >= 0; seq -= 1) {
    const row = session.eventAt(seq);
    if (rowTypes.includes(row.type)) rows.push(withoutStream(row));
    if (row.type === "assistant/message" || row.type === "turn/end") break;
  }
  if (rows.length) link.send({ op: "recalled", session: session.id, rows: rows.reverse() });
}

/** A call goes again with its result, since the link may have been restarted between the two. */
function callsOf(session, row) {
  if (row.type !== "tool/result") return [];
  const cited = (row.sourceEventSeqs ?? []).map((seq) => session.eventAt(seq));
  return cited.filter((source) => source?.type === "tool/call");
}

/** A reply's `stream` repeats all of it, a chunk at a time. */
function withoutStream(row) {
  return { ...row, data: { ...row.data, stream: undefined } };
}
