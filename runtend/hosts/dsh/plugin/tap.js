// Has bash read our tap before each of the agent's commands.

const EXPANDED_BY_BASH = /[$`~]/;

/** Sets BASH_ENV, and returns a function that undoes that. The tap then reads the user's own file, if there was one. */
export function loadTap(script) {
  const { env } = process;
  const usersOwn = env.BASH_ENV ?? "";
  // bash would expand such a name, which our script cannot do for it.
  if (EXPANDED_BY_BASH.test(usersOwn) || usersOwn === script) return () => {};

  if (usersOwn) env.RUNTEND_BASH_ENV = usersOwn;
  env.BASH_ENV = script;
  return unloadTap;
}

function unloadTap() {
  const { env } = process;
  if (env.RUNTEND_BASH_ENV) {
    env.BASH_ENV = env.RUNTEND_BASH_ENV;
  } else {
    delete env.BASH_ENV;
  }
  delete env.RUNTEND_BASH_ENV;
}
