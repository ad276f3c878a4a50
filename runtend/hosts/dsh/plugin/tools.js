// The agent's tools and the prompt section about them. The link checks the arguments and does the work.

const LATE_IN_THE_PROMPT = 9000; // It names the session, which would spoil the cache for all that follows.
const output = { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] };

export function registerTools(ctx, link, hatchery) {
  const { tools, guidance } = link.config.manifest;
  for (const tool of tools) {
    async function execute(args, exec) {
      if (tool.name === "spawn_session") hatchery.check(exec.agent);
      const { text, action } = await call(link, tool.name, args, exec);
      return action ? hatchery.hatch(exec.agent, action) : text;
    }
    ctx.tools.register({ ...tool, output, execute });
  }
  ctx.systemPrompt.section({
    name: "runtend",
    order: LATE_IN_THE_PROMPT,
    interpolate: false,
    text: (context) => guidance.replace("--session ID", `--session ${context?.agent?.id ?? "ID"}`),
  });
}

/** Definitions for a session with a reduced surface. `catalogueOf(agent)` gives all the tools that it could have. */
export function discoveryTools(ctx, link, catalogueOf) {
  const view = (agent) => ({ cwd: agent.session.header.cwd, scope: agent });
  const forModels = (skill) => skill?.invocation.modelInvocable;
  const search = async (name, args, exec, entries) => {
    const catalogue = Object.fromEntries(entries.map(({ name, description }) => [name, description]));
    return (await call(link, name, { ...args, catalogue }, exec)).text;
  };
  const executes = {
    dev_tool_search: (args, exec) => search("dev_tool_search", args, exec, catalogueOf(exec.agent)),
    async skill_search(args, exec) {
      const skills = (await ctx.get("skills")?.list(view(exec.agent))) ?? [];
      return search("skill_search", args, exec, skills.filter(forModels));
    },
    async skill_load(args, exec) {
      const skill = await ctx.get("skills")?.get(String(args?.name), view(exec.agent));
      if (!forModels(skill)) throw new Error("SKILL_NOT_FOUND: skill_search lists them");
      return skill.resourceBase?.path
        ? `${skill.content}\n\nIts files are in ${skill.resourceBase.path}`
        : skill.content;
    },
  };
  return link.config.manifest.discovery.map((tool) => ({ ...tool, output, execute: executes[tool.name] }));
}

async function call(link, tool, args, { agent, callId }) {
  const answer = await link.call({ session: agent?.id ?? "", call_id: callId, tool, arguments: args ?? {} });
  if (answer.error) throw new Error(answer.error);
  return answer;
}
