import { Command } from 'commander';
import type { Decision } from '../../../libs/records/decision-log.ts';
import { withAnswerOptions } from '../manage/options.ts';
import { SystemClient, type SystemFlags, segment } from '../system/client.ts';
import { dollars, grouped } from '../system/numbers.ts';
import { facts, show, table } from '../system/output.ts';

function costInWords({ cost_usd = 0, estimated, unpriced }: Decision): string {
  return unpriced ? 'unknown, as the model has no price' : `${dollars(cost_usd)}${estimated ? ', estimated' : ''}`;
}

function inWords(decision: Decision): string {
  const { profile, task, attempts = [], prompt_tokens: prompt, completion_tokens: output = 0, latency_ms } = decision;
  const restMs = attempts.reduce((left, { waited_ms, took_ms }) => left - waited_ms - took_ms, latency_ms);
  const summary = facts([
    ['Request', `${decision.id} at ${decision.time}`],
    ['Asked', `${decision.client} asked ${decision.endpoint} for ${decision.requested}`],
    ['Batch', decision.batch],
    ['Tags', decision.tags?.join(', ')],
    ['Labels', task && `${task}, ${decision.difficulty}`],
    ['Decided by', profile && `profile ${profile}, rule "${decision.rule}"`],
    ...(decision.removed ?? []).map(({ route, reason }) => ['Ruled out', `${route}: ${reason}`] as const),
    ['Answer cache', decision.cache],
    ['Route', decision.route],
    ['Result', `${decision.status}${decision.error ? `: ${decision.error}` : ''}`],
    ['Tokens', prompt && `${grouped(prompt)} in, ${grouped(output)} out`],
    ['Cost', costInWords(decision)],
    ['Time', `${grouped(latency_ms)} ms, of which ${grouped(Math.max(0, restMs))} ms routing and between attempts`],
  ]);
  const rows = attempts.map(({ route, result, waited_ms, took_ms, error }, index) => [
    index + 1,
    route,
    grouped(waited_ms),
    grouped(took_ms),
    error ? `${result}: ${error}` : result,
  ]);
  return rows.length > 0 ? `${summary}\n\n${table(['TRY', 'ROUTE', 'WAITED MS', 'TOOK MS', 'RESULT'], rows)}` : summary;
}

export function command(): Command {
  return withAnswerOptions(new Command('why').description("show a request's decision, waits and attempts"))
    .argument('<request-id>', 'from the header X-Turnout-Request-Id')
    .action(async (id: string, flags: SystemFlags) => {
      show(flags, await new SystemClient(flags).get<Decision>(`/decisions/${segment(id.trim())}`), inWords);
    });
}
