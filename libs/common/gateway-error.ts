/** An error as plain data, fit to cross processes. Its message never quotes a prompt or a secret. */
export interface Problem {
  status: number;
  /** Stable and in snake case, such as `model_not_found`. */
  code: string;
  message: string;
  /** The request field at fault. */
  param?: string;
  retryAfterMs?: number;
  /** Set when trying again cannot help although the status invites it, as with a spent budget. */
  final?: boolean;
}

/** A problem on its way to the caller, who gets it in their own protocol. */
export class GatewayError extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.message);
    this.problem = problem;
  }
}

export function badRequest(code: string, message: string, param?: string): never {
  throw new GatewayError({ status: 400, code, message, param });
}

export const INTERNAL_PROBLEM: Problem = {
  status: 500,
  code: 'internal_error',
  message: 'Turnout failed. Its log has the cause.',
};
