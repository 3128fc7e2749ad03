import { expect, it } from 'vitest';
import { CLAUDE, configOf, fleetOf } from '../../test/support/routing.ts';
import { listModels } from './model-list.ts';

const config = configOf(
  { aliases: { best: CLAUDE, cheap: 'auto' }, profiles: { auto: { local_model: '*' }, big: { local_model: '*' } } },
  [
    { id: 'qwen', presets: { coding: {} } },
    { id: 'hidden', presets: { coding: {} } },
  ],
);
const fleet = fleetOf({ id: 'tiny', starter: true }, { id: 'qwen' }, { id: 'hidden', unlisted: true });
const list = (name) =>
  listModels(config.clients.find((client) => client.name === name)!, config, fleet).map(
    (model) => `${model.id} ${model.owned_by}`,
  );

it('lists local models, profiles, presets, aliases and provider models', () => {
  expect(list('hybrid')).toEqual([
    'qwen llama-swap',
    'tiny turnout-starter',
    'auto sibyl-router',
    'auto:big sibyl-router',
    'qwen:coding sibyl-preset',
    'best turnout-alias',
    'cheap turnout-alias',
    `${CLAUDE} anthropic`,
  ]);
});

it('shows a local-only client nothing that it may not use', () => {
  expect(list('private')).toEqual(list('hybrid').filter((entry) => !/^best|anthropic/.test(entry)));
});
