/** A larger step fits no cache, and makes each of its members dearer. */
const STEP_SIZE = 24;

let turnEnd: Promise<void> | undefined;

/**
 * Resolves once the event loop has read all its sockets. Those who wait for it go on in step, each running one stage
 * before any runs the next, so the processor's caches hold the code of one stage and not of a whole request.
 */
export function inStep(): Promise<void> {
  turnEnd ??= new Promise((resolve) => {
    setImmediate(() => {
      turnEnd = undefined;
      resolve();
    });
  });
  return turnEnd;
}

/** Like `inStep`, for one source of new work. Only so much of it begins in a turn, and the rest in those that follow. */
export function inSteps(): () => Promise<void> {
  let last = Promise.resolve();
  let members = STEP_SIZE;
  let steps = 0;
  return () => {
    if (members++ < STEP_SIZE) return last;
    members = 1;
    const own = ++steps;
    last = last.then(inStep).then(() => {
      if (steps === own) members = STEP_SIZE;
    });
    return last;
  };
}
