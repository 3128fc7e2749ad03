const LOAD_BEGINS = 'load_model: loading model';
const SERVES = /model loaded|listening on/;
/** Less than llama-swap keeps of a model's output, so an output this short has lost nothing at its start. */
const WHOLE_CHARS = 50_000;
const PREFIX = /^(?:[\d.]+ )?([DIWE]) /;
const MAX_LINES = 3;
const MAX_LINE_CHARS = 300;

/** The models that llama-swap's own log says it could not start, at any time. */
export function failedModels(swapLog: string): string[] {
  const failures = swapLog.matchAll(/: starting (\S+) failed: upstream command exited/g);
  return [...new Set([...failures].map(([, id = '']) => id))];
}

/** The first errors in the output of a llama-server that did not load its model. Later ones only follow from them. */
export function loadErrors(output: string): string {
  const errors = output.split('\n').filter((line) => {
    const level = PREFIX.exec(line)?.[1];
    return level ? level === 'E' : /\b(error|failed)\b/i.test(line);
  });
  const distinct = new Set(
    errors.map((line) => line.replace(PREFIX, '').replace(/\s+/g, ' ').trim().slice(0, MAX_LINE_CHARS)),
  );
  return [...distinct].slice(0, MAX_LINES).join('; ');
}

/**
 * Why a model's last load failed, from the output of all its loads. Undefined if that load got as far as serving,
 * because from then on the output can hold prompts.
 */
export function lastLoadFailure(output: string): string | undefined {
  const start = output.lastIndexOf(LOAD_BEGINS);
  if (start < 0 && output.length > WHOLE_CHARS) return undefined;
  const load = start < 0 ? output : output.slice(start).replace(/.*/, '');
  if (SERVES.test(load)) return undefined;
  return loadErrors(load) || 'llama-server gave no reason, as when the system ends it for want of memory';
}
