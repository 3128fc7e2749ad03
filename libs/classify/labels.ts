export const TASKS = ['chat', 'code', 'math', 'writing', 'extraction'] as const;
export const DIFFICULTIES = ['easy', 'medium', 'hard'] as const;

export type Task = (typeof TASKS)[number];
export type Difficulty = (typeof DIFFICULTIES)[number];

export interface Labels {
  task: Task | 'unknown';
  difficulty: Difficulty | 'unknown';
}

export interface Example {
  text: string;
  task: Task;
  difficulty: Difficulty;
}

/** The `classifier` section of profiles.yaml, with its defaults filled in. */
export interface ClassifierSettings {
  model?: string;
  k: number;
  prefix?: string;
  timeout_ms: number;
  no_starter: boolean;
  /** `static` unless set. */
  vectors?: 'static' | 'full';
}

export const UNKNOWN_LABELS: Labels = { task: 'unknown', difficulty: 'unknown' };

export interface Neighbor extends Example {
  /** From -1 to 1, where 1 is the same text. */
  similarity: number;
}

/** Labels with their reasons. */
export interface Classification extends Labels {
  neighbors: Neighbor[];
  ms: number;
  error?: string;
}
