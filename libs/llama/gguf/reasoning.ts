/** The variables through which a chat template lets a caller steer its reasoning. */
export interface ReasoningControl {
  /** The values of `reasoning_effort`. Empty where the template takes any, and absent where it reads none. */
  levels?: string[];
  /** The variable that turns reasoning on or off. */
  toggle?: 'enable_thinking' | 'thinking';
}

const STRING = /'[^']*'|"[^"]*"/g;
const LEVEL = /^[\w-]{1,32}$/;

/** The code between a template's delimiters. Its prose may hold the word "thinking" too. */
function statementsOf(template: string): string[] {
  return template
    .replace(/\{#.*?(#\}|$)/gs, '')
    .split(/(?=\{[%{])/)
    .flatMap((piece) => (/^\{[%{]/.test(piece) ? piece.slice(2).split(/[%}]\}/, 1) : []));
}

const either = (names: Iterable<string>): string => `(?<![\\w.])(?:${[...names].join('|').replaceAll('.', '\\.')})\\b`;

function reads(statements: readonly string[], name: string): boolean {
  const pattern = new RegExp(either([name]));
  const first = statements.map((code) => code.replace(STRING, '')).find((code) => pattern.test(code));
  // A name that the template fills before it reads it, such as `set thinking = message.thinking`, is its own.
  const [, target, value = ''] = /^[-+\s]*set\s+(\w+)\s*=(.*)/s.exec(first ?? '') ?? [];
  return first !== undefined && (target !== name || pattern.test(value));
}

function levelsOf(statements: readonly string[]): string[] {
  const names = new Set(['reasoning_effort']);
  const assigned: string[] = [];
  for (const code of statements) {
    const [, target, value = ''] = /^[-+\s]*set\s+([\w.]+)\s*=(.*)/s.exec(code) ?? [];
    if (!target) continue;
    if (new RegExp(`^[\\s(]*${either(names)}(?!\\s*(?:[=!]=|in\\b|not\\b|is\\b))`).test(value)) names.add(target);
    if (names.has(target)) assigned.push(value);
  }
  const subject = `${either(names)}(?:\\s*\\|\\s*\\w+(?:\\([^)]*\\))?)*\\)?`;
  const found = (pattern: string): string[] =>
    statements.flatMap((code) => [...code.matchAll(new RegExp(pattern, 'g'))].map(([match]) => match));
  const tests = found(`${subject}\\s*(?:[=!]=\\s*(?:${STRING.source})|(?:not\\s+)?in\\s*[[(][^\\])]*)`);
  const words = (texts: string[]): string[] =>
    texts.flatMap((text) => text.match(STRING) ?? []).flatMap((quoted) => LEVEL.exec(quoted.slice(1, -1)) ?? []);
  // A template that only has a default, as gpt-oss's does, passes any level on to the model.
  return words(tests).length === 0 ? [] : [...new Set(words([...tests, ...assigned, ...found(subject)]))];
}

export function readReasoningControl(template: string): ReasoningControl {
  const statements = statementsOf(template);
  return {
    levels: reads(statements, 'reasoning_effort') ? levelsOf(statements) : undefined,
    toggle: (['enable_thinking', 'thinking'] as const).find((name) => reads(statements, name)),
  };
}
