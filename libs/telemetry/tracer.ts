import { defaultTextMapGetter, type Tracer as OtelTracer, ROOT_CONTEXT, SpanKind } from '@opentelemetry/api';
import { setGlobalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  type Sampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from '@opentelemetry/sdk-trace';
import type { Job } from '../dispatch/types.ts';
import { type Log, warner } from './log.ts';
import { RequestTrace } from './request-trace.ts';

const EXPORT_EVERY_MS = 1000;
/** Spans beyond this are dropped while the collector is slow or away. */
const MAX_QUEUED_SPANS = 16_384;

interface Sampling {
  /** The value of OTEL_TRACES_SAMPLER. */
  sampler?: string;
  share: number;
}

function samplerOf({ sampler = '', share }: Sampling): Sampler {
  const root = new TraceIdRatioBasedSampler(sampler.endsWith('_off') ? 0 : sampler.endsWith('_on') ? 1 : share);
  return /^(always_|traceidratio)/.test(sampler) ? root : new ParentBasedSampler({ root });
}

/** One process's traces. The owner of a request knows when each of its stages ended, so it makes all of the spans. */
export class Tracer {
  readonly #provider: TracerProvider;
  readonly #tracer: OtelTracer;
  readonly #propagator = new W3CTraceContextPropagator();
  readonly #warn: (error: unknown) => void;

  constructor(exporter: SpanExporter, sampling: Sampling, log: Log) {
    this.#warn = warner(log, 'cannot export traces');
    setGlobalErrorHandler(this.#warn);
    this.#provider = new TracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': 'turnout' }))
        .merge(detectResources({ detectors: [envDetector] })),
      sampler: samplerOf(sampling),
      spanProcessors: [
        new BatchSpanProcessor({ exporter, scheduledDelayMillis: EXPORT_EVERY_MS, maxQueueSize: MAX_QUEUED_SPANS }),
      ],
    });
    this.#tracer = this.#provider.getTracer('turnout');
  }

  /** A job that has a trace already was copied from the request that it serves, and becomes a part of that trace. */
  begin({ trace, headers, request, startedAt, class: kind }: Job): RequestTrace {
    const parent = trace?.context ?? this.#propagator.extract(ROOT_CONTEXT, headers ?? {}, defaultTextMapGetter);
    const options = { kind: kind === 'live' && !trace ? SpanKind.SERVER : SpanKind.INTERNAL, startTime: startedAt };
    return new RequestTrace(this.#tracer, this.#tracer.startSpan(`${kind} ${request.facts.protocol}`, options, parent));
  }

  close(): Promise<void> {
    return this.#provider.shutdown().catch(this.#warn);
  }
}
