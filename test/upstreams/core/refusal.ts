import type { z } from 'zod';
import type { ScriptedError } from './script.ts';

type Details = Omit<ScriptedError, 'status' | 'message'> & { param?: string; extra?: object };

/** An error answer. Each upstream wraps it in its own envelope. */
export class Refusal extends Error {
  readonly status: number;
  readonly details: Details;

  constructor(status: number, message: string, details: Details = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

export function refuseIf(broken: unknown, message: string, details?: Details): void {
  if (broken) throw new Refusal(400, message, details);
}

/** Returns the value itself, because zod's copy has its keys in another order. */
export function shaped<T extends z.ZodType>(schema: T, value: unknown): z.infer<T> {
  const issue = schema.safeParse(value).error?.issues[0];
  if (!issue) return value as z.infer<T>;
  const param = issue.path.join('.');
  throw new Refusal(400, `${param || 'body'}: ${issue.message}`, { param });
}
