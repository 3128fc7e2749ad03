import type { Client } from '../config/schemas/clients.ts';
import type { Envelope } from './types.ts';

/**
 * Why a request may not reach a provider, or undefined if it may. `secretsLifted` is for the one route that a rule with
 * `sensitive: true` names.
 */
export function privacyBar(envelope: Envelope, client: Client, secretsLifted = false): string | undefined {
  if (client.policy !== 'hybrid') {
    return `the client ${client.name} is local-only. The operator can give it policy: hybrid in clients.yaml`;
  }
  if (envelope.hint === 'local') return 'the request has the header X-Sibyl-Route: local';
  if (envelope.findings.length === 0 || client.allow_sensitive || secretsLifted) return undefined;
  const seen = envelope.findings.map(
    ({ detector, where, fingerprint }) => `${detector} in ${where}, fingerprint ${fingerprint}`,
  );
  return (
    `the request holds a secret (${seen.join('; ')}). Remove it or use a local model. The operator can add a ` +
    'fingerprint to allowed_secrets in profiles.yaml, or give the client allow_sensitive: true in clients.yaml'
  );
}
