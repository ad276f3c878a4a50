// Registers the agent's tools and the prompt section about them. The link checks the arguments and does the work.
// Only a tool that needs something of DSH's has code here.

const LATE_IN_THE_PROMPT = 9000; // The section names the session, which would spoil the cache for all that follows.
const output = { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] };

export function registerTools(ctx, link, hatchery) {
  const { tools } = link.config.manifest;
  const dshsPart = {
    async spawn_session(args, exec, callLink) {
      hatchery.check(exec.agent);
      const { action } = await callLink(args);
      return hatchery.hatch(exec.agent, action);
    },
  };
  for (const tool of tools) ctx.tools.register(define(link, tool, dshsPart[tool.name]));

  ctx.systemPrompt.section({
    name: "runtend",
    order: LATE_IN_THE_PROMPT,
    interpolate: false,
    text: (context) => guidanceOf(link).replace("--session ID", `--session ${context?.agent?.id ?? "ID"}`),
  });
}

function guidanceOf(link) {
  if (link.autoWatch) return link.config.manifest.guidance;
  return link.config.manifest.guidanceWithoutAutoWatch;
}

/** Returns the tools for a session with a reduced surface. `toolsOf(agent)` gives all that it could have. */
export function discoveryTools(ctx, link, toolsOf) {
  const dshsPart = {
    dev_tool_search: (args, exec, callLink) => search(args, toolsOf(exec.agent), callLink),
    skill_search: async (args, exec, callLink) => search(args, await listSkills(ctx, exec.agent), callLink),
    skill_load: (args, exec) => loadSkill(ctx, exec.agent, String(args?.name)),
  };
  return link.config.manifest.discovery.map((tool) => define(link, tool, dshsPart[tool.name]));
}

/** Returns a tool as DSH wants it. `run(args, exec, callLink)` resolves to its text. */
function define(link, tool, run = leaveToLink) {
  async function execute(args, exec) {
    return run(args, exec, (given) => call(link, tool.name, given, exec));
  }
  return { ...tool, output, execute };
}

async function call(link, tool, args, { agent, callId }) {
  const answer = await link.call({ session: agent?.id ?? "", call_id: callId, tool, arguments: args ?? {} });
  if (answer.error) throw new Error(answer.error);
  return answer;
}

async function leaveToLink(args, _, callLink) {
  const { text } = await callLink(args);
  return text;
}

async function search(args, entries, callLink) {
  const catalogue = Object.fromEntries(entries.map(({ name, description }) => [name, description]));
  const { text } = await callLink({ ...args, catalogue });
  return text;
}

async function listSkills(ctx, agent) {
  const skills = await ctx.get("skills")?.list(skillScope(agent));
  return (skills ?? []).filter(isForModels);
}

async function loadSkill(ctx, agent, name) {
  const skill = await ctx.get("skills")?.get(name, skillScope(agent));
  if (!isForModels(skill)) throw new Error("SKILL_NOT_FOUND: skill_search lists them");

  const folder = skill.resourceBase?.path;
  if (!folder) return skill.content;
  return `${skill.content}\n\nIts files are in ${folder}`;
}

function skillScope(agent) {
  return { cwd: agent.session.header.cwd, scope: agent };
}

function isForModels(skill) {
  return Boolean(skill?.invocation.modelInvocable);
}
