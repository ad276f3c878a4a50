// Applies a plan to one agent, and takes it off again.

import { report } from "./safely.js";
import { LOCKED } from "./signals.js";

export class Shaping {
  plan = null;
  #undo = [];

  /** `discovery` has the definitions of the tools that a plan may add. */
  constructor(ctx, agent, discovery) {
    this.ctx = ctx;
    this.agent = agent;
    this.discovery = discovery;
  }

  /** The agent's tools as DSH alone would give them. */
  catalogue() {
    const { plan, realTools } = this;
    this.clear();
    const tools = this.ctx.tools.schemas(this.agent);
    const own = tools.map(({ name }) => name).filter((name) => !this.#canRestrict(name));
    this.apply(plan, realTools);
    return { tools, own };
  }

  apply(plan, realTools = []) {
    this.clear();
    if (!plan) return;
    const { tools, systemPrompt } = this.agent.ctx;
    try {
      const deny = plan.hidden.filter((name) => this.#canRestrict(name));
      if (plan.native) this.#undo.push(tools.presentAs("native"));
      if (deny.length) this.#undo.push(tools.restrict({ deny }));
      // Those in the agent's own layer cannot be restricted, only left out of the prompt and refused.
      const refuse = ({ name }) => (plan.hidden.includes(name) ? `"${name}" ${LOCKED}; call it again` : undefined);
      this.#undo.push(tools.guard(refuse));
      const added = this.discovery.filter(({ name }) => plan.added.includes(name));
      for (const tool of [...realTools, ...added]) this.#undo.push(tools.register(tool));
      if (plan.suppress_runtime_context) this.#undo.push(systemPrompt.suppressRuntimeContext());
      Object.assign(this, { plan, realTools });
    } catch (error) {
      this.clear();
      report(error);
    }
  }

  clear() {
    this.plan = null;
    for (const undo of this.#undo.splice(0).reverse()) undo();
  }

  trimPrompt(assembly) {
    const { plan } = this;
    if (!plan) return assembly;
    const sections = assembly.sections
      .filter(({ name }) => !plan.dropped_sections.includes(name))
      .map((section) =>
        plan.persona && section.name === "deployment:persona-prefix"
          ? { ...section, text: plan.persona, interpolate: false }
          : section,
      );
    return { ...assembly, sections, tools: assembly.tools.filter(({ name }) => !plan.hidden.includes(name)) };
  }

  trimStep(decision) {
    if (decision?.kind !== "enter" || !this.plan) return decision;
    return { ...decision, messages: decision.messages.filter(({ source }) => !this.plan.strip.includes(source?.kind)) };
  }

  #canRestrict(name) {
    try {
      this.agent.ctx.tools.restrict({ deny: [name] })();
      return true;
    } catch {
      return false;
    }
  }
}
