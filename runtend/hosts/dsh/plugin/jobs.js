// Tells the link about DSH's jobs, and reads those that it follows with a cursor of our own.

import { safely } from "./safely.js";

const MARK = "DSH_RUNTEND_CALL"; // DSH tells nobody a job's process id, so the link finds it by this variable.
const KEPT_CALLS = 200;

export class Jobs {
  #cursors = new Map(); // By job id: {session, next}.
  #calls = new Map(); // The latest calls that start jobs, by session and command.

  constructor(ctx, link) {
    this.ctx = ctx;
    this.link = link;
    const noteCall = safely((exec) => this.#noteCall(exec));
    ctx.on("tools/execute", (exec, next) => {
      noteCall(exec);
      return next();
    });
    ctx.inject(["shellEnv"], ({ shellEnv }) => {
      const variables = { [MARK]: { description: "The tool call that started this process" } };
      shellEnv.register({ name: "runtend", variables, resolve: (exec) => ({ [MARK]: String(exec.callId) }) });
    });
    const onEvent = safely((event) => this.#onEvent(event));
    ctx.effect(() => ctx.jobs.events.subscribe({ owners: "all" }, onEvent));
  }

  /** Returns the session's jobs, as the link wants them when a session opens. */
  list(session) {
    const own = this.ctx.jobs.list(session).filter((job) => job.owner === session);
    return own.map((job) => this.#describe(job));
  }

  isForeground(job) {
    return Boolean(this.#callOf(job)?.waits);
  }

  /** Notes that the job's call has returned while the job goes on. */
  movedToBackground(job) {
    const call = this.#callOf(job);
    if (call) call.waits = false;
    this.#announce(job);
  }

  /** Follows nothing, until a new link says what it wants. */
  reset() {
    this.#cursors.clear();
  }

  follow({ job, session, cursor }) {
    this.#cursors.set(job, { session, next: cursor });
    try {
      this.#read(job);
      const current = this.ctx.jobs.get(job, session);
      if (current.finishedAt) this.#settled(current);
    } catch {
      // DSH has dropped the job meanwhile.
      this.#cursors.delete(job);
      this.link.send({ op: "job_end", session, job });
    }
  }

  unfollow({ job }) {
    this.#cursors.delete(job);
  }

  /** DSH then wakes the owner with a notice of its own, which carries the reason. */
  stop({ job, session, reason }) {
    this.ctx.jobs.kill(job, session, reason);
  }

  #noteCall({ agent, arguments: args, callId }) {
    if (typeof args?.command !== "string") return;
    const { description, workdir } = args;
    this.#calls.set(callKey(agent?.id, args.command), { description, workdir, callId, waits: !args.run_in_background });
    if (this.#calls.size > KEPT_CALLS) {
      const [oldest] = this.#calls.keys();
      this.#calls.delete(oldest);
    }
  }

  #callOf(job) {
    return this.#calls.get(callKey(job.owner, job.label));
  }

  #onEvent({ type, job, id }) {
    if (type === "output") {
      // While the link is behind, the cursor stays, and DSH's window decides what is lost.
      if (this.#cursors.has(id) && !this.link.full) this.#read(id);
    } else if (type === "registered" && job.owner) {
      this.#announce(job);
    } else if (type === "settled" && job.owner) {
      this.#settled(job);
    }
  }

  #announce(job) {
    this.link.send({ op: "job", session: job.owner, ...this.#describe(job) });
  }

  #describe(job) {
    const call = this.#callOf(job);
    const described = {
      job: job.id,
      kind: job.kind,
      command: job.label,
      description: String(call?.description ?? ""),
      workdir: String(call?.workdir ?? ""),
      started_at: job.startedAt / 1000,
      running: !job.finishedAt,
      foreground: this.isForeground(job),
    };
    if (call) described.mark = [MARK, String(call.callId)];
    return described;
  }

  #read(job) {
    const cursor = this.#cursors.get(job);
    const { chunks, next, lossy } = this.ctx.jobs.readAt(job, cursor.next, cursor.session);
    if (!chunks.length) return;

    const pieces = chunks.map(pieceOf);
    // DSH keeps a bounded window, and has two ways of saying that something fell out of it.
    if (lossy || chunks[0].gapBefore) pieces[0].lost = Math.max(chunks[0].at - cursor.next, 0);
    const sent = this.link.send({ op: "output", session: cursor.session, job, pieces, next });
    if (sent) cursor.next = next;
  }

  #settled(job) {
    if (this.#cursors.has(job.id)) safely(() => this.#read(job.id))();
    this.#cursors.delete(job.id);

    const end = { op: "job_end", session: job.owner, job: job.id, killed: job.status === "killed" };
    const detail = job.detail ?? "";
    const exitCode = /exit code: (-?\d+)/.exec(detail);
    if (exitCode) end.exit_code = Number(exitCode[1]);
    const signal = /signal: (SIG[A-Z0-9]+)/.exec(detail);
    if (signal) end.signal = signal[1];
    this.link.send(end);
  }
}

function callKey(session, command) {
  return `${session} ${command}`;
}

function pieceOf({ text, channel, gapBefore }) {
  const piece = { source: channel ?? "stdout", text };
  if (gapBefore) piece.lost = 0; // To the link, that is a loss of unknown size.
  return piece;
}
