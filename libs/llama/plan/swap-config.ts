import { shellWord } from '../../common/shell-word.ts';
import { LOOPBACK } from '../../setup/llama-server.ts';
import type { PlannedModel } from './plan.ts';

const LOAD_DEADLINE_SECONDS = 900;
/** Beyond the slots, for probes and for calls that are being cut off. */
const SPARE_CALLS = 8;

/** An expression for models of one kind: one that spans, or else one on each GPU. */
function oneAtATime(models: readonly PlannedModel[], nameOf: (model: PlannedModel) => string): string | undefined {
  const anyOf = (test: (gpus: number[]) => boolean): string[] =>
    models.filter(({ gpus }) => test(gpus)).map((model) => nameOf(model));
  const pins = new Set(models.flatMap(({ gpus }) => (gpus.length === 1 ? gpus : [])));
  const perGpu = [...pins].map((gpu) => `(${anyOf((gpus) => gpus.length === 1 && gpus[0] === gpu).join(' | ')})`);
  const choices = [...anyOf((gpus) => gpus.length !== 1), ...(pins.size > 0 ? [`(${perGpu.join(' & ')})`] : [])];
  return choices.length > 0 ? `(${choices.join(' | ')})` : undefined;
}

/** Which models may be in memory together. It must agree with what `place` sets aside. */
function routing(models: readonly PlannedModel[]): object {
  const nameOf = (model: PlannedModel): string => `m${models.indexOf(model)}`;
  const kinds = [false, true].map((embedding) => models.filter(({ served }) => served.embedding === embedding));
  const matrix = {
    vars: Object.fromEntries(models.map((model) => [nameOf(model), model.served.id])),
    sets: { together: kinds.flatMap((kind) => oneAtATime(kind, nameOf) ?? []).join(' & ') },
  };
  return { router: { use: 'matrix', settings: { matrix } } };
}

/** llama-swap's configuration. The key comes from the environment, where llama-server finds it too. */
export function swapConfig(models: readonly PlannedModel[], llamaServer: string, startPort: number): object {
  const entries = models.map(({ args, served }) => [
    served.id,
    {
      // llama-swap runs no shell, but splits a command into words as one would.
      cmd: `${[llamaServer, ...args].map(shellWord).join(' ')} --host ${LOOPBACK} --port \${PORT}`,
      proxy: `http://${LOOPBACK}:\${PORT}`,
      concurrencyLimit: served.slots + SPARE_CALLS,
    },
  ]);
  return {
    apiKeys: [`\${env.LLAMA_API_KEY}`],
    startPort,
    healthCheckTimeout: LOAD_DEADLINE_SECONDS,
    // A line for each request would push a failed load out of its log.
    logLevel: 'warn',
    // It would keep the bodies of requests, and put words of its own into answers.
    captureBuffer: 0,
    sendLoadingState: false,
    models: Object.fromEntries(entries),
    ...(models.length > 0 && { routing: routing(models) }),
  };
}
