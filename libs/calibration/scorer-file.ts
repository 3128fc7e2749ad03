import { hash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import type { Labels } from '../classify/labels.ts';
import { writeWhole } from '../common/write-whole.ts';
import type { Point } from '../outcomes/curve.ts';
import { type Forecast, fitScorer, forecastOf, type OutcomeRow, type Scorer, scoreOf } from '../outcomes/scorer.ts';
import { TRAITS_VERSION } from '../outcomes/traits.ts';
import { calibrationPath, FILE_MODE } from './sample.ts';

const LOOK_AGAIN_MS = 1000;

export const scorerFile = (model: string): string => `${hash('sha256', model).slice(0, 16)}.json`;

/** A scorer holds no text, so every string in its file is an array in base64. */
const pack = (_key: string, value: unknown): unknown =>
  value instanceof Float32Array ? Buffer.from(value.buffer).toString('base64') : value;
const unpack = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? new Float32Array(new Uint8Array(Buffer.from(value, 'base64')).buffer) : value;

/** Fits a local model's scorer and puts it where owners look. Blocks its thread. */
export async function publishScorer(dataDir: string, model: string, rows: readonly OutcomeRow[]): Promise<Point[]> {
  const scorer = fitScorer(rows);
  const stored = JSON.stringify({ ...scorer, version: TRAITS_VERSION }, pack);
  await writeWhole(calibrationPath(dataDir, 'scorers', scorerFile(model)), stored, FILE_MODE);
  return scorer.curve;
}

async function readScorer(path: string): Promise<Scorer | undefined> {
  const stored = JSON.parse(await readFile(path, 'utf8'), unpack);
  return stored.version === TRAITS_VERSION ? stored : undefined;
}

interface Loaded {
  stamp?: string;
  scorer?: Scorer;
}

/** An owner's copy of the scorers in the data folder. */
export class Forecaster {
  readonly #dataDir: string;
  readonly #models = new Map<string, { lookedAt: number; loaded: Promise<Loaded> }>();

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  /** Undefined while the model has no scorer that can be read. */
  async forecast(model: string, text: string, labels: Labels): Promise<Forecast | undefined> {
    let known = this.#models.get(model);
    if (!known || Date.now() - known.lookedAt > LOOK_AGAIN_MS) {
      known = { lookedAt: Date.now(), loaded: this.#load(model, known?.loaded).catch(() => ({})) };
      this.#models.set(model, known);
    }
    const { scorer } = await known.loaded;
    return scorer && forecastOf(scorer, scoreOf(scorer, text, labels));
  }

  async #load(model: string, earlier?: Promise<Loaded>): Promise<Loaded> {
    const path = calibrationPath(this.#dataDir, 'scorers', scorerFile(model));
    const { mtimeMs, ino } = await stat(path);
    const stamp = `${ino} ${mtimeMs}`;
    const before = await earlier;
    return before?.stamp === stamp ? before : { stamp, scorer: await readScorer(path) };
  }
}
