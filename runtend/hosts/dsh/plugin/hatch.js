// Makes the session that the link has approved, or leaves none behind.

import { randomUUID } from "node:crypto";

import { report } from "./safely.js";

export const HATCH_KIND = "runtend-hatch";
const HEADLESS = /^(--profile=)?headless$/;
const PERMISSION_ROWS = ["permission/preset", "approval/policy"];

export class Hatchery {
  #underWay = new Map(); // The promise of each child that is being made, by its session id.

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
    const isHeadless = process.argv.some((word) => HEADLESS.test(word));
    if (isHeadless || typeof this.ctx.agents.create !== "function") {
      throw new Error("HATCH_UNSUPPORTED: this DSH profile cannot keep a second session running");
    }
    if (parent.session.header.origin === "subagent") throw new Error("HATCH_UNSUPPORTED: a subagent cannot hatch");
  }

  /** Resolves to the text for the parent. A call that DSH repeats has the same plan, and makes no second child. */
  async hatch(parent, plan) {
    const { session } = plan;
    if (!this.isHatching(session) && !this.ctx.agents.get(session)) {
      // The work starts a moment later, so that `isHatching` is true by the time that DSH announces the child.
      const made = Promise.resolve()
        .then(() => this.#make(parent, plan))
        .finally(() => this.#underWay.delete(session));
      this.#underWay.set(session, made);
    }
    await this.#underWay.get(session);
    return `Session ${session} is at work in ${plan.cwd}. observer_status shows how it is doing.`;
  }

  async #make(parent, plan) {
    const workspaces = this.ctx.get("workspaceRegistry");
    let stage = "create";
    let handle;
    try {
      // It is made on the root, so that it outlives this plugin.
      handle = await this.ctx.root.agents.create(this.#options(parent, plan));

      stage = "permissions";
      this.#copyPermissions(parent.session, handle.agent.session);

      stage = "workspace";
      const workspace = await workspaces?.create(plan.cwd);
      await workspace?.attachSession(plan.session);

      stage = "items";
      for (const item of plan.items) handle.agent.inject(buildMessage(item, { kind: HATCH_KIND }));

      stage = "trigger";
      this.open(handle.agent);
      handle.agent.followup(buildMessage(plan.prompt, { kind: HATCH_KIND, prompt: true }));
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
    const { provider, model, reasoningEffort } = this.#route(parent, inherit);
    const agentOptions = { provider, model };
    if (reasoningEffort) agentOptions.reasoningEffort = reasoningEffort;

    const presets = this.ctx.get("agentPresets");
    const preset = inherit ? presets?.composedPreset(parent.ctx) : presets?.defaultId;
    const meta = { cwd };
    if (preset) meta.agentPreset = preset;

    async function setup(agentCtx) {
      if (preset) await presets.mount(agentCtx, preset);
    }
    return { sessionId: session, agentOptions, meta, setup };
  }

  /** Returns the child's provider and model. */
  #route(parent, inherit) {
    if (!inherit) {
      const byDefault = this.ctx.get("agentDefaultModel")?.currentSelection();
      if (byDefault) return byDefault;
    }
    return parent.session.requestHeader().config;
  }

  /** This is done whatever `inherit` says, since DSH's defaults may allow more than the user has left the parent. */
  #copyPermissions(parent, child) {
    for (const type of PERMISSION_ROWS) {
      const latest = parent.snapshotEvents().findLast((row) => row.type === type);
      if (latest) child.append(type, latest.data);
    }
    const sandbox = this.ctx.get("sandboxPolicy")?.resolve({ session: parent });
    if (sandbox) child.append("sandbox/mode", { mode: sandbox.mode });
  }
}

function buildMessage(text, source) {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}
