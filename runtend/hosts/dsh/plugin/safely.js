// A throw in a DSH listener can fail a turn, and an unhandled rejection ends DSH itself.

let reported = 0;

export function report(error) {
  // Under the sdk profile, stdout is the protocol.
  if (reported++ < 5) console.error(`runtend: ${error?.stack ?? error}`);
}

export function safely(listener) {
  return (...args) => {
    try {
      listener(...args);
    } catch (error) {
      report(error);
    }
  };
}

export function later(listener, ms) {
  return setTimeout(safely(listener), ms).unref();
}
