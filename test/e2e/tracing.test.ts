import { afterAll, expect, inject, onTestFinished, test } from 'vitest';
import { Gateway } from '../support/gateway.ts';
import { mockServer } from '../support/mock-server.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';

const exports: { path?: string; type?: string; body: string }[] = [];
const collector = await mockServer((request, body) => {
  exports.push({ path: request.url, type: request.headers['content-type'], body });
  return [200, ''];
});
afterAll(collector.close);

const rules = [
  { name: 'hard', when: { difficulty: ['hard'] }, route: 'local' },
  { name: 'rest', route: 'local' },
];
const scene = useGateway({
  profiles: { profiles: { auto: { local_model: '*', rules, fallback: ['acme/big'] } } },
  env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
});

const allSpans = (): any[] =>
  exports.flatMap(({ body }) => JSON.parse(body).resourceSpans.flatMap((group: any) => group.scopeSpans[0].spans));
const attributesOf = (span: any) =>
  Object.fromEntries(span.attributes.map(({ key, value }: any) => [key, Object.values(value)[0]]));

async function traceOf(response: Response): Promise<{ root: any; children: any[] }> {
  const id = response.headers.get('x-request-id');
  const root = await until('the trace comes', () =>
    allSpans().find((span) => attributesOf(span)['turnout.request_id'] === id),
  );
  return { root, children: allSpans().filter((span) => span.parentSpanId === root.spanId) };
}

const withParent = (traceId: string, flags: string) => ({
  headers: { traceparent: `00-${traceId}-${'b'.repeat(16)}-${flags}` },
});

test("continues the caller's trace with a span for each stage and attempt, and none of the text", async () => {
  scene.node.script = { error: { status: 500, message: 'Cannot read "marmalade".' } };
  const traceId = 'a'.repeat(32);
  const { root, children } = await traceOf(
    await scene.gateway.chat('auto', 'marmalade', {}, withParent(traceId, '01')),
  );

  expect(root).toMatchObject({ name: 'live chat', traceId, parentSpanId: 'b'.repeat(16) });
  expect(attributesOf(root)).toMatchObject({ 'turnout.route': 'acme/big', 'http.response.status_code': 200 });
  expect(children.map(({ name }) => name)).toEqual(['scan', 'classify', 'route', 'wait', 'call', 'wait', 'call']);
  expect(attributesOf(children[4])).toMatchObject({ 'turnout.lane': 'local/small', 'error.type': 'unavailable' });
  expect(attributesOf(children[6])['turnout.cost_usd']).toBeCloseTo(scene.provider.bill.dollars, 8);
  for (const span of children) {
    expect(BigInt(span.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(root.startTimeUnixNano));
    expect(BigInt(span.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(root.endTimeUnixNano));
  }
  expect(JSON.stringify(exports)).not.toMatch(/marmalade|Hello from/);
  expect(scene.provider.calls[0]!.headers.traceparent).toBeUndefined();
});

test('exports nothing of a trace that the caller did not sample, and starts afresh after a bad traceparent', async () => {
  const unsampled = 'c'.repeat(32);
  await scene.gateway.chat('small', 'Hi', {}, withParent(unsampled, '00'));
  const { root } = await traceOf(await scene.gateway.chat('small', 'Hi', {}, withParent('nonsense', '01')));
  expect(root.parentSpanId).toBeUndefined();
  expect(allSpans().map(({ traceId }) => traceId)).not.toContain(unsampled);
});

test('both SDKs find the request id, in answers and in errors', async () => {
  const { gateway } = scene;
  const messages = [{ role: 'user' as const, content: 'Hi' }];
  const chat = await gateway.openai().chat.completions.create({ model: 'small', messages }).withResponse();
  expect(chat.request_id).toBe((await gateway.decision(chat.response)).id);
  const error = await gateway
    .anthropic()
    .messages.create({ model: 'nothing', messages, max_tokens: 5 })
    .catch((error) => error);
  expect(error.requestID).toBe((await gateway.decision(error)).id);
});

test('speaks protobuf by default, and sends what it has when it stops', async () => {
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/other`, OTEL_SERVICE_NAME: 'gateway-two' };
  const gateway = await Gateway.start({
    redisUrl: inject('redisUrl'),
    layout: [['control', 'router', 'ingress']],
    env,
  });
  onTestFinished(() => gateway.stop());
  const id = (await gateway.chat('nothing')).headers.get('x-request-id')!;
  await gateway.processes[0]!.stop();

  const sent = exports.find(({ path }) => path === '/other/v1/traces');
  expect(sent?.type).toBe('application/x-protobuf');
  expect(sent?.body).toContain(id);
  expect(sent?.body).toContain('gateway-two');
});
