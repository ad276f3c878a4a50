// Makes the session that the link has approved, or leaves none behind.

import { randomUUID } from "node:crypto";

import { report } from "./safely.js";

const HATCH_KIND = "runtend-hatch";

export class Hatchery {
  #underWay = new Map(); // By session id.

  /** `open(agent)` puts a session under supervision. */
  constructor(ctx, link, open) {
    this.ctx = ctx;
    this.link = link;
    this.open = open;
  }

  isHatching(session) {
    return this.#underWay.has(session);
  }

  /** Throws if this parent cannot have a child here. */
  check(parent) {
    if (
      typeof this.ctx.agents.create !== "function" ||
      process.argv.some((word) => /^(--profile=)?headless$/.test(word))
    ) {
      throw new Error("HATCH_UNSUPPORTED: this DSH profile cannot keep a second session running");
    }
    if (parent.session.header.origin === "subagent") throw new Error("HATCH_UNSUPPORTED: a subagent cannot hatch");
  }

  async hatch(parent, plan) {
    const { session } = plan;
    if (!this.#underWay.has(session) && !this.ctx.agents.get(session)) {
      const made = Promise.resolve().then(() => this.#make(parent, plan));
      this.#underWay.set(
        session,
        made.finally(() => this.#underWay.delete(session)),
      );
    }
    await this.#underWay.get(session);
    return `Session ${session} is at work in ${plan.cwd}. observer_status shows how it is doing.`;
  }

  async #make(parent, plan) {
    const workspaces = this.ctx.get("workspaceRegistry");
    let stage = "create";
    let handle;
    try {
      // On the root, so that it outlives this plugin.
      handle = await this.ctx.root.agents.create(this.#options(parent, plan));
      stage = "permissions";
      this.#copyPermissions(parent.session, handle.agent.session);
      stage = "workspace";
      await (await workspaces?.create(plan.cwd))?.attachSession(plan.session);
      stage = "items";
      for (const item of plan.items) handle.agent.inject(message(item));
      stage = "trigger";
      this.open(handle.agent);
      handle.agent.followup(message(plan.prompt));
      this.link.sendSoon({ op: "event", session: plan.session, event: { type: "user_message", text: plan.prompt } });
    } catch (error) {
      this.link.send({ op: "not_hatched", session: plan.session });
      if (handle) {
        await handle.dispose().catch(report);
        await workspaces?.archiveSession(plan.session).catch(report); // DSH has no way to delete one.
      }
      throw new Error(`HATCH_FAILED: at the ${stage} stage, and rolled back: ${error?.message}`, { cause: error });
    }
  }

  #options(parent, { session, cwd, inherit }) {
    const presets = this.ctx.get("agentPresets");
    const agentPreset = inherit ? presets?.composedPreset(parent.ctx) : presets?.defaultId;
    const route =
      (!inherit && this.ctx.get("agentDefaultModel")?.currentSelection()) || parent.session.requestHeader().config;
    const { provider, model, reasoningEffort } = route;
    return {
      sessionId: session,
      agentOptions: { provider, model, ...(reasoningEffort && { reasoningEffort }) },
      meta: { cwd, ...(agentPreset && { agentPreset }) },
      setup: async (agentCtx) => void (agentPreset && (await presets.mount(agentCtx, agentPreset))),
    };
  }

  /** Whatever `inherit` says: DSH's defaults may allow more than the user has left this parent. */
  #copyPermissions(parent, child) {
    const latest = (type) => parent.snapshotEvents().findLast((event) => event.type === type);
    for (const event of ["permission/preset", "approval/policy"].map(latest))
      if (event) child.append(event.type, event.data);
    const sandbox = this.ctx.get("sandboxPolicy")?.resolve({ session: parent });
    if (sandbox) child.append("sandbox/mode", { mode: sandbox.mode });
  }
}

function message(text) {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: HATCH_KIND } };
}
