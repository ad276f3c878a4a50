// Puts messages in front of the model, and knows when that has really happened.

import { randomUUID } from "node:crypto";

import { later, report, safely } from "./safely.js";
import { Waits } from "./waits.js";

export const SOURCE_KIND = "runtend"; // DSH fails the turn on its own former kind, "plugin".
const ID_PREFIX = "runtend-";
const MAX_SUMMARY_CHARS = 120;
const AFTER_CANCEL_MS = 50;

export class Delivery {
  #pending = new Map(); // By DSH's message id: {session, message, wakes}.

  constructor(ctx, link, jobs) {
    this.ctx = ctx;
    this.link = link;
    ctx.on(
      "session/event",
      safely((_, row) => {
        if (row.type === "user/message") this.#logged(row.data.id);
      }),
    );
    ctx.on(
      "agent/inbox/discarded",
      safely(({ message }) => this.#discarded(message.id)),
    );
    ctx.on(
      "agent/disposed",
      safely(({ agent }) => this.#forget(agent.id)),
    );
    this.waits = new Waits(ctx, jobs, (session) => this.#hasReminderFor(session));
  }

  deliver({ session, id, text, wakes }) {
    const agent = this.ctx.agents.get(session);
    const message = buildMessage(ID_PREFIX + id, text);
    if (!agent || this.#pending.has(message.id)) return;
    // Before a reload it may have been shown, with the receipt lost. DSH itself would show it again.
    if (isInLog(agent.session, message)) {
      this.link.sendSoon({ op: "seen", message: id });
      return;
    }

    this.#pending.set(message.id, { session, message, wakes });
    try {
      if (wakes) {
        agent.steer(message);
      } else {
        agent.inject(message);
      }
    } catch (error) {
      report(error); // DSH still holds it from before a reload.
    }
    this.link.sendSoon({ op: "delivered", message: id });
    if (wakes) this.waits.release(session);
  }

  /** Shows a notice that the monitor knows nothing of. It wakes nobody. */
  tell({ session, text }) {
    this.ctx.agents.get(session)?.inject(buildMessage(randomUUID(), text));
  }

  withdraw({ session, id }) {
    const wasPending = this.#pending.delete(ID_PREFIX + id);
    if (wasPending) this.ctx.agents.get(session)?.inbox.remove(ID_PREFIX + id);
  }

  #hasReminderFor(session) {
    return [...this.#pending.values()].some((pending) => pending.wakes && pending.session === session);
  }

  /** A message that is in the session's log is in the model's next request. */
  #logged(id) {
    this.#pending.delete(id);
    if (id?.startsWith(ID_PREFIX)) this.link.sendSoon({ op: "seen", message: id.slice(ID_PREFIX.length) });
  }

  /** A user's cancel drops what is pending. It comes with their next turn instead, and starts none. */
  #discarded(id) {
    const pending = this.#pending.get(id);
    if (!pending) return;
    pending.wakes = false;
    later(() => {
      if (this.#pending.has(id)) this.ctx.agents.get(pending.session)?.inject(pending.message);
    }, AFTER_CANCEL_MS);
  }

  #forget(session) {
    for (const [id, pending] of this.#pending) {
      if (pending.session === session) this.#pending.delete(id);
    }
  }
}

function isInLog(session, message) {
  return session.snapshotEvents().some((row) => row.type === "user/message" && row.data.id === message.id);
}

function buildMessage(id, text) {
  const [firstLine] = text.split("\n");
  const source = { kind: SOURCE_KIND, form: "notice", summary: firstLine.slice(0, MAX_SUMMARY_CHARS) };
  return { id, role: "user", content: [{ type: "text", text }], source };
}
