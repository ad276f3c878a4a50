// Keeps our errors from DSH. A throw in a listener can fail a turn, and an unhandled rejection ends DSH itself.

const MAX_REPORTS = 5;

let reported = 0;

export function report(error) {
  if (reported >= MAX_REPORTS) return;
  reported += 1;
  // Under the sdk profile, stdout is the protocol.
  console.error(`runtend: ${error?.stack ?? error}`);
}

/** Returns a listener that reports what `listener` throws. */
export function safely(listener) {
  return (...args) => {
    try {
      listener(...args);
    } catch (error) {
      report(error);
    }
  };
}

/** Sets a timer that does not keep DSH from exiting. */
export function later(listener, ms) {
  return setTimeout(safely(listener), ms).unref();
}
