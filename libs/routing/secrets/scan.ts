import { Note } from '../../common/note.ts';
import type { Config } from '../../config/config.ts';
import { perConfig } from '../per-config.ts';
import type { Finding } from '../types.ts';
import { findAssignments, findInPair } from './assignments.ts';
import type { Report } from './detector.ts';
import { attachedText } from './documents.ts';
import { fingerprint } from './fingerprint.ts';
import { findHttpCredentials } from './http-credentials.ts';
import { findKeyShapes } from './key-shapes.ts';
import { wordDetector } from './sensitive-words.ts';

/** One finding makes a request private; a few more save the operator from meeting them one refusal at a time. */
const MAX_FINDINGS = 5;
const MAX_UNPACKED_BYTES = 32 * 2 ** 20;
/** No detector but the operator's words can match a shorter text. */
const SHORTEST_SECRET_TEXT = 10;

/** The protocols' own words. They are most of a request's strings, and are not the sender's text. */
const VOCABULARY = new Set(
  `role content type text user assistant system developer tool function name arguments id input output description
  parameters properties required string object tool_calls tool_call_id tool_use tool_use_id tool_result input_schema
  input_text output_text function_call function_call_output call_id message messages tools cache_control ephemeral
  model stream temperature max_tokens`.split(/\s+/),
);

export type ScanSettings = Pick<Config, 'allowed_secrets' | 'fingerprint_salt' | 'sensitive_words'>;

const settingsOf = perConfig((config: ScanSettings) => ({
  allowed: new Set(config.allowed_secrets),
  salt: config.fingerprint_salt,
  findWords: config.sensitive_words.length > 0 ? wordDetector(config.sensitive_words) : undefined,
}));

/** Undoes the escapes that JSON inside a string may use for ordinary characters. The detectors cope with the rest. */
function unescapeJson(text: string): string {
  if (!text.includes('\\u') && !text.includes('\\/')) return text;
  return text.replace(/\\{1,8}(?:u([\da-fA-F]{4})|\/)/g, (_, code: string | undefined) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : '/',
  );
}

/** The settings under which a remembered message held nothing to report, and what reading its documents took. */
const CLEAN = new Note<{ settings: object; unpackedBytes: number }>();

class Scan {
  readonly findings: Finding[] = [];
  readonly #settings: ReturnType<typeof settingsOf>;
  readonly #allowance = { bytes: MAX_UNPACKED_BYTES };
  #seen: Set<string> | undefined;
  #reports = 0;
  #field = '';
  #index: number | undefined;

  constructor(config: ScanSettings) {
    this.#settings = settingsOf(config);
  }

  /** Scans a field that the protocols name, or one item of it, unless that is known to be clean. */
  named(field: string, index: number | undefined, value: unknown): void {
    if (typeof value !== 'object' || value === null) {
      this.part(field, index, value);
      return;
    }
    const { bytes } = this.#allowance;
    const clean = CLEAN.get(value);
    if (clean?.settings === this.#settings && clean.unpackedBytes < bytes) {
      this.#allowance.bytes -= clean.unpackedBytes;
      return;
    }
    const reports = this.#reports;
    if (index === undefined && Array.isArray(value))
      for (let i = 0; i < value.length; i++) this.named(field, i, value[i]);
    else this.part(field, index, value);
    if (this.#reports > reports || this.findings.length >= MAX_FINDINGS) return;
    CLEAN.set(value, { settings: this.#settings, unpackedBytes: bytes - this.#allowance.bytes });
  }

  /** Scans one top-level field, or one item of it. It keeps its own stack, so depth is no danger. */
  part(field: string, index: number | undefined, part: unknown): void {
    this.#field = field;
    this.#index = index;
    const pending = [part];
    while (pending.length > 0 && this.findings.length < MAX_FINDINGS) {
      const value = pending.pop();
      if (typeof value === 'string') this.#text(value);
      else if (Array.isArray(value)) for (let i = value.length; i-- > 0; ) pending.push(value[i]);
      else if (typeof value === 'object' && value !== null) this.#object(value as Record<string, unknown>, pending);
    }
  }

  #object(object: Record<string, unknown>, pending: unknown[]): void {
    for (const key in object) {
      const value = object[key];
      if (VOCABULARY.has(key)) pending.push(value);
      else if (typeof value === 'string' || typeof value === 'number') this.#pair(key, String(value), object);
      else pending.push(value, key);
    }
  }

  #pair(key: string, value: string, owner: Record<string, unknown>): void {
    const hadAllowance = this.#allowance.bytes >= 0;
    this.#text(key);
    this.#text(attachedText(key, value, owner, this.#allowance) ?? value);
    const label = key === 'value' ? (owner.name ?? owner.key) : key;
    if (typeof label === 'string') findInPair(label, value, this.#report);
    // What was not read may hold anything.
    if (hadAllowance && this.#allowance.bytes < 0) {
      this.#report('unread-document', value);
      this.#allowance.bytes = 0;
    }
  }

  #text(raw: string): void {
    const { findWords } = this.#settings;
    if (raw.length < SHORTEST_SECRET_TEXT && !findWords) return;
    const text = unescapeJson(raw);
    findKeyShapes(text, this.#report);
    findAssignments(text, this.#report);
    findHttpCredentials(text, this.#report);
    if (findWords && !VOCABULARY.has(text)) findWords(text, this.#report);
  }

  /** Allowed secrets do not count towards the bound, so no number of them can hide another. */
  readonly #report: Report = (detector, secret) => {
    this.#reports++;
    this.#seen ??= new Set();
    if (this.findings.length >= MAX_FINDINGS || this.#seen.has(secret)) return;
    this.#seen.add(secret);
    const print = fingerprint(secret, this.#settings.salt);
    if (this.#settings.allowed.has(print)) return;
    const where = this.#index === undefined ? this.#field : `${this.#field}[${this.#index}]`;
    this.findings.push({ detector, where, fingerprint: print });
  };
}

/** Only the protocols' field names are repeated in a finding: any other name is the sender's text. */
const NAMED_FIELDS = new Set(['messages', 'system', 'input', 'instructions', 'prompt', 'tools', 'metadata']);

/** The first few distinct secrets in a parsed request body of any protocol, leaving out those that are allowed. */
export function findSecrets(json: unknown, config: ScanSettings): Finding[] {
  const scan = new Scan(config);
  if (typeof json !== 'object' || json === null) {
    scan.part('body', undefined, json);
    return scan.findings;
  }
  for (const [field, value] of Object.entries(json)) {
    // The route's own model name is what goes upstream.
    if (field === 'model') continue;
    if (NAMED_FIELDS.has(field)) scan.named(field, undefined, value);
    else scan.part('body', undefined, { [field]: value });
  }
  return scan.findings;
}
