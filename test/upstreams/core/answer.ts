import { CHARS_PER_TOKEN, type Prompt } from './prompt.ts';
import type { Finish, Script, Tokens } from './script.ts';

/** What the model says, as lists of tokens. */
export interface Answer {
  /** The number of the call, from which ids are made. */
  number: number;
  model: string;
  reasoning: string[];
  text: string[];
  toolCalls: { id: string; name: string; arguments: string[] }[];
  finish: Finish;
  usage: Tokens;
}

export type PromptUsage = Pick<Tokens, 'input'> & Partial<Tokens>;

const TOKEN = new RegExp(`.{1,${CHARS_PER_TOKEN}}`, 'gsu');

export function compose(number: number, prompt: Prompt, script: Script, counted: PromptUsage): Answer {
  const scripted = [script.text, script.tokens, script.toolCalls].some((part) => part !== undefined);
  const said = scripted ? script : { ...improvise(prompt), ...script };
  const allowance = prompt.maxTokens ?? Infinity;
  let wanted = 0;
  const spend = (text = ''): string[] => {
    const tokens = text.match(TOKEN) ?? [];
    const left = Math.max(0, allowance - wanted);
    wanted += tokens.length;
    return tokens.slice(0, left);
  };

  const reasoning = spend(said.reasoning);
  const text = spend(said.text ?? 'tok '.repeat(said.tokens ?? 0));
  const toolCalls = (said.toolCalls ?? []).flatMap(({ id, name, arguments: input = {} }, index) => {
    const reached = wanted < allowance;
    const tokens = spend(typeof input === 'string' ? input : JSON.stringify(input));
    return reached ? [{ id: id ?? `call_${number}_${index}`, name, arguments: tokens }] : [];
  });
  const natural = toolCalls.length > 0 ? 'tools' : 'stop';
  const finish = said.finish ?? (wanted > allowance ? 'length' : natural);
  const output = Math.min(wanted, allowance);
  const usage = { cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output, ...counted, ...said.usage };
  return { number, model: prompt.model, reasoning, text, toolCalls, finish, usage };
}

/** Calls a tool if it may, reports the results once it has them, and otherwise greets. */
function improvise({ model, tools, toolChoice, results, schema, thinking }: Prompt): Script {
  const reasoning = thinking ? 'Let me think.' : undefined;
  const tool = typeof toolChoice === 'object' ? tools.find(({ name }) => name === toolChoice.name) : tools[0];
  if (tool && toolChoice !== 'none' && (toolChoice !== 'auto' || results.length === 0)) {
    return { reasoning, toolCalls: [{ name: tool.name, arguments: JSON.stringify(example(tool.schema)) }] };
  }
  if (schema) return { reasoning, text: JSON.stringify(example(schema)) };
  return { reasoning, text: results.length > 0 ? `The tool said: ${results.join(', ')}` : `Hello from ${model}.` };
}

/** A value that fits a simple JSON schema. */
function example(schema: any = {}): unknown {
  if (schema.const !== undefined) return schema.const;
  if (schema.enum) return schema.enum[0];
  if (schema.anyOf) return example(schema.anyOf[0]);
  switch ([schema.type].flat()[0]) {
    case 'string':
      return 'text';
    case 'number':
    case 'integer':
      return schema.minimum ?? 1;
    case 'boolean':
      return true;
    case 'null':
      return null;
    case 'array':
      return [example(schema.items)];
    default:
      return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([key, value]) => [key, example(value)]));
  }
}

export function promptTotal(usage: Tokens): number {
  return usage.input + usage.cacheRead + usage.cacheWrite + usage.cacheWriteLong;
}
