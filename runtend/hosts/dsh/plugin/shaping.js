// Applies a plan to one agent, and takes it off again.

import { report } from "./safely.js";
import { LOCKED } from "./signals.js";

const PERSONA_SECTION = "deployment:persona-prefix";

export class Shaping {
  plan = null;
  #realTools = [];
  #undo = [];

  /** `discovery` has the definitions of the tools that a plan may add. */
  constructor(ctx, agent, discovery) {
    this.ctx = ctx;
    this.agent = agent;
    this.discovery = discovery;
  }

  /** Returns the agent's `tools` as DSH alone would give them, and the names of those in its `own` layer. */
  catalogue() {
    const { plan } = this;
    this.clear();
    const tools = this.ctx.tools.schemas(this.agent);
    const own = tools.map(({ name }) => name).filter((name) => !this.#canRestrict(name));
    this.apply(plan, this.#realTools);
    return { tools, own };
  }

  apply(plan, realTools) {
    this.clear();
    if (!plan) return;
    try {
      this.#hideTools(plan);
      this.#addTools(plan, realTools);
      if (plan.suppress_runtime_context) this.#undo.push(this.agent.ctx.systemPrompt.suppressRuntimeContext());
      this.plan = plan;
      this.#realTools = realTools;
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
    const kept = assembly.sections.filter(({ name }) => !plan.dropped_sections.includes(name));
    const sections = kept.map((section) => withPersona(section, plan.persona));
    const tools = assembly.tools.filter(({ name }) => !plan.hidden.includes(name));
    return { ...assembly, sections, tools };
  }

  trimStep(decision) {
    if (decision?.kind !== "enter" || !this.plan) return decision;
    const messages = decision.messages.filter(({ source }) => !this.plan.strip.includes(source?.kind));
    return { ...decision, messages };
  }

  #hideTools(plan) {
    const { tools } = this.agent.ctx;
    const deny = plan.hidden.filter((name) => this.#canRestrict(name));
    if (plan.native) this.#undo.push(tools.presentAs("native"));
    if (deny.length) this.#undo.push(tools.restrict({ deny }));

    // Those in the agent's own layer cannot be restricted, only left out of the prompt and refused.
    function reasonToRefuse({ name }) {
      if (plan.hidden.includes(name)) return `"${name}" ${LOCKED}; call it again`;
      return undefined;
    }
    this.#undo.push(tools.guard(reasonToRefuse));
  }

  #addTools(plan, realTools) {
    const added = this.discovery.filter(({ name }) => plan.added.includes(name));
    for (const tool of [...realTools, ...added]) this.#undo.push(this.agent.ctx.tools.register(tool));
  }

  #canRestrict(name) {
    try {
      const undo = this.agent.ctx.tools.restrict({ deny: [name] });
      undo();
      return true;
    } catch {
      return false;
    }
  }
}

function withPersona(section, persona) {
  if (!persona || section.name !== PERSONA_SECTION) return section;
  return { ...section, text: persona, interpolate: false };
}
