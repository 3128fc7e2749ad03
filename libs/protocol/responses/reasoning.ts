import type { Reasoning } from '../conversation.ts';
import { asObjects, asText, type JsonObject } from '../json/values.ts';

// Clients send a reasoning item's `encrypted_content` back unchanged, so Anthropic's signature travels in it.

const SIGNED = 'anthropic-signature:';
const REDACTED = 'anthropic-redacted:';

export function encryptedContent({ signature, redacted }: Omit<Reasoning, 'type'>): string | undefined {
  if (redacted) return REDACTED + redacted;
  return signature ? SIGNED + signature : undefined;
}

export function readReasoningItem(item: JsonObject): Reasoning {
  const sealed = asText(item.encrypted_content);
  const after = (prefix: string): string | undefined =>
    sealed.startsWith(prefix) ? sealed.slice(prefix.length) : undefined;
  const textOf = (parts: unknown): string =>
    asObjects(parts)
      .map((part) => asText(part.text))
      .join('\n\n');
  const text = textOf(item.summary) || textOf(item.content);
  return { type: 'reasoning', text, signature: after(SIGNED), redacted: after(REDACTED) };
}
