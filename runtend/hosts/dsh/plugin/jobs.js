// Tells the link about DSH's jobs, and reads those that it follows with a cursor of our own.

import { safely } from "./safely.js";

const MARK = "DSH_RUNTEND_CALL"; // DSH tells nobody a job's process id, so the link finds it by this.

export class Jobs {
  #cursors = new Map(); // By job id: {session, next}.
  #descriptions = new Map(); // By session and command, from the calls that start jobs.

  constructor(ctx, link) {
    this.ctx = ctx;
    this.link = link;
    ctx.on("tools/execute", (exec, next) => {
      safely(() => this.#describe(exec))();
      return next();
    });
    ctx.inject(["shellEnv"], ({ shellEnv }) => {
      const variables = { [MARK]: { description: "The tool call that started this process" } };
      shellEnv.register({ name: "runtend", variables, resolve: (exec) => ({ [MARK]: String(exec.callId) }) });
    });
    ctx.effect(() =>
      ctx.jobs.events.subscribe(
        { owners: "all" },
        safely((event) => this.#onEvent(event)),
      ),
    );
  }

  /** The session's jobs, as the link wants them when a session opens. */
  list(session) {
    return this.ctx.jobs
      .list(session)
      .filter((job) => job.owner === session)
      .map((job) => this.#view(job));
  }

  isForeground(job) {
    return Boolean(this.#descriptions.get(`${job.owner} ${job.label}`)?.waits);
  }

  /** Its call has returned, and it goes on. */
  promoted(job) {
    const described = this.#descriptions.get(`${job.owner} ${job.label}`);
    if (described) described.waits = false;
    this.link.send({ op: "job", session: job.owner, ...this.#view(job) });
  }

  /** A new link will say what it follows. */
  reset() {
    this.#cursors.clear();
  }

  follow({ job, session, cursor }) {
    this.#cursors.set(job, { session, next: cursor });
    try {
      this.#read(job);
      const now = this.ctx.jobs.get(job, session);
      if (now.finishedAt) this.#settled(now);
    } catch {
      this.#cursors.delete(job);
      this.link.send({ op: "job_end", session, job }); // DSH has dropped it meanwhile.
    }
  }

  unfollow({ job }) {
    this.#cursors.delete(job);
  }

  /** DSH then wakes the owner with a notice of its own, which carries the reason. */
  stop({ job, session, reason }) {
    this.ctx.jobs.kill(job, session, reason);
  }

  #describe({ agent, arguments: args, callId }) {
    if (typeof args?.command !== "string") return;
    const { description, workdir } = args;
    this.#descriptions.set(`${agent?.id} ${args.command}`, {
      description,
      workdir,
      callId,
      waits: !args.run_in_background,
    });
    if (this.#descriptions.size > 200) this.#descriptions.delete(this.#descriptions.keys().next().value);
  }

  #onEvent({ type, job, id }) {
    // While the link is behind, the cursor stays, and DSH's window decides what is lost.
    if (type === "output" && this.#cursors.has(id) && !this.link.full) this.#read(id);
    else if (type === "registered" && job.owner) this.link.send({ op: "job", session: job.owner, ...this.#view(job) });
    else if (type === "settled" && job.owner) this.#settled(job);
  }

  #view(job) {
    const described = this.#descriptions.get(`${job.owner} ${job.label}`);
    return {
      job: job.id,
      kind: job.kind,
      command: job.label,
      description: String(described?.description ?? ""),
      workdir: String(described?.workdir ?? ""),
      started_at: job.startedAt / 1000,
      running: !job.finishedAt,
      foreground: this.isForeground(job),
      mark: described ? [MARK, String(described.callId)] : null,
    };
  }

  #read(job) {
    const cursor = this.#cursors.get(job);
    const { chunks, next, lossy } = this.ctx.jobs.readAt(job, cursor.next, cursor.session);
    if (!chunks.length) return;
    // DSH keeps a bounded window, and has two ways of saying that something fell out of it.
    const pieces = chunks.map(({ at, text, channel, gapBefore }, index) => ({
      source: channel ?? "stdout",
      text,
      lost: gapBefore || (lossy && index === 0) ? Math.max(index === 0 ? at - cursor.next : 0, 0) : null,
    }));
    if (this.link.send({ op: "output", session: cursor.session, job, pieces, next })) cursor.next = next;
  }

  #settled(job) {
    if (this.#cursors.has(job.id)) safely(() => this.#read(job.id))();
    this.#cursors.delete(job.id);
    const exitCode = /exit code: (-?\d+)/.exec(job.detail ?? "")?.[1];
    this.link.send({
      op: "job_end",
      session: job.owner,
      job: job.id,
      exit_code: exitCode === undefined ? null : Number(exitCode),
      signal: /signal: (SIG[A-Z0-9]+)/.exec(job.detail ?? "")?.[1] ?? null,
      killed: job.status === "killed",
    });
  }
}
