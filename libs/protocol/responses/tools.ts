import { readFunction, readToolChoice } from '../chat/shared-fields.ts';
import { type Conversation, chooseTool, hostedTool } from '../conversation.ts';
import * as field from '../fields.ts';
import { asObject, asText, isSet, type JsonObject, tryParse } from '../json/values.ts';

const HOSTED_TOOL = /^(web_search|file_search|code_interpreter|image_generation|mcp|tool_search|programmatic_tool)/;

/** Other protocols have no freeform tools, so each becomes a function with one string argument. */
const FREEFORM_SCHEMA = {
  type: 'object',
  properties: { input: { type: 'string', description: "The tool's whole input, as plain text." } },
  required: ['input'],
  additionalProperties: false,
};

export function freeformArguments(input: string): string {
  return JSON.stringify({ input });
}

/** A model that ignored the schema wrote the input itself. */
export function freeformInput(written: string): string {
  const { input } = asObject(tryParse(written));
  return typeof input === 'string' ? input : written;
}

/** Nor do they have namespaces. */
export function qualifiedName(name: string, namespace: unknown): string {
  return asText(namespace) ? `${namespace}__${name}` : name;
}

function readTool(into: Conversation, tool: JsonObject, param: string, namespace?: string): void {
  if (tool.type === 'function' || tool.type === 'custom') {
    const declared = readFunction(tool, param);
    const freeform = tool.type === 'custom';
    if (freeform) {
      const grammar = asText(asObject(tool.format).definition);
      if (grammar)
        declared.description = `${declared.description ?? ''}\n\nThe input follows this grammar:\n${grammar}`;
      declared.schema = FREEFORM_SCHEMA;
    }
    const origin = { name: declared.name, namespace, freeform };
    into.tools.push({ ...declared, name: qualifiedName(declared.name, namespace), origin });
  } else if (tool.type === 'namespace') {
    const name = field.text(tool.name, `${param}.name`);
    field.each(tool.tools, `${param}.tools`, (inner, innerParam) => readTool(into, inner, innerParam, name));
  } else if (HOSTED_TOOL.test(asText(tool.type))) hostedTool(into, tool.type);
  else {
    into.barrier ??= `a tool of type ${field.safeName(tool.type)}`;
    into.pointsElsewhere = true;
  }
}

export function readTools(into: Conversation, tools: unknown, param: string): void {
  field.each(tools, param, (tool, toolParam) => readTool(into, tool, toolParam));
}

export function readChoice(into: Conversation, choice: unknown): void {
  if (isSet(choice)) chooseTool(into, readToolChoice(choice, choice));
}
