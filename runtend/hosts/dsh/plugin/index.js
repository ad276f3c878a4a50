// runtend's adapter for DeepSeek Harness. It only translates: every decision is the link's or the monitor's.

import { askModel } from "./ask.js";
import { Delivery } from "./delivery.js";
import { forwardEvents } from "./events.js";
import { Hatchery } from "./hatch.js";
import { Jobs } from "./jobs.js";
import { Link } from "./link.js";
import { report, safely } from "./safely.js";
import { completed } from "./setup.js";
import { Surface } from "./surface.js";
import { registerTools } from "./tools.js";

const HALTED = "runtend ended the turn: the agent had ignored all its steers";
const SAYS_NO = ["", "0", "false", "no", "off"];

export const name = "runtend";
export const inject = ["tools", "systemPrompt", "agents", "jobs"];

export function apply(ctx, config) {
  if (!SAYS_NO.includes((process.env.RUNTEND_DISABLE ?? "").toLowerCase())) return;
  // It may have been added in both ways, and then `runtend install` counts.
  if (!config?.python && [...(ctx.get("loader")?.entries() ?? [])].some(({ options }) => options.id === name)) return;
  try {
    if (typeof ctx.jobs.readAt !== "function") throw new Error("this DSH is too old; 0.2.1 or later is needed");
    connect(ctx, completed(config));
  } catch (error) {
    report(error);
  }
}

function connect(ctx, config) {
  let outage = null;
  const tellAll = (text) => ctx.agents.list().forEach((agent) => delivery.tell({ session: agent.id, text }));
  const open = (agent) => {
    const { cwd, origin, parentSession } = agent.session.header;
    const parent = origin === "subagent" ? parentSession : null;
    link.send({ op: "open", session: agent.id, cwd: cwd ?? "", parent, jobs: jobs.list(agent.id) });
    surface.adopt(agent);
  };

  const link = new Link(config, {
    started() {
      jobs.reset();
      surface.linkStarted();
      ctx.agents.list().forEach(safely(open)); // After a reload, DSH does not announce them again.
    },
    ready() {
      if (outage) tellAll("[runtend] notice: monitoring is back");
      outage = null;
    },
    lost(reason) {
      outage = `[runtend] notice: monitoring is lost, so no job is being watched; tell your user. ${reason}`;
      tellAll(outage);
    },
    deliver: (message) => delivery.deliver(message),
    withdraw: (message) => delivery.withdraw(message),
    tell: (message) => delivery.tell(message),
    follow: (message) => jobs.follow(message),
    unfollow: (message) => jobs.unfollow(message),
    surface: ({ enabled }) => (surface.enabled = enabled),
    stop: (message) => jobs.stop(message),
    ask(question) {
      const routes = ctx.agents.list().map((agent) => agent.session.requestHeader()?.config);
      askModel(ctx.get("llm"), question, routes.find(Boolean))
        .then((answer) => link.send({ op: "written", id: question.id, ...answer }))
        .catch(report);
    },
    halt: ({ session }) => ctx.agents.get(session)?.cancel({ kind: "hook", reason: HALTED }, { keepInbox: true }),
  });
  const jobs = new Jobs(ctx, link);
  const delivery = new Delivery(ctx, (message) => link.sendSoon(message), jobs);
  const surface = new Surface(ctx, link);
  const hatchery = new Hatchery(ctx, link, open);

  ctx.on(
    "agent/created",
    safely(({ agent }) => {
      if (!hatchery.isHatching(agent.id)) open(agent);
      if (outage) delivery.tell({ session: agent.id, text: outage });
    }),
  );
  ctx.on(
    "agent/disposed",
    safely(({ agent }) => link.send({ op: "close", session: agent.id })),
  );
  forwardEvents(ctx, (message) => link.sendSoon(message));
  registerTools(ctx, link, hatchery);
  ctx.effect(() => () => link.close().catch(report));
  // The agent's commands inherit it, which is how `runtend run` finds their session.
  process.env.RUNTEND_HOME ??= config.home;
  if (process.platform !== "win32") ctx.effect(() => loadTap(config.tap));
  link.start();
}

function loadTap(script) {
  const { env } = process;
  // bash would expand such a name, which our script cannot do for it.
  if (/[$`~]/.test(env.BASH_ENV ?? "") || env.BASH_ENV === script) return () => {};
  if (env.BASH_ENV) env.RUNTEND_BASH_ENV = env.BASH_ENV;
  env.BASH_ENV = script;
  return () => {
    if (env.RUNTEND_BASH_ENV) env.BASH_ENV = env.RUNTEND_BASH_ENV;
    else delete env.BASH_ENV;
    delete env.RUNTEND_BASH_ENV;
  };
}
