import type { Conversation, Part } from './conversation.ts';
import { safeName } from './fields.ts';
import { asObject, asObjects, asText, isSet, type JsonObject, revise, withField } from './json/values.ts';
import { speaks } from './obstacle.ts';
import { without } from './outgoing.ts';
import type { Dialect, RequestFacts, Surcharge } from './types.ts';

// What providers bill beyond a model's token prices. No hold can cover these, so they never go out under a budget.

const PLAIN_TIERS: readonly unknown[] = ['auto', 'default', 'flex', 'standard_only', 'on_demand'];
/** Each makes the provider search, run code or ask a model again. A stored `prompt` can bring tools of its own. */
const BILLED_FIELDS = [
  ...['web_search_options', 'search_parameters', 'plugins', 'audio'],
  ...['mcp_servers', 'container', 'compaction'],
];
const CALLER_RUNS = /^(function|custom|namespace|local_shell|apply_patch|computer|bash|text_editor|memory|browser)/;
/** Hosted tools that the rest of a request does not depend on. */
const SEPARABLE = /^(web_search|web_fetch|file_search|code_interpreter|image_generation|advisor)/;

/** A hosted tool has fees of its own, and the prompt is billed again after each of its calls. */
function isHosted({ type, execution, environment }: JsonObject): boolean {
  if (type === 'shell') return asText(asObject(environment).type).startsWith('container');
  return isSet(type) && !CALLER_RUNS.test(asText(type)) && execution !== 'client';
}

const isSeparable = (tool: JsonObject): boolean => SEPARABLE.test(asText(tool.type));
const isAudio = (part: Part): boolean => part.type === 'foreign' && asText(part.value.type).includes('audio');
const toolName = ({ type }: JsonObject): string => safeName(type).replace(/_\d{8}$/, '');

function dearerRate(json: JsonObject, { barrier, turns }: Conversation): string | undefined {
  if (isSet(json.service_tier) && !PLAIN_TIERS.includes(json.service_tier)) {
    return `\`service_tier: ${safeName(json.service_tier)}\``;
  }
  if (isSet(json.speed) && json.speed !== 'standard') return `\`speed: ${safeName(json.speed)}\``;
  if (isSet(json.inference_geo) && json.inference_geo !== 'global') return '`inference_geo`';
  if ((asObject(json.prompt_cache_options).ttl ?? '30m') !== '30m') return '`prompt_cache_options.ttl`';
  if (Array.isArray(json.modalities) && json.modalities.some((kind) => kind !== 'text')) return '`modalities`';
  return barrier && turns.some((turn) => turn.parts.some(isAudio)) ? 'audio input' : undefined;
}

function extraWork(json: JsonObject): string | undefined {
  const field = BILLED_FIELDS.find((name) => json[name] && (json[name] as unknown[]).length !== 0);
  if (field) return `\`${field}\``;
  if (isSet(asObject(json.prompt).id)) return 'a stored `prompt`, which may have hosted tools';
  // Anthropic leaves the tokens of a compaction out of the usage.
  const edits = asObjects(asObject(json.context_management).edits ?? json.context_management);
  return edits.some(({ type }) => asText(type).startsWith('compact')) ? 'compaction by the provider' : undefined;
}

function mayNeedHostedTool(json: JsonObject, { toolChoice: choice, tools }: Conversation): boolean {
  if (!isSet(json.tool_choice) || choice === 'auto' || choice === 'none') return false;
  return !tools.some(({ name }) => choice === 'required' || name === choice?.name);
}

export function findSurcharge(json: JsonObject, conversation: Conversation): Surcharge | undefined {
  const what = dearerRate(json, conversation) ?? extraWork(json);
  if (what) return { what };
  const offered = asObjects(json.tools).filter(isHosted);
  const needed =
    asObjects(json.input)
      .flatMap((item) => (item.type === 'additional_tools' ? asObjects(item.tools) : []))
      .find(isHosted) ?? offered.find((tool) => !isSeparable(tool) || mayNeedHostedTool(json, conversation));
  const tool = needed ?? offered[0];
  if (tool) return { what: `the hosted tool ${toolName(tool)}`, optional: !needed };
  return isSet(json.fallbacks) ? { what: '`fallbacks`', optional: true } : undefined;
}

/** The surcharge that would reach such a provider. A translation carries none. */
export function surchargeOn({ surcharge, protocol }: RequestFacts, dialect: Dialect): Surcharge | undefined {
  return surcharge && speaks(dialect, protocol) ? surcharge : undefined;
}

export function withoutOptionalSurcharges(json: JsonObject, dropped: Set<string>): JsonObject {
  const tools = revise(json.tools, (tool) => {
    if (!isSeparable(tool)) return tool;
    dropped.add(`tools.${toolName(tool)}`);
    return undefined;
  });
  const rest = without(withField(json, 'tools', tools), 'fallbacks', dropped);
  const emptied = tools !== json.tools && asObjects(tools).length === 0;
  return emptied ? { ...rest, tools: undefined, tool_choice: undefined, parallel_tool_calls: undefined } : rest;
}
