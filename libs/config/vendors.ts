/** The start of an entry of providers.yaml. */
export interface Vendor {
  type: 'openai' | 'anthropic';
  base_url: string;
  /** Its id at models.dev. */
  catalog: string;
  key_env: string;
}

const compatible = (base_url: string, catalog: string, key_env: string): Vendor => ({
  type: 'openai',
  base_url,
  catalog,
  key_env,
});

/** Providers that a name is enough for. */
export const VENDORS: Readonly<Record<string, Vendor>> = {
  anthropic: {
    type: 'anthropic',
    base_url: 'https://api.anthropic.com',
    catalog: 'anthropic',
    key_env: 'ANTHROPIC_API_KEY',
  },
  openai: compatible('https://api.openai.com/v1', 'openai', 'OPENAI_API_KEY'),
  openrouter: compatible('https://openrouter.ai/api/v1', 'openrouter', 'OPENROUTER_API_KEY'),
  gemini: compatible('https://generativelanguage.googleapis.com/v1beta/openai', 'google', 'GEMINI_API_KEY'),
  deepseek: compatible('https://api.deepseek.com/v1', 'deepseek', 'DEEPSEEK_API_KEY'),
  groq: compatible('https://api.groq.com/openai/v1', 'groq', 'GROQ_API_KEY'),
  mistral: compatible('https://api.mistral.ai/v1', 'mistral', 'MISTRAL_API_KEY'),
  xai: compatible('https://api.x.ai/v1', 'xai', 'XAI_API_KEY'),
  'together-ai': compatible('https://api.together.xyz/v1', 'togetherai', 'TOGETHERAI_API_KEY'),
  'fireworks-ai': compatible('https://api.fireworks.ai/inference/v1', 'fireworks-ai', 'FIREWORKS_AI_API_KEY'),
  cerebras: compatible('https://api.cerebras.ai/v1', 'cerebras', 'CEREBRAS_API_KEY'),
  deepinfra: compatible('https://api.deepinfra.com/v1/openai', 'deepinfra', 'DEEPINFRA_API_KEY'),
};
