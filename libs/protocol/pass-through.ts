import type { Edits } from './json/splice.ts';
import { asObject, isSet } from './json/values.ts';
import { chatAllowanceField, isReasoningModel } from './models.ts';
import type { ClientRequest, Protocol, Target } from './types.ts';

/** Every field that some server reads as the output allowance. The first is the usual one. */
const ALLOWANCE_FIELDS: Partial<Record<Protocol, readonly string[]>> = {
  chat: ['max_tokens', 'max_completion_tokens', 'n_predict'],
  completions: ['max_tokens', 'n_predict'],
  responses: ['max_output_tokens'],
  messages: ['max_tokens'],
};

/** The lower of the client's allowance and the target's ceiling. */
export function outputAllowance({ facts }: ClientRequest, target: Target): number | undefined {
  const lowest = Math.min(facts.maxOutputTokens ?? Infinity, target.maxOutputTokens ?? Infinity);
  return Number.isFinite(lowest) ? lowest : undefined;
}

function limitOutput(request: ClientRequest, target: Target, edits: Edits): void {
  const { json, facts } = request;
  const fields = ALLOWANCE_FIELDS[facts.protocol];
  const limit = outputAllowance(request, target);
  if (!fields || limit === undefined) return;
  for (const name of fields) {
    const value = json[name];
    if (isSet(value) && !(typeof value === 'number' && value >= 0 && value <= limit)) edits.set(name, `${limit}`);
  }
  // On OpenAI a legacy completion stops at 16 tokens unless told otherwise, and a ceiling must not raise that.
  if (facts.maxOutputTokens === undefined && !(facts.protocol === 'completions' && target.dialect.kind === 'openai')) {
    edits.set(facts.protocol === 'chat' ? chatAllowanceField(target) : (fields[0] as string), `${limit}`);
  }
  if (facts.protocol !== 'chat') return;
  if (isReasoningModel(target.model)) {
    if (isSet(json.max_tokens)) edits.set('max_tokens', undefined).set('max_completion_tokens', `${limit}`);
  } else if (target.budgeted && target.dialect.kind === 'compatible' && !isSet(json.max_tokens)) {
    // Some ignore the newer field, and some refuse the two together.
    edits.set('max_completion_tokens', undefined).set('max_tokens', `${limit}`);
  }
}

/** The top-level fields to change in a request that goes out in the protocol that it came in. */
export function passThroughEdits(request: ClientRequest, target: Target, stream: boolean): Edits {
  const { json, facts } = request;
  const edits: Edits = new Map();
  if (target.model !== facts.model) edits.set('model', JSON.stringify(target.model));
  if (facts.choices === 0) return edits;
  limitOutput(request, target, edits);
  for (const [name, value] of Object.entries(target.sampling ?? {})) {
    if (!isSet(json[name])) edits.set(name, `${value}`);
  }
  if (stream && !facts.stream) edits.set('stream', 'true');
  const options = asObject(json.stream_options);
  if (stream && (facts.protocol === 'chat' || facts.protocol === 'completions') && options.include_usage !== true) {
    edits.set('stream_options', JSON.stringify({ ...options, include_usage: true }));
  }
  return edits;
}
