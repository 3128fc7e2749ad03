import { type ConfigIssue, type Fault, type FieldPath, toIssue } from './issue.ts';

export const MAX_ISSUES = 50;

type LineFinder = (path: FieldPath) => number | undefined;

/** Collects the issues of one file, up to `MAX_ISSUES` of each kind. */
export class FileReport {
  readonly errors: ConfigIssue[] = [];
  readonly warnings: ConfigIssue[] = [];
  /** Set by the file's parser, so that later checks can name a line too. */
  lineOf: LineFinder = () => undefined;
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  error(fault: Fault, line?: number): void {
    this.#add(this.errors, fault, line);
  }

  warn(fault: Fault, line?: number): void {
    this.#add(this.warnings, fault, line);
  }

  #add(issues: ConfigIssue[], fault: Fault, line: number | undefined): void {
    if (issues.length < MAX_ISSUES) issues.push(toIssue(this.#file, line ?? this.lineOf(fault.path), fault));
  }
}
