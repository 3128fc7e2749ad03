import { type AnthropicOptions, startAnthropic } from '../anthropic.ts';
import { Refusal, refuseIf } from '../core/refusal.ts';
import { type Asked, asJsonl, Desk, type Held, pageAfter } from './desk.ts';

const MAX_REQUESTS = 100_000;

/** Anthropic with its Message Batches API. */
export async function startAnthropicDesk(options: AnthropicOptions = {}): Promise<AnthropicDesk> {
  return new AnthropicDesk([
    await startAnthropic(options),
    await startAnthropic(options),
    await startAnthropic(options),
  ]);
}

function resultOf({ answer }: Held['lines'][number]): { type: string; message?: unknown; error?: unknown } {
  if (!answer) return { type: 'canceled' };
  return answer.status === 200 ? { type: 'succeeded', message: answer.body } : { type: 'errored', error: answer.body };
}

export class AnthropicDesk extends Desk {
  readonly #kept = new Set<string>();

  get copies(): string[] {
    return [...this.#kept];
  }

  protected onEnd(): void {}

  protected answer({ route, id, query, headers, body }: Asked): unknown {
    if (route === 'POST /messages/batches') return this.#create(JSON.parse(body).requests, headers);
    if (route === 'GET /messages/batches') {
      const batches = this.batches.filter((batch) => this.#kept.has(batch.id)).map((batch) => this.#view(batch));
      return pageAfter(batches, query.get('after_id'), query.get('limit'));
    }
    const batch = this.find(this.#kept.has(id) ? id : '');
    if (route === 'GET /messages/batches/:id') return this.#view(batch);
    if (route === 'POST /messages/batches/:id/cancel') {
      refuseIf(batch.ended, 'The batch has ended.');
      batch.cancelled = true;
      return this.#view(batch);
    }
    refuseIf(!batch.ended, 'The batch is still being processed.');
    if (route === 'GET /messages/batches/:id/results') {
      return asJsonl(batch.lines.map((line) => ({ custom_id: line.customId, result: resultOf(line) })).reverse());
    }
    if (route !== 'DELETE /messages/batches/:id') throw new Refusal(404, 'Not found');
    this.#kept.delete(id);
    return { id, type: 'message_batch_deleted' };
  }

  #create(requests: { custom_id: string; params: unknown }[], headers: Asked['headers']): object {
    const ids = new Set(requests.map(({ custom_id }) => custom_id).filter((id) => /^[\w-]{1,64}$/.test(id)));
    refuseIf(ids.size !== requests.length, 'custom_id: must be unique, and 1 to 64 letters, digits, _ or -');
    refuseIf(ids.size === 0 || ids.size > MAX_REQUESTS, `requests: must have 1 to ${MAX_REQUESTS} items`);
    const lines = requests.map(({ custom_id, params }) => ({ customId: custom_id, body: params }));
    const batch = this.start({ path: '/v1/messages', headers, lines });
    this.#kept.add(batch.id);
    return this.#view(batch);
  }

  #view({ id, createdAt, lines, ended, cancelled }: Held) {
    const counts: Record<string, number> = { processing: 0, succeeded: 0, errored: 0, canceled: 0, expired: 0 };
    for (const line of lines) counts[ended ? resultOf(line).type : 'processing']!++;
    return {
      id,
      type: 'message_batch',
      processing_status: ended ? 'ended' : cancelled ? 'canceling' : 'in_progress',
      request_counts: counts,
      created_at: new Date(createdAt).toISOString(),
      results_url: ended ? `${this.live.url}/v1/messages/batches/${id}/results` : null,
    };
  }
}
