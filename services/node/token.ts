import { generateKeyPair, type KeyObject, privateDecrypt } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readKeyFile } from '../../libs/config/folder.ts';
import type { ManagedSettings, Settings } from '../../libs/config/settings.ts';
import { Draft } from '../../libs/config-writer/draft.ts';
import { refuseIfReadOnly } from '../../libs/config-writer/writer.ts';
import { accountOf, type Hub } from '../../libs/llama/hub/hub.ts';
import type { TokenView } from '../../libs/llama/views.ts';

const TOKEN_FILE = 'hf-token';
const ACCOUNT_FILE = 'huggingface.json';

/** The node's access to Hugging Face. */
export class HubToken {
  readonly #settings: Settings;
  readonly #fallbackFile: string | undefined;
  #keys: Promise<{ publicKey: KeyObject; privateKey: KeyObject }> | undefined;

  constructor(settings: Settings, { hfTokenFile }: ManagedSettings) {
    this.#settings = settings;
    this.#fallbackFile = hfTokenFile;
  }

  async hub(): Promise<Hub> {
    const stored = await readKeyFile(join(this.#settings.configDir, TOKEN_FILE));
    const token = stored || (this.#fallbackFile && (await readKeyFile(this.#fallbackFile))) || process.env.HF_TOKEN;
    // A fetch refuses any other header, with an error that quotes it.
    return { endpoint: this.#settings.hfEndpoint, token: /[!-~]+/.exec(token ?? '')?.[0] };
  }

  async view(): Promise<TokenView> {
    const saved = await readFile(join(this.#settings.configDir, ACCOUNT_FILE), 'utf8')
      .then(JSON.parse)
      .catch(() => undefined);
    return { token_set: (await this.hub()).token !== undefined, account: saved?.name };
  }

  async sealingKey(): Promise<string> {
    return (await this.#keyPair()).publicKey.export({ type: 'spki', format: 'pem' }).toString();
  }

  /** Stores a token that the hub accepts. Without one, forgets the stored one. */
  async set(sealed: string | undefined): Promise<TokenView> {
    const token =
      sealed && privateDecrypt((await this.#keyPair()).privateKey, Buffer.from(sealed, 'base64')).toString();
    const name = token && (await accountOf({ endpoint: this.#settings.hfEndpoint, token }));
    const draft = new Draft(this.#settings.configDir);
    await draft.putSecret(TOKEN_FILE, token);
    await draft.put(ACCOUNT_FILE, name && `${JSON.stringify({ name })}\n`);
    await draft.commit().catch(refuseIfReadOnly);
    return this.view();
  }

  #keyPair(): Promise<{ publicKey: KeyObject; privateKey: KeyObject }> {
    this.#keys ??= promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
    return this.#keys;
  }
}
