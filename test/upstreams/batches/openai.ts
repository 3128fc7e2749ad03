import { Refusal, refuseIf } from '../core/refusal.ts';
import { type ProviderOptions, startProvider } from '../provider.ts';
import { type Asked, asJsonl, Desk, type Held, pageAfter } from './desk.ts';

interface Batch extends Held {
  asked: { input_file_id: string; metadata?: object };
  fault?: string;
}

/** OpenAI with its Files and Batches APIs. */
export async function startOpenAiDesk(options: ProviderOptions = {}): Promise<OpenAiDesk> {
  return new OpenAiDesk([await startProvider(options), await startProvider(options), await startProvider(options)]);
}

export class OpenAiDesk extends Desk<Batch> {
  /** A batch of more lines fails as one does that is over the account's limit of enqueued tokens. */
  room = 50_000;
  readonly #files = new Map<string, { filename: string; content: string }>();
  #uploads = 0;

  get copies(): string[] {
    return [...this.#files.keys()];
  }

  protected onEnd({ id, lines }: Batch): void {
    const results = lines.toReversed().map(({ customId, answer }) => ({
      custom_id: customId,
      response: answer ? { status_code: answer.status, request_id: 'req_simulated', body: answer.body } : null,
      error: answer ? null : { code: 'batch_cancelled', message: 'The batch was cancelled.' },
    }));
    for (const name of ['output', 'error']) {
      const content = asJsonl(
        results.filter(({ response }) => (response?.status_code === 200) === (name === 'output')),
      );
      if (content) this.#files.set(`file-${id}-${name}`, { filename: `${id}_${name}.jsonl`, content });
    }
  }

  protected answer(asked: Asked): unknown {
    const { route, id, query } = asked;
    switch (route) {
      case 'POST /files':
        return this.#upload(asked);
      case 'GET /files':
        return { data: [...this.#files].map(([id, { filename }]) => ({ id, filename })), has_more: false };
      case 'GET /files/:id/content':
        return this.#content(id);
      case 'DELETE /files/:id':
        this.#content(id);
        return { id, object: 'file', deleted: this.#files.delete(id) };
      case 'POST /batches':
        return view(this.#create(asked));
      case 'GET /batches':
        return pageAfter(this.batches.map(view), query.get('after'), query.get('limit'));
      case 'GET /batches/:id':
        return view(this.find(id));
      case 'POST /batches/:id/cancel':
        if (this.find(id).ended) throw new Refusal(409, 'The batch has ended.');
        return view(Object.assign(this.find(id), { cancelled: true }));
      default:
        throw new Refusal(404, `Invalid URL (${route})`);
    }
  }

  #content(id: string): string {
    const file = this.#files.get(id);
    if (!file) throw new Refusal(404, `No file ${id}.`);
    return file.content;
  }

  async #upload({ headers, body }: Asked): Promise<object> {
    const form = await new Response(body, { headers }).formData();
    refuseIf(form.get('purpose') !== 'batch', 'purpose must be batch');
    const file = form.get('file') as File;
    const id = `file-${++this.#uploads}`;
    this.#files.set(id, { filename: file.name, content: await file.text() });
    return { id, object: 'file', filename: file.name };
  }

  #create({ headers, body }: Asked): Batch {
    const asked = JSON.parse(body);
    refuseIf(asked.completion_window !== '24h', 'completion_window must be 24h');
    const input = this.#content(asked.input_file_id)
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const fault = Object.entries({
      token_limit_exceeded: input.length > this.room,
      duplicate_custom_id: new Set(input.map((line) => line.custom_id)).size < input.length,
      mismatched_model: new Set(input.map((line) => line.body.model)).size > 1,
      mismatched_endpoint: input.some(({ method, url }) => method !== 'POST' || url !== asked.endpoint),
    }).find(([, found]) => found)?.[0];
    const lines = fault ? [] : input.map((line) => ({ customId: line.custom_id, body: line.body }));
    return this.start({ path: asked.endpoint, headers, lines, asked, fault });
  }
}

function view({ id, createdAt, lines, ended, cancelled, asked, fault }: Batch) {
  const status = cancelled ? ['cancelling', 'cancelled'] : ['in_progress', 'completed'];
  const answered = lines.filter(({ answer }) => answer?.status === 200).length;
  return {
    ...asked,
    id,
    object: 'batch',
    created_at: Math.floor(createdAt / 1000),
    status: fault ? 'failed' : status[Number(ended)],
    errors: fault ? { data: [{ code: fault }] } : null,
    output_file_id: ended && answered > 0 ? `file-${id}-output` : null,
    error_file_id: ended && answered < lines.length ? `file-${id}-error` : null,
  };
}
