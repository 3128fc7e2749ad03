import { join } from 'node:path';
import { readKeyFile, routerFolder } from './folder.ts';
import type { Provider } from './schemas/providers.ts';
import type { Environment } from './settings.ts';

/** By origin, so that a key which happens to be in the environment never goes to anyone but its issuer. */
const USUAL_VARIABLES = new Map([
  ['https://api.anthropic.com', 'ANTHROPIC_API_KEY'],
  ['https://api.openai.com', 'OPENAI_API_KEY'],
  ['https://openrouter.ai', 'OPENROUTER_API_KEY'],
  ['https://generativelanguage.googleapis.com', 'GEMINI_API_KEY'],
  ['https://api.deepseek.com', 'DEEPSEEK_API_KEY'],
  ['https://api.groq.com', 'GROQ_API_KEY'],
  ['https://api.mistral.ai', 'MISTRAL_API_KEY'],
  ['https://api.x.ai', 'XAI_API_KEY'],
]);

/** The environment variables that may hold a provider's key, in the order that they are tried. */
export function keyVariables(name: string, provider: Provider): string[] {
  return [
    `TURNOUT_KEY_${name.toUpperCase().replaceAll('-', '_')}`,
    provider.key_env,
    USUAL_VARIABLES.get(new URL(provider.base_url).origin),
  ].filter((variable) => variable !== undefined);
}

/** Throws if `keys/<name>` exists but cannot be used, rather than bill another account from the environment. */
export async function readProviderKey(
  dir: string,
  name: string,
  provider: Provider,
  env: Environment,
): Promise<string | undefined> {
  const key =
    (await readKeyFile(join(await routerFolder(dir), 'keys', name))) ??
    keyVariables(name, provider)
      .map((variable) => env[variable]?.trim())
      .find(Boolean);
  if (key !== undefined && !/^[\x21-\x7e]+$/.test(key)) {
    throw new Error(`the key of ${name} holds a space, a second line or a character outside ASCII`);
  }
  return key;
}
