// Ends an agent's wait for a job when a reminder has come for it. The job itself goes on.

import { later, safely } from "./safely.js";

const SHORT_COMMAND_MS = 2000; // A reminder waits for a foreground command that ends this soon.
const ENDED_EARLY = "(The wait ended early for a message from runtend. Unread output is still there.)";

export class Waits {
  #blocked = new Map(); // The session of each wait, by the controller that ends it.

  /** `hasReminderFor(session)` says whether one is pending already. */
  constructor(ctx, jobs, hasReminderFor) {
    this.ctx = ctx;
    this.jobs = jobs;
    this.hasReminderFor = hasReminderFor;
    ctx.on("tools/execute", (exec, next) => {
      if (isWaitForOutput(exec)) return this.#waitForOutput(exec, next);
      return withTrueWaitTime(next);
    });
    ctx.effect(() => this.#wrapJobWaits());
  }

  release(session) {
    for (const [controller, waitingSession] of this.#blocked) {
      if (waitingSession === session) controller.abort();
    }
  }

  #makeReleasable(session, controller) {
    this.#blocked.set(controller, session);
    if (this.hasReminderFor(session)) later(() => controller.abort(), 0);
  }

  /** Runs a `job_output` call that waits. */
  async #waitForOutput(exec, next) {
    const original = exec.signal;
    const controller = new AbortController();
    this.#makeReleasable(exec.agent.id, controller);
    exec.signal = AbortSignal.any([original, controller.signal].filter(Boolean));
    try {
      const result = await next();
      const endedByUs = controller.signal.aborted && !original?.aborted;
      if (result.isError && endedByUs) return this.#releasedResult(exec, result);
      return result;
    } finally {
      exec.signal = original;
      this.#blocked.delete(controller);
    }
  }

  /** A bare abort would read as a tool error. */
  #releasedResult(exec, aborted) {
    try {
      const { id, kind, label, status, startedAt } = this.ctx.jobs.get(exec.arguments.job_id, exec.agent.id);
      return { isError: false, content: [], value: { text: ENDED_EARLY, job: { id, kind, label, status, startedAt } } };
    } catch {
      return aborted; // There is no such job, which is the agent's own error.
    }
  }

  /**
   * Wraps the job service's `wait`, and returns a function that undoes that. DSH has no API to release a foreground
   * command, but it moves one to the background when its wait ends early.
   */
  #wrapJobWaits() {
    const service = this.ctx.jobs;
    const original = Object.getPrototypeOf(service).wait;
    const waits = this;
    // `this` is the caller's own view of the service.
    service.wait = async function (id, timeoutMs, owner, signal) {
      const wait = (until) => original.call(this, id, timeoutMs, owner, until);
      const getJob = () => this.get(id, owner);
      if (!signal || !waits.jobs.isForeground(getJob())) return wait(signal);
      return waits.#waitInForeground(owner, signal, wait, getJob);
    };
    return () => {
      service.wait = original;
    };
  }

  async #waitInForeground(session, signal, wait, getJob) {
    const controller = new AbortController();
    const timer = later(() => this.#makeReleasable(session, controller), SHORT_COMMAND_MS);
    let job;
    try {
      job = await wait(AbortSignal.any([signal, controller.signal]));
    } catch (error) {
      const endedByUs = controller.signal.aborted && !signal.aborted;
      if (!endedByUs) throw error;
      job = getJob();
    } finally {
      clearTimeout(timer);
      this.#blocked.delete(controller);
    }
    if (!job.finishedAt) safely(() => this.jobs.movedToBackground(job))();
    return job;
  }
}

function isWaitForOutput(exec) {
  return exec?.name === "job_output" && exec.arguments?.wait === true && Boolean(exec.agent);
}

/** Runs a call. If we released it, DSH would tell the model that it had used up its whole timeout. */
async function withTrueWaitTime(next) {
  const began = Date.now();
  const result = await next();
  const waitedMs = Date.now() - began;
  if (result?.value?.kind !== "promoted" || waitedMs >= result.value.timeoutMs) return result;
  return { isError: false, content: [], value: { ...result.value, timeoutMs: waitedMs } };
}
