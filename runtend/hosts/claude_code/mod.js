// Runs inside Claude Code. It shows the model and the person their messages, wakes an idle agent, and ends a wait.
// The sidecar talks to it through files, which `mod_files.py` describes.

const MOD_FOLDER = "set by install";
const USUAL_PAUSE_MS = 500; // A look costs Claude Code over a millisecond, even while it is idle.
const WAITING_PAUSE_MS = 100; // While the agent waits for a line or a port.
const SIDECAR_LAG_MS = 2000; // After this long, its status file takes account of a new prompt.
const KEPT_TAKEN = 100;
const HALTED = "[runtend] ended this turn, as supervisor.halt asks"; // The transcript has no other sign of a halt.
// A plugin's prompt stands in the user's place, so it has these words alone. What quotes a job goes as context.
const WAKE_UP = "There is news of a watched job.";
const ALREADY_READ = "the agent has already had this message from runtend";

const taken = new Set(); // The messages that have gone to the model as context.
const done = new Set(); // The lines that have been shown, the messages that have woken the agent, and the halts.
const inHand = []; // The texts that go with our own prompt, or with the next if a hook of the user's blocks it.
let session = null; // After /clear, the sidecar keeps the old id until the next prompt, and so do we.
let turnId = null; // It is null while the agent is idle.
let askedAt = 0;
let pauseMs = USUAL_PAUSE_MS;

async function read($, file) {
  if (!(await $.fs.exists(file))) return {};
  return JSON.parse(await $.fs.read(file));
}

/** Returns the texts that wait for this agent, and tells the sidecar that they are taken. */
async function takePending($, agent) {
  const file = `${MOD_FOLDER}/${agent ?? session}`;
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

/** Starts a turn. Claude Code drops a plugin's prompt after an interrupted turn, and the sidecar is then told so. */
async function startTurn($, files) {
  const outcome = await $.prompt.submit({ text: WAKE_UP }).catch((error) => ({ drop: error }));
  if (outcome?.drop) await $.fs.write(`${files}.dropped`, "");
}

function wakeOnce($, files, messages) {
  const fresh = messages.filter((id) => isFirstTime(`woke for ${id}`));
  if (fresh.length) startTurn($, files).catch(() => {}); // No hook may wait for it: it settles when the turn starts.
}

/** Does what the sidecar's status file asks. */
async function look($) {
  const files = `${MOD_FOLDER}/${session}`;
  const { ping, show = {}, urgent = [], isWaiting, mayRelease, halt } = await read($, `${files}.status`);
  pauseMs = USUAL_PAUSE_MS;
  if (isWaiting) pauseMs = WAITING_PAUSE_MS;
  if (ping) await $.fs.write(`${files}.pong`, "");
  for (const [id, line] of Object.entries(show)) {
    if (isFirstTime(id)) $.ui.log(line);
  }

  const unread = urgent.filter((id) => !taken.has(id));
  if (!turnId) return wakeOnce($, files, unread);

  if (Date.now() - askedAt < SIDECAR_LAG_MS) return; // To end the turn would dismiss the prompt.
  if (unread.length && mayRelease && isFirstTime(`released ${turnId}`)) {
    await $.turn.abort({ turnId }); // Claude Code moves the command to the background, and the next look wakes it.
  } else if (halt && isFirstTime(halt)) {
    await $.turn.abort({ turnId });
    $.ui.log(HALTED);
  }
}

function keepLooking($) {
  $.clock.after(pauseMs, () => keepLooking($));
  look($).catch(() => {});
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
  on("session.start", async ($, event, next) => {
    session = await $.session.id();
    keepLooking($);
    return next(event);
  });

  // Never hook `prompt.submit`. With a hook on that, Claude Code leaves queued messages out of the transcript.
  on("classic.UserPromptSubmit", async ($, event, next) => {
    if (event.prompt === WAKE_UP) {
      inHand.push(...(await takePending($).catch(() => [])));
      // Another prompt was ahead in the queue, and has carried them.
      if (!inHand.length) return { block: ALREADY_READ, suppressOriginalPrompt: true };
    }
    session = await $.session.id();

    const result = await next(event);
    if (result?.block) return result;
    const texts = await takePending($).catch(() => []);
    return withContext(result, [...inHand.splice(0), ...texts]);
  });

  on("turn.start", ($, event, next) => {
    if (!event.agentId) turnId = event.turnId;
    return next(event);
  });

  on("turn.complete", async ($, event, next) => {
    if (event.turnId === turnId) {
      turnId = null;
      // A headless run may exit before the next look.
      if (!event.isAborted) await look($).catch(() => {});
    }
    return next(event);
  });

  on("classic.PostToolBatch", async ($, event, next) => {
    const result = await next(event);
    const texts = await takePending($, event.agent_id).catch(() => []);
    return withContext(result, texts);
  });

  on("classic.PermissionRequest", noteAsking);
  on("classic.Elicitation", noteAsking);
}
