// Keeps the Python link running, and talks to it in JSON lines. Every wait for it is bounded.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { later, safely } from "./safely.js";

const HERE = fileURLToPath(import.meta.url);
const MAX_BUFFERED_BYTES = 8 << 20;
const MAX_WAITING_EVENTS = 500;
const CALL_TIMEOUT_MS = 8000;
const LOST_AFTER_MS = 4000;
const MAX_BACKOFF_MS = 60_000;
const FLUSH_MS = 2000;

export class Link {
  #child = null;
  #closed = false;
  #backoffMs = 250;
  #waiting = [];
  #calls = new Map();
  #nextCall = 0;
  #lostTimer = null;
  #lastWords = "";

  /** `handlers` has a function per message of the link's, and `started` and `lost(reason)`. */
  constructor(config, handlers) {
    this.config = config;
    this.handlers = {
      ...handlers,
      result: (message) => this.#calls.get(message.id)?.(message),
      ready: () => {
        clearTimeout(this.#lostTimer);
        this.#lostTimer = null;
        handlers.ready();
      },
    };
  }

  start() {
    if (this.#closed || !existsSync(HERE)) return; // Uninstalled while DSH runs.
    const { python, mode } = this.config;
    const args = [...this.config.args, `--while-exists=${HERE}`];
    const child = spawn(python, mode ? [...args, `--mode=${mode}`] : args, { windowsHide: true });
    const startedAt = Date.now();
    this.#child = child;
    child.on("error", (error) => (this.#lastWords = error.message));
    child.on(
      "close",
      safely(() => this.#exited(Date.now() - startedAt)),
    );
    child.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) {
      pipe.on("error", () => {}); // `close` follows, and deals with it.
      pipe.unref();
    }
    createInterface(child.stderr).on("line", (line) => (this.#lastWords = line));
    createInterface(child.stdout).on(
      "line",
      safely((line) => this.#receive(JSON.parse(line))),
    );
    this.handlers.started();
    child.stdin.on(
      "drain",
      safely(() => this.#catchUp()),
    );
    this.#catchUp();
  }

  /** Whether it is down, or so far behind that bulk must wait. */
  get full() {
    const input = this.#child?.stdin;
    return !input?.writable || input.writableLength > MAX_BUFFERED_BYTES;
  }

  /** False if the link is down. Its successor is then told afresh how things stand. */
  send(message) {
    const input = this.#child?.stdin;
    if (input?.writable) input.write(`${JSON.stringify(message)}\n`);
    return Boolean(input?.writable);
  }

  /** For what a restarted link cannot ask for again. */
  sendSoon(message) {
    if (!this.full && !this.#waiting.length) return this.send(message);
    if (this.#waiting.push(message) <= MAX_WAITING_EVENTS) return;
    this.#waiting.at(1).missed = (this.#waiting.shift().missed ?? 0) + 1;
  }

  #catchUp() {
    for (const message of this.#waiting.splice(0)) this.send(message);
  }

  /** A tool call. Resolves to its answer or to `{error}`, whatever happens to the link. */
  async call(message) {
    const answer = await this.ask({ op: "call", ...message }, CALL_TIMEOUT_MS);
    if (!answer) this.#child?.kill("SIGKILL"); // It bounds its own waits, so it must be stuck.
    return answer ?? this.#unavailable();
  }

  /** Resolves to null if there is no answer in time. */
  ask(message, timeoutMs) {
    const id = this.#nextCall++;
    return new Promise((resolve) => {
      // If DSH itself was busy, the answer is already waiting, and is read before an immediate runs.
      const timer = later(() => setImmediate(finish, null), timeoutMs);
      const finish = (result) => {
        clearTimeout(timer);
        this.#calls.delete(id);
        resolve(result);
      };
      this.#calls.set(id, finish);
      if (!this.send({ id, ...message })) finish(this.#unavailable());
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
      const timer = setTimeout(() => resolve(child.kill("SIGKILL")), FLUSH_MS);
      this.handlers.closed = () => resolve(clearTimeout(timer));
      child.on("exit", this.handlers.closed);
    });
  }

  #receive(message) {
    this.handlers[message.op]?.(message);
  }

  #unavailable() {
    return { error: `MONITOR_UNAVAILABLE: runtend's link is not running, so nothing is watched. ${this.#reason()}` };
  }

  #reason() {
    return this.#lastWords.slice(0, 300);
  }

  #exited(livedMs) {
    this.#child = null;
    for (const finish of [...this.#calls.values()]) finish(this.#unavailable());
    if (this.#closed) return;
    this.#lostTimer ??= later(() => this.handlers.lost(this.#reason()), LOST_AFTER_MS);
    this.#backoffMs = livedMs > MAX_BACKOFF_MS ? 250 : Math.min(this.#backoffMs * 2, MAX_BACKOFF_MS);
    later(() => this.start(), this.#backoffMs);
  }
}
