import {
  type Attributes,
  type Context,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import type { Attempted, Setback } from '../dispatch/types.ts';
import { promptTotal } from '../pricing/cost.ts';
import { toUsd } from '../pricing/money.ts';
import type { Decision } from '../records/decision-log.ts';

/** Only Turnout's own name for a setback goes out: an upstream's message or code could quote the prompt. */
function finish(span: Span, at: number, setback?: Setback): void {
  if (setback) span.setAttribute('error.type', setback.kind).setStatus({ code: SpanStatusCode.ERROR });
  span.end(at);
}

/** The spans of one request. Each is made when its stage is over. None holds text of a prompt or an answer. */
export class RequestTrace {
  readonly context: Context;
  readonly #tracer: Tracer;
  readonly #root: Span;
  #lastAt = Date.now();

  constructor(tracer: Tracer, root: Span) {
    this.#tracer = tracer;
    this.#root = root;
    this.context = trace.setSpan(ROOT_CONTEXT, root);
  }

  /** Ends a stage, which began where the last one ended. */
  stage(name: 'scan' | 'classify' | 'forecast' | 'tier' | 'route'): void {
    if (!this.#root.isRecording()) return;
    const span = this.#child(name, this.#lastAt);
    this.#lastAt = Date.now();
    span.end(this.#lastAt);
  }

  /** For an attempt that has just ended. */
  attempt({ record, lane, node, usage, nanos, setback }: Attempted): void {
    if (!this.#root.isRecording() || record.result === 'unsent') return;
    const now = Date.now();
    const sentAt = now - record.took_ms;
    const where = { 'turnout.route': record.route, 'turnout.lane': lane, 'turnout.node': node };
    this.#child('wait', sentAt - record.waited_ms, where).end(sentAt);
    const used = {
      'gen_ai.usage.input_tokens': usage && promptTotal(usage),
      'gen_ai.usage.output_tokens': usage?.output,
      'gen_ai.usage.cache_read.input_tokens': usage?.cacheRead,
      'turnout.cost_usd': nanos && toUsd(nanos),
    };
    finish(this.#child('call', sentAt, { ...where, ...used }, SpanKind.CLIENT), now, setback);
  }

  end(decision: Decision, setback?: Setback): void {
    this.#root.setAttributes({
      'http.response.status_code': decision.status,
      'turnout.request_id': decision.id,
      'turnout.client': decision.client,
      'turnout.profile': decision.profile,
      'turnout.rule': decision.rule,
      'turnout.task': decision.task,
      'turnout.difficulty': decision.difficulty,
      'turnout.tier': decision.tier,
      'turnout.route': decision.route,
      'turnout.batch': decision.batch,
      'turnout.cache': decision.cache,
      'turnout.cost_usd': decision.cost_usd,
    });
    finish(this.#root, Date.now(), decision.status >= 500 ? setback : undefined);
  }

  #child(name: string, startTime: number, attributes?: Attributes, kind?: SpanKind): Span {
    return this.#tracer.startSpan(name, { startTime, attributes, kind }, this.context);
  }
}
