// Asks the link for a plan before each model request. With no plan, the session has all that DSH gives it.

import { report, safely } from "./safely.js";
import { Shaping } from "./shaping.js";
import { signalsOf, signalsOfMessage } from "./signals.js";
import { discoveryTools } from "./tools.js";

const PLAN_WITHIN_MS = 300;
const PLAN_WITHIN_MS_AT_START = 2000;
const EDITOR_TOOL = "str_replace_editor";
const EDITOR_PLUGIN = "@deepseek-ai/dsh-tool-str-replace-editor";
const PLANNED = Symbol("planned"); // Marks an assembly of the prompt that we have asked for ourselves.

/** What all the sessions share. */
export class Surface {
  enabled = null; // It is not known while the link starts.
  #sessions = new Map(); // Each SessionSurface, by its session's id.
  #minimalScope = null;

  constructor(ctx, link) {
    this.ctx = ctx;
    this.link = link;
    this.discovery = discoveryTools(ctx, link, (agent) => this.#sessions.get(agent.id).shaping.catalogue().tools);
    ctx.on(
      "session/event",
      safely((session, row) => this.#sessions.get(session.id)?.hearRow(row)),
    );
    ctx.on(
      "agent/inbox/claimed",
      safely(({ agent, message }) => this.#sessions.get(agent.id)?.hearMessage(message)),
    );
    ctx.on(
      "agent/disposed",
      safely(({ agent }) => this.#sessions.delete(agent.id)),
    );
    ctx.effect(() => safely(() => this.#unload()));
  }

  /** A new link knows nothing of any session's past. */
  linkStarted() {
    this.enabled = null;
    for (const session of this.#sessions.values()) session.linkKnowsPast = false;
  }

  switched({ enabled }) {
    this.enabled = enabled;
  }

  adopt(agent) {
    if (!this.#sessions.has(agent.id)) this.#sessions.set(agent.id, new SessionSurface(this, agent));
  }

  /** Resolves to the minimal preset's own form of these tools. DSH runs them in the calling session's sandbox. */
  async minimalTools(names) {
    if (!names.length) return [];
    try {
      this.#minimalScope ??= this.ctx.get("agentPresets").acquireScope("minimal");
      const { key } = await this.#minimalScope;
      return names.map((name) => this.ctx.tools.get(name, key)).filter(Boolean);
    } catch (error) {
      report(`the minimal preset's tools are unavailable, so the catalogue is only narrowed: ${error}`);
      return [];
    }
  }

  #unload() {
    for (const session of this.#sessions.values()) session.unload();
    this.#minimalScope?.then((scope) => scope[Symbol.asyncDispose]()).catch(() => {});
  }
}

class SessionSurface {
  linkKnowsPast = false;
  #signals = []; // Those since the last plan.
  #awaitsTools = false; // The model has replied, and the tools that it called are still to run.
  #unloaded = false;
  #editor = null;
  #ourTokenCap = 0;
  #removeListeners;
  #removeCapListener;

  constructor(surface, agent) {
    this.surface = surface;
    this.ctx = surface.ctx;
    this.agent = agent;
    this.shaping = new Shaping(this.ctx, agent, surface.discovery);

    const first = { prepend: true };
    this.#removeListeners = [
      agent.ctx.on("system-prompt/assemble", (...args) => this.#assemble(...args), first),
      agent.ctx.on("agent/pre-step", async (_, next) => this.shaping.trimStep(await next()), first),
    ];
    this.#removeCapListener = agent.ctx.on("agent/request", async (_, next) => this.#capTokens(await next()));
  }

  hearRow(row) {
    if (row.type === "assistant/message") this.#awaitsTools = true;
    if (row.type === "step/end" || row.type === "turn/end") this.#awaitsTools = false;
    if (this.linkKnowsPast) this.#signals.push(...signalsOf(row));
  }

  /** Takes in a message that is for the next request, and is not in the log yet. */
  hearMessage(message) {
    this.#signals.push(...signalsOfMessage(message));
  }

  unload() {
    this.#unloaded = true;
    this.shaping.clear();
    this.#editor?.dispose();
    for (const remove of this.#removeListeners) remove();
  }

  async #assemble(assembly, context, next) {
    if (context[PLANNED]) return this.shaping.trimPrompt(await next());

    const earlierPlan = this.shaping.plan;
    // The tools that a reply calls must be the ones that the model was shown.
    if (!this.#awaitsTools) {
      try {
        await this.#replan(assembly);
      } catch (error) {
        report(error);
        this.shaping.clear();
      }
    }
    if (!earlierPlan && !this.shaping.plan) return next();
    // This assembly was built before the plan, so it is built again.
    return this.ctx.systemPrompt.assemble({ ...context, [PLANNED]: true });
  }

  async #replan(assembly) {
    if (this.surface.enabled === false || this.surface.link.full) {
      this.linkKnowsPast = false;
      this.#signals = [];
      this.#removeEditor();
      this.shaping.clear();
      return;
    }

    const plan = await this.#askForPlan(assembly);
    const realTools = await this.surface.minimalTools(plan?.real_tools ?? []);
    if (plan?.editor && !this.#unloaded) {
      await this.#addEditor().catch(report);
    } else {
      this.#removeEditor();
    }
    if (!this.#unloaded) this.shaping.apply(plan, realTools);
  }

  async #askForPlan(assembly) {
    let signals = this.#signals.splice(0);
    if (!this.linkKnowsPast) {
      signals = [...this.agent.session.snapshotEvents().flatMap(signalsOf), ...signals];
      this.linkKnowsPast = true;
    }

    const linkIsStarting = this.surface.enabled === null;
    const timeoutMs = linkIsStarting ? PLAN_WITHIN_MS_AT_START : PLAN_WITHIN_MS;
    const question = { op: "plan", session: this.agent.id, host: this.#offered(assembly), signals };
    const answer = await this.surface.link.ask(question, timeoutMs);
    return answer?.plan;
  }

  /** Returns what the session would have without us. */
  #offered({ sections }) {
    const { tools, own } = this.shaping.catalogue();
    const offered = {
      preset: this.ctx.get("agentPresets")?.composedPreset(this.agent.ctx) ?? null,
      tools: tools.map(({ name }) => name),
      sections: sections.map(({ name }) => name),
      planning: sections.some(({ name, text }) => name.startsWith("plan:") && text),
    };
    if (this.agent.session.header.origin === "subagent") offered.own_tools = own;
    return offered;
  }

  async #addEditor() {
    if (this.#editor || this.ctx.tools.get(EDITOR_TOOL, this.agent)) return;
    const plugin = await this.ctx.get("loader").import(EDITOR_PLUGIN);
    this.#editor = this.agent.ctx.plugin(plugin, {});
    await this.#editor;
  }

  #removeEditor() {
    this.#editor?.dispose();
    this.#editor = null;
  }

  /** DSH remembers a cap, so this listener outlives the plugin until it has taken ours off. */
  #capTokens(request) {
    if (this.#unloaded) this.#removeCapListener();
    const { plan } = this.shaping;
    if (plan?.max_tokens) {
      this.#ourTokenCap = plan.max_tokens;
      return { ...request, maxTokens: plan.max_tokens };
    }

    const { maxTokens, ...uncapped } = request;
    const isOurs = maxTokens === this.#ourTokenCap || maxTokens === plan?.lift_max_tokens;
    if (maxTokens && isOurs) return uncapped;
    return request;
  }
}
