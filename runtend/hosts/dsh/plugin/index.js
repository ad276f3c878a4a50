// runtend's adapter for DeepSeek Harness. It only forwards and obeys: every decision is the link's or the monitor's.

import { askModel } from "./ask.js";
import { Delivery } from "./delivery.js";
import { forwardEvents, recall } from "./events.js";
import { examineFilteredCalls } from "./filtered.js";
import { Hatchery } from "./hatch.js";
import { Jobs } from "./jobs.js";
import { Link } from "./link.js";
import { report, safely } from "./safely.js";
import { completeConfig } from "./setup.js";
import { Surface } from "./surface.js";
import { loadTap } from "./tap.js";
import { registerTools } from "./tools.js";

const HALTED = "runtend ended the turn: the agent had ignored all its steers";
const SAYS_NO = ["", "0", "false", "no", "off"];

export const name = "runtend";
export const inject = ["tools", "systemPrompt", "agents", "jobs"];

export function apply(ctx, config) {
  if (isDisabled() || isSecondCopy(ctx, config)) return;
  try {
    if (typeof ctx.jobs.readAt !== "function") throw new Error("this DSH is too old; 0.2.1 or later is needed");
    new Plugin(ctx, completeConfig(config)).start();
  } catch (error) {
    report(error);
  }
}

function isDisabled() {
  const value = process.env.RUNTEND_DISABLE ?? "";
  return !SAYS_NO.includes(value.toLowerCase());
}

/** The plugin may have been added in both ways. Only the copy from `runtend install` runs then. */
function isSecondCopy(ctx, config) {
  if (config?.python) return false;
  const plugins = [...(ctx.get("loader")?.entries() ?? [])];
  return plugins.some(({ options }) => options.id === name);
}

class Plugin {
  #outage = null; // The notice for each session, while the link cannot be started.

  constructor(ctx, config) {
    this.ctx = ctx;
    this.config = config;
    this.link = new Link(config, this.#linkHandlers());
    this.jobs = new Jobs(ctx, this.link);
    this.delivery = new Delivery(ctx, this.link, this.jobs);
    this.surface = new Surface(ctx, this.link);
    this.hatchery = new Hatchery(ctx, this.link, (agent) => this.#open(agent));
  }

  start() {
    const { ctx, config, link } = this;
    ctx.on(
      "agent/created",
      safely(({ agent }) => this.#agentCreated(agent)),
    );
    ctx.on(
      "agent/disposed",
      safely(({ agent }) => link.send({ op: "close", session: agent.id })),
    );
    forwardEvents(ctx, link, config.rowTypes);
    examineFilteredCalls(ctx, link);
    registerTools(ctx, link, this.hatchery);
    ctx.effect(() => () => link.close().catch(report));

    // The agent's commands inherit it, which is how `runtend run` finds their session.
    process.env.RUNTEND_HOME ??= config.home;
    if (process.platform !== "win32") ctx.effect(() => loadTap(config.tap));
    link.start();
  }

  #linkHandlers() {
    return {
      started: () => this.#linkStarted(),
      ready: () => this.#linkReady(),
      lost: (reason) => this.#linkLost(reason),
      deliver: (order) => this.delivery.deliver(order),
      withdraw: (order) => this.delivery.withdraw(order),
      tell: (order) => this.delivery.tell(order),
      follow: (order) => this.jobs.follow(order),
      unfollow: (order) => this.jobs.unfollow(order),
      stop: (order) => this.jobs.stop(order),
      surface: (order) => this.surface.switched(order),
      ask: (order) => this.#askModel(order),
      halt: (order) => this.#halt(order),
    };
  }

  #agentCreated(agent) {
    if (!this.hatchery.isHatching(agent.id)) this.#open(agent);
    if (this.#outage) this.delivery.tell({ session: agent.id, text: this.#outage });
  }

  #open(agent) {
    const { cwd, origin, parentSession } = agent.session.header;
    const opened = { op: "open", session: agent.id, cwd: cwd ?? "", jobs: this.jobs.list(agent.id) };
    if (origin === "subagent") opened.parent = parentSession;
    this.link.send(opened);
    this.surface.adopt(agent);
    recall(this.link, agent.session, this.config.rowTypes);
  }

  #linkStarted() {
    this.jobs.reset();
    this.surface.linkStarted();
    // After a reload, DSH does not announce its sessions again.
    this.ctx.agents.list().forEach(safely((agent) => this.#open(agent)));
  }

  #linkReady() {
    if (this.#outage) this.#tellAll("[runtend] notice: monitoring is back");
    this.#outage = null;
  }

  #linkLost(reason) {
    this.#outage = `[runtend] notice: monitoring is lost, so no job is being watched; tell your user. ${reason}`;
    this.#tellAll(this.#outage);
  }

  #tellAll(text) {
    for (const agent of this.ctx.agents.list()) this.delivery.tell({ session: agent.id, text });
  }

  #askModel(question) {
    const routes = this.ctx.agents.list().map((agent) => agent.session.requestHeader()?.config);
    askModel(this.ctx.get("llm"), question, routes.find(Boolean))
      .then((answer) => this.link.send({ op: "written", id: question.id, ...answer }))
      .catch(report);
  }

  #halt({ session }) {
    this.ctx.agents.get(session)?.cancel({ kind: "hook", reason: HALTED }, { keepInbox: true });
  }
}
