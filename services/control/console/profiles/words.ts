import type { Conditions } from '../../../../libs/config/schemas/profiles.ts';

/** The type makes a condition that is added to the schema a compile error until it has a label here. */
export const CONDITIONS: Record<keyof Conditions, string> = {
  task: 'Task',
  difficulty: 'Difficulty',
  hint: 'Hint',
  clients: 'Clients',
  sensitive: 'Holds a secret',
  has_images: 'Has images',
  has_tools: 'Has tools',
  json_schema: 'Asks for JSON',
  stream: 'Streams',
  local_ready: 'Local model is loaded',
  needs_provider: 'Needs a provider',
  prompt_tokens_over: 'Prompt tokens over',
  max_tokens_over: 'Output tokens over',
};

export function conditionsInWords(when: Conditions = {}): string {
  const parts = Object.entries(when).map(([name, value]) => {
    const label = CONDITIONS[name as keyof Conditions];
    if (Array.isArray(value)) return `${label}: ${value.join(' or ')}`;
    return value === true ? label : `${label}${value === false ? ': no' : ` ${value}`}`;
  });
  return parts.join(' · ') || 'Always';
}

export const modelNameOf = (profile: string): string => (profile === 'auto' ? profile : `auto:${profile}`);
