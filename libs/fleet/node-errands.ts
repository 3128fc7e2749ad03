import type { HardwareSettings } from '../config/schemas/hardware.ts';
import type { Fields } from '../config-writer/merge-patch.ts';
import type {
  ChangeView,
  DownloadView,
  GpusView,
  ModelsView,
  TokenView,
  TuningView,
  Workload,
} from '../llama/views.ts';
import type { Errand } from './errands.ts';

export type TuningKind = 'benchmark' | 'optimize';

export interface TuningOrder {
  id: string;
  kind: TuningKind;
  workload: Workload;
  /** The route of a model to ask for settings. */
  advisor?: string;
}

const errand = <In, Out>(name: string): Errand<In, Out> => ({ name: `node.${name}` });

/** What control asks of a managed node. */
export const NODE = {
  models: errand<undefined, ModelsView>('models'),
  setModel: errand<{ id: string; settings: Fields }, ChangeView>('setModel'),
  patchModel: errand<{ id: string; patch: Fields }, ChangeView>('patchModel'),
  deleteModel: errand<{ id: string; files: boolean }, ChangeView>('deleteModel'),
  gpus: errand<undefined, GpusView>('gpus'),
  hardware: errand<undefined, HardwareSettings>('hardware'),
  setHardware: errand<Fields, ChangeView>('setHardware'),
  patchHardware: errand<Fields, ChangeView>('patchHardware'),
  apply: errand<undefined, ChangeView>('apply'),
  downloads: errand<undefined, DownloadView[]>('downloads'),
  pull: errand<string, DownloadView>('pull'),
  cancelPull: errand<string, void>('cancelPull'),
  token: errand<undefined, TokenView>('token'),
  /** A public key, with which control seals a token so that Redis never holds it in the clear. */
  sealingKey: errand<undefined, string>('sealingKey'),
  setToken: errand<{ sealed?: string }, TokenView>('setToken'),
  startTuning: errand<TuningOrder, TuningView>('startTuning'),
  tuning: errand<{ id: string; kind: TuningKind }, TuningView>('tuning'),
  cancelTuning: errand<{ id: string; kind: TuningKind }, void>('cancelTuning'),
  applyTuning: errand<string, ChangeView>('applyTuning'),
};

export const ADVICE_TIMEOUT_MS = 240_000;

/** What a node asks of control, which has the budgets and the records. */
export const ADVISE: Errand<{ route: string; prompt: string }, { answer: string; cost_usd: number }> = {
  name: 'advise',
};
