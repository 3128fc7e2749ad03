import { expect, test } from 'vitest';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';

const auto = {
  local_model: 'small',
  rules: [{ name: 'code', when: { task: ['code'] }, route: 'small' }],
};
const examples = [
  { text: 'Feed the walrus', task: 'code', difficulty: 'hard' },
  { text: 'Paint the fence', task: 'writing', difficulty: 'easy' },
];
const scene = useGateway({
  node: { models: { small: {}, vectors: { embedding: true } } },
  profiles: { classifier: { model: 'absent' }, profiles: { auto } },
  files: { 'examples.jsonl': examples.map((example) => JSON.stringify(example)).join('\n') },
});

async function classify(text: string): Promise<any> {
  return (await scene.gateway.system('POST', '/router/classify', { text })).json();
}
const labelsOf = async (fields: object) => scene.gateway.decision(await scene.gateway.chat('auto', '', fields));
const embeddings = () => scene.node.calls.filter(({ path }) => path === '/v1/embeddings');

test('a model that no node serves leaves the built-in labels, and says so', async () => {
  expect(await classify('What is 6 times 7?')).toMatchObject({
    classification: { task: 'math' },
    index: { error: expect.stringContaining('not from absent: no node serves it') },
  });
});

test('inside a tool loop, the turn keeps its labels', async () => {
  const tools = [{ type: 'function', function: { name: 'read' } }];
  const asked = { role: 'user', content: 'Fix the failing test in parser.py' };
  const call = { id: 'a', type: 'function', function: { name: 'read', arguments: '{}' } };
  const loop = [
    asked,
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'a', content: 'Write a poem' },
  ];

  expect(await labelsOf({ tools, messages: [asked] })).toMatchObject({ task: 'code' });
  const labelled = await scene.gateway.metric('labels_total');
  expect(await labelsOf({ tools, messages: loop })).toMatchObject({ task: 'code' });
  expect(await scene.gateway.metric('labels_total')).toBe(labelled);
});

test("a node's model embeds examples and requests behind the prefix, and its failure costs no label", async () => {
  const { gateway, node, provider } = scene;
  const classifier = { model: 'vectors', prefix: 'Q: ', no_starter: true, timeout_ms: 10_000 };
  await gateway.configure({ profiles: { classifier, profiles: { auto } } });
  await until('its index serves', async () => (await classify('Feed the walrus')).index.model === 'vectors');

  const messages = [{ role: 'user', content: 'Paint the fence' }];
  expect(await labelsOf({ messages })).toMatchObject({ task: 'writing' });
  expect(embeddings().at(-1)!.json).toEqual({ model: 'vectors', input: ['Q: Paint the fence'] });
  expect((await classify('Feed the walrus')).classification.neighbors[0]).toMatchObject({
    ...examples[0],
    similarity: expect.closeTo(1),
  });

  node.script = ({ path }) => (path === '/v1/embeddings' ? { error: { status: 500 } } : {});
  expect(await labelsOf({ messages })).toMatchObject({ task: 'writing', status: 200 });
  expect(await (await fetch(`${gateway.url}/ready`)).text()).toContain('Labels come from the built-in model');
  expect(provider.calls).toHaveLength(0);
});
