import type { Conversation, Tool, ToolChoice } from '../conversation.ts';
import * as field from '../fields.ts';
import { asObject, asText, isObject, type JsonObject } from '../json/values.ts';

// Request fields that Chat Completions and Responses spell alike.

const EPHEMERAL = { type: 'ephemeral' };

export function cacheMarker(holder: JsonObject): JsonObject | undefined {
  if (isObject(holder.cache_control)) return holder.cache_control;
  return holder.prompt_cache_breakpoint ? EPHEMERAL : undefined;
}

export function readFunction(declared: JsonObject, param: string): Tool {
  return {
    name: field.text(declared.name, `${param}.name`),
    description: field.optional(field.text, declared.description, `${param}.description`),
    schema: field.optional(field.object, declared.parameters, `${param}.parameters`),
    strict: declared.strict === true || undefined,
  };
}

/** `named` is the object that holds a forced tool's name. */
export function readToolChoice(choice: unknown, named: unknown): ToolChoice | undefined {
  if (choice === 'auto' || choice === 'none' || choice === 'required') return choice;
  const name = asText(asObject(named).name);
  return name ? { name } : undefined;
}

export function readFormat(into: Conversation, type: unknown, details: JsonObject): void {
  if (type === 'text') return;
  if (type !== 'json_schema' && type !== 'json_object') into.barrier ??= `output of type ${field.safeName(type)}`;
  else if (!isObject(details.schema)) into.format = 'json';
  else {
    into.format = {
      schema: details.schema,
      name: asText(details.name) || undefined,
      description: asText(details.description) || undefined,
      strict: details.strict === true || undefined,
    };
  }
}

export function readSharedSettings(into: Conversation, json: JsonObject): void {
  into.parallelCalls = field.optional(field.flag, json.parallel_tool_calls, 'parallel_tool_calls');
  into.temperature = field.optional(field.number, json.temperature, 'temperature');
  into.topP = field.optional(field.number, json.top_p, 'top_p');
  into.topK = field.optional(field.number, json.top_k, 'top_k');
  into.user = asText(json.safety_identifier ?? json.user) || undefined;
  into.cacheKey = asText(json.prompt_cache_key) || undefined;
}
