// Runs inside Claude Code. It shows the model and the person their messages, and ends a wait when a reminder comes.
// The sidecar talks to it through files, which `mod_files.py` describes.

const MOD_FOLDER = "set by install";
const LOOK_EVERY_MS = 1000;
const SIDECAR_LAG_MS = 2000; // After this long, its status file takes account of a new prompt.
const KEPT_TAKEN = 100;
const HALTED = "[runtend] ended this turn, as supervisor.halt asks"; // The transcript has no other sign of a halt.
const ALREADY_READ = "the agent has already had this message from runtend";
const REMINDER_HEAD = /^\[runtend\] (?:reminder|stop) [\w.-]+:/;

const taken = new Set(); // The messages that have gone to the model as context.
const done = new Set(); // The lines that have been shown, and the halts that have been made.
const unread = new Map(); // The reminders in Claude Code's queue, by their first words, which hold the id.
const readEarly = new Set(); // The reminders that the model has had, although they are still in the queue.
let turnId = null;
let released = false; // We have ended a wait, and the next turn has not begun.
let looking = false;
let askedAt = 0;

async function read($, file) {
  if (!(await $.fs.exists(file))) return {};
  return JSON.parse(await $.fs.read(file));
}

/** Returns the texts that wait for this agent, and tells the sidecar that they are taken. */
async function takePending($, agent) {
  const file = `${MOD_FOLDER}/${agent ?? (await $.session.id())}`;
  const fresh = Object.entries(await read($, file)).filter(([id]) => !taken.has(id));
  if (!fresh.length) return [];

  for (const [id] of fresh) taken.add(id);
  await $.fs.write(`${file}.taken`, JSON.stringify([...taken].slice(-KEPT_TAKEN)));
  return fresh.map(([, text]) => text);
}

function isFirstTime(name) {
  if (done.has(name)) return false;
  done.add(name);
  return true;
}

/** Does what the sidecar's status file asks. */
async function look($) {
  const { show = {}, mayRelease, halt } = await read($, `${MOD_FOLDER}/${await $.session.id()}.status`);
  for (const [id, line] of Object.entries(show)) {
    if (isFirstTime(id)) $.ui.log(line);
  }

  if (Date.now() - askedAt < SIDECAR_LAG_MS) return; // To end the turn would dismiss the prompt.
  if (unread.size && mayRelease) {
    released = true;
    await $.turn.abort({ turnId }); // Claude Code moves the command to the background, and starts the next turn.
  }

  if (halt && isFirstTime(halt)) {
    await $.turn.abort({ turnId });
    $.ui.log(HALTED);
  }
}

function noteAsking($, event, next) {
  askedAt = Date.now();
  return next(event);
}

function withContext(result, texts) {
  if (!texts.length) return result;
  const earlier = result?.additionalContext ?? [];
  return { ...result, additionalContext: [...earlier, ...texts] };
}

export function register(on) {
  // Never hook `prompt.submit`. With a hook on that, Claude Code leaves queued messages out of the transcript.
  on("classic.UserPromptSubmit", async ($, event, next) => {
    const head = REMINDER_HEAD.exec(event.prompt)?.[0];
    unread.delete(head);
    if (readEarly.has(head)) {
      readEarly.delete(head);
      return { block: ALREADY_READ, suppressOriginalPrompt: true };
    }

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
    const result = await next(event);
    if (!event.agent_id) unread.clear();
    const texts = await takePending($, event.agent_id).catch(() => []);
    return withContext(result, texts);
  });

  on("classic.PermissionRequest", noteAsking);
  on("classic.Elicitation", noteAsking);

  on("session.receive", ($, event, next) => {
    const head = REMINDER_HEAD.exec(event.text)?.[0];
    if (head) unread.set(head, event.text);
    return next(event);
  });
}
