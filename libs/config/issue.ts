export interface ConfigIssue {
  file: string;
  line?: number;
  /** Such as `profiles.auto.rules[0].route`. */
  field?: string;
  cause: string;
  fix: string;
}

export type FieldPath = readonly PropertyKey[];

/** What is wrong with one field, before it is tied to a file and a line. */
export interface Fault {
  path: FieldPath;
  cause: string;
  fix: string;
}

const MAY_BE_A_KEY = /[a-z0-9]{20}|(^|[^a-z0-9])(sk|gsk|xai|hf|pk)[-_]|[^\x20-\x7e]|.{65}/i;

/** A name from a file, fit for a message. People paste keys into the wrong place, and messages end up in logs. */
export function shown(name: string): string {
  return MAY_BE_A_KEY.test(name) ? '(hidden)' : name;
}

export function toIssue(file: string, line: number | undefined, { path, cause, fix }: Fault): ConfigIssue {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${shown(String(step))}`));
  return { file, line, field: steps.join('').replace(/^\./, '') || undefined, cause, fix };
}
