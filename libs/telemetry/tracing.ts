import type { Environment } from '../config/settings.ts';
import type { Log } from './log.ts';
import type { Tracer } from './tracer.ts';

/** Loads OpenTelemetry only if its variables name a collector. */
export async function startTracing(env: Environment, log: Log): Promise<Tracer | undefined> {
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim() || env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim();
  if (!endpoint || env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none') {
    return undefined;
  }
  // A cluster may set these for all of its programs, so one that Turnout cannot follow must not keep it from starting.
  const goWithout = (cause: string): undefined => void log.warn({ cause }, 'no traces are exported');
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
    return goWithout('OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://127.0.0.1:4318');
  }
  const protocol = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || 'http/protobuf';
  if (protocol !== 'http/protobuf' && protocol !== 'http/json') {
    return goWithout('OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json');
  }
  const share = Number(env.OTEL_TRACES_SAMPLER_ARG || 1);
  if (!(share >= 0 && share <= 1)) return goWithout('OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1');

  const { OTLPTraceExporter } = await (protocol === 'http/json'
    ? import('@opentelemetry/exporter-trace-otlp-http')
    : import('@opentelemetry/exporter-trace-otlp-proto'));
  const { Tracer } = await import('./tracer.ts');
  return new Tracer(new OTLPTraceExporter(), { sampler: env.OTEL_TRACES_SAMPLER, share }, log);
}
