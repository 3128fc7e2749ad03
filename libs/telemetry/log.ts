import { type Logger, pino } from 'pino';

export type Log = Logger;

/** JSON lines on standard error, which leaves standard output to the words meant for a person. */
export function createLog(level: string): Log {
  return pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    // On a full disk pino's own destination throws from a timer, and retries for ever at exit.
    process.stderr.on('error', () => undefined),
  );
}

/** Only an error's message is ever logged: ioredis hangs a command's arguments, prompts included, on its errors. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

const REPEAT_MS = 30_000;

/** An error handler for work that is retried: it logs a cause when it is new, and twice a minute after that. */
export function warner(log: Log, message: string): (error: unknown) => void {
  let last = { cause: '', at: 0 };
  return (error) => {
    const cause = causeOf(error);
    if (cause === last.cause && Date.now() - last.at < REPEAT_MS) return;
    last = { cause, at: Date.now() };
    log.warn({ cause }, message);
  };
}
