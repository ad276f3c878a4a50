// Inside Claude Code: shows the model and the person their messages, and releases a wait for a reminder.

const PENDING_FOLDER = "set by install";
const LOOK_EVERY_MS = 1000;
const HALTED = "[runtend] ended this turn, as supervisor.halt asks"; // The transcript has no other sign of it.
const ALREADY_READ = "the agent has already had this message from runtend";
const URGENT = /^\[runtend\] (?:reminder|stop) [\w.-]+:/;

const taken = new Set();

async function read($, file) {
  return (await $.fs.exists(file)) ? JSON.parse(await $.fs.read(file)) : {};
}

async function takePending($, agent) {
  const file = `${PENDING_FOLDER}/${agent ?? (await $.session.id())}`;
  const fresh = Object.entries(await read($, file)).filter(([id]) => !taken.has(id));
  if (!fresh.length) return [];
  for (const [id] of fresh) taken.add(id);
  await $.fs.write(`${file}.taken`, JSON.stringify([...taken].slice(-100)));
  return fresh.map(([, text]) => text);
}

const done = new Set(); // Lines that have been shown, and halts that have been made.
const asking = new Set(); // Ending the turn would dismiss these agents' permission prompts.
const unread = new Map(); // Reminders in Claude Code's queue, by their first words, which hold the id.
const readEarly = new Set(); // Those that the model has had, although they are still in the queue.
let turnId = null;
let released = false; // We have ended a wait, and the next turn has not begun.
let looking = false;

function isNew(name) {
  return !done.has(name) && done.add(name);
}

async function look($) {
  const { show = {}, mayRelease, halt } = await read($, `${PENDING_FOLDER}/${await $.session.id()}.status`);
  for (const [id, line] of Object.entries(show)) if (isNew(id)) $.ui.log(line);
  if (mayRelease) asking.delete(undefined); // The command runs, so its user has allowed it.
  // Claude Code moves the command to the background, and starts the next turn.
  if (unread.size && mayRelease && !asking.size) {
    released = true;
    await $.turn.abort({ turnId });
  }
  if (halt && isNew(halt)) {
    await $.turn.abort({ turnId });
    $.ui.log(HALTED);
  }
}

function withContext(result, texts) {
  return texts.length ? { ...result, additionalContext: [...(result?.additionalContext ?? []), ...texts] } : result;
}

export function register(on) {
  // Not `prompt.submit`: with a hook on that, Claude Code leaves queued messages out of the transcript.
  on("classic.UserPromptSubmit", async ($, event, next) => {
    const head = URGENT.exec(event.prompt)?.[0];
    unread.delete(head);
    if (readEarly.delete(head)) return { block: ALREADY_READ, suppressOriginalPrompt: true };
    const result = await next(event);
    if (!released || result?.block) return result;
    // Another job's notice may have been ahead in the queue, and start the turn. The reminders then go beside it.
    const texts = [...unread.values()];
    for (const early of unread.keys()) readEarly.add(early);
    unread.clear();
    return withContext(result, texts);
  });
  on("turn.start", ($, event, next) => {
    if (!event.agentId) {
      turnId = event.turnId;
      released = false;
      unread.clear();
    }
    if (!looking) $.clock.every(LOOK_EVERY_MS, () => look($).catch(() => {}));
    looking = true;
    return next(event);
  });
  on("classic.PostToolBatch", async ($, event, next) => {
    asking.delete(event.agent_id);
    const result = await next(event);
    if (!event.agent_id) unread.clear();
    const texts = await takePending($, event.agent_id).catch(() => []);
    return withContext(result, texts);
  });
  on("classic.PermissionRequest", ($, event, next) => {
    asking.add(event.agent_id);
    return next(event);
  });
  on("session.receive", ($, event, next) => {
    const head = URGENT.exec(event.text)?.[0];
    if (head) unread.set(head, event.text);
    return next(event);
  });
}
