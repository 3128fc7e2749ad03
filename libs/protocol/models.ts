import type { Target } from './types.ts';

// What particular models refuse with a 400. A name that is not known here is taken for a current model.

/** OpenAI's reasoning models refuse `max_tokens` and sampling fields, also where another company hosts them. */
export function isReasoningModel(model: string): boolean {
  return /^(o\d|gpt-[5-9])/.test(model);
}

export function chatAllowanceField({ dialect, model }: Target): string {
  return dialect.kind === 'openai' || isReasoningModel(model) ? 'max_completion_tokens' : 'max_tokens';
}

/** Claude up to 4.6 takes sampling fields, and takes no system message after the start. */
export function isEarlyClaude(model: string): boolean {
  return /^claude-(3|[a-z]+-4(-[0-6])?(-\d{8})?$)/.test(model);
}

export function takesAdaptiveThinking(model: string): boolean {
  return !isEarlyClaude(model) || model.includes('-4-6');
}

export function takesEffort(model: string): boolean {
  return isEarlyClaude(model) ? /opus-4-[56]|sonnet-4-6/.test(model) : !/^(gpt-[34]|chatgpt)/.test(model);
}

/** Some models need their earlier reasoning back during a tool loop. Most providers refuse the field. */
export function takesReasoningBack({ dialect, model }: Target): boolean {
  return dialect.kind === 'local' || /deepseek|kimi|glm/i.test(model);
}
