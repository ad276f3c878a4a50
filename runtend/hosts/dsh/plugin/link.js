// Keeps the Python link running, and talks to it in JSON lines. Every wait for it is bounded.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { later, safely } from "./safely.js";

const THIS_FILE = fileURLToPath(import.meta.url);
const MAX_BUFFERED_BYTES = 8 * 1024 * 1024;
const MAX_WAITING_EVENTS = 500;
const MAX_REASON_CHARS = 300;
const CALL_TIMEOUT_MS = 8000;
const LOST_AFTER_MS = 4000;
const MIN_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 60_000;
const FLUSH_MS = 2000;

export class Link {
  autoWatch = true; // The setting's default, until the link has said.
  #child = null;
  #closed = false;
  #startedAt = 0; // It is 0 once the link is ready.
  #backoffMs = MIN_BACKOFF_MS;
  #waiting = []; // Messages for a link that is down or behind.
  #questions = new Map(); // The function that takes each answer, by the question's id.
  #lastId = 0;
  #lostTimer = null;
  #lastError = "";
  #onFlushed = () => {};

  /** `handlers` has a function for each order of the link's, and also `started()` and `lost(reason)`. */
  constructor(config, handlers) {
    this.config = config;
    this.handlers = handlers;
  }

  start() {
    const isUninstalled = !existsSync(THIS_FILE);
    if (this.#closed || isUninstalled) return;

    const args = [...this.config.args, `--while-exists=${THIS_FILE}`];
    if (this.config.mode) args.push(`--mode=${this.config.mode}`);
    this.#child = spawn(this.config.python, args, { windowsHide: true });
    this.#startedAt = Date.now();
    this.#listenTo(this.#child);

    this.handlers.started();
    this.#sendWaiting();
  }

  get isStarting() {
    return Date.now() - this.#startedAt < LOST_AFTER_MS;
  }

  /** Whether the link is down, or so far behind that bulk must wait. */
  get full() {
    const input = this.#child?.stdin;
    return !input?.writable || input.writableLength > MAX_BUFFERED_BYTES;
  }

  /** Returns false if the link is down. Its successor is then told afresh how things stand. */
  send(message) {
    const input = this.#child?.stdin;
    if (!input?.writable) return false;
    input.write(`${JSON.stringify(message)}\n`);
    return true;
  }

  /** Sends what a restarted link cannot ask for again: at once, or when the link can take it. */
  sendSoon(message) {
    if (!this.full && !this.#waiting.length) {
      this.send(message);
      return;
    }
    this.#waiting.push(message);
    if (this.#waiting.length > MAX_WAITING_EVENTS) {
      const dropped = this.#waiting.shift();
      this.#waiting[0].missed = (dropped.missed ?? 0) + 1;
    }
  }

  /** Makes a tool call. It resolves to the answer or to `{error}`, whatever happens to the link. */
  async call(message) {
    const answer = await this.ask({ op: "call", ...message }, CALL_TIMEOUT_MS);
    if (answer) return answer;
    this.#child?.kill("SIGKILL"); // It bounds its own waits, so it must be stuck.
    return this.#unavailable();
  }

  /** Resolves to the answer, or to null if there is none in time. */
  ask(message, timeoutMs) {
    this.#lastId += 1;
    const id = this.#lastId;
    return new Promise((resolve) => {
      // If DSH itself was busy, the answer is already waiting, and is read before an immediate runs.
      const timer = later(() => setImmediate(finish, null), timeoutMs);
      const finish = (answer) => {
        clearTimeout(timer);
        this.#questions.delete(id);
        resolve(answer);
      };
      this.#questions.set(id, finish);
      const sent = this.send({ id, ...message });
      if (!sent) finish(this.#unavailable());
    });
  }

  /** Lets the link flush, so that the next one starts from where this one was. */
  close() {
    this.#closed = true;
    clearTimeout(this.#lostTimer);
    const child = this.#child;
    if (!child) return Promise.resolve();

    child.stdin.end();
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        child.kill("SIGKILL");
        resolve();
      }, FLUSH_MS);
      this.#onFlushed = () => {
        clearTimeout(timer);
        resolve();
      };
      child.on("exit", this.#onFlushed);
    });
  }

  #listenTo(child) {
    const startedAt = Date.now();
    const onClose = safely(() => this.#exited(Date.now() - startedAt));
    const onOrder = safely((line) => this.#receive(JSON.parse(line)));
    const onDrain = safely(() => this.#sendWaiting());

    child.on("error", (error) => {
      this.#lastError = error.message;
    });
    child.on("close", onClose);
    child.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) {
      pipe.on("error", () => {}); // `close` follows, and deals with it.
      pipe.unref();
    }

    createInterface(child.stderr).on("line", (line) => {
      this.#lastError = line;
    });
    createInterface(child.stdout).on("line", onOrder);
    child.stdin.on("drain", onDrain);
  }

  #sendWaiting() {
    for (const message of this.#waiting.splice(0)) this.send(message);
  }

  #receive(order) {
    switch (order.op) {
      case "result":
        this.#questions.get(order.id)?.(order);
        break;
      case "closed":
        this.#onFlushed();
        break;
      case "ready":
        this.autoWatch = order.auto_watch;
        this.#startedAt = 0;
        clearTimeout(this.#lostTimer);
        this.#lostTimer = null;
        this.handlers.ready();
        break;
      default:
        this.handlers[order.op]?.(order);
    }
  }

  #unavailable() {
    return { error: `MONITOR_UNAVAILABLE: runtend's link is not running, so nothing is watched. ${this.#reason()}` };
  }

  #reason() {
    return this.#lastError.slice(0, MAX_REASON_CHARS);
  }

  #exited(livedMs) {
    this.#child = null;
    for (const finish of [...this.#questions.values()]) finish(this.#unavailable());
    if (this.#closed) return;

    this.#lostTimer ??= later(() => this.handlers.lost(this.#reason()), LOST_AFTER_MS);
    if (livedMs > MAX_BACKOFF_MS) {
      this.#backoffMs = MIN_BACKOFF_MS;
    } else {
      this.#backoffMs = Math.min(this.#backoffMs * 2, MAX_BACKOFF_MS);
    }
    later(() => this.start(), this.#backoffMs);
  }
}
