import { chatLine, submit } from '../../support/batches.ts';
import { seeded } from '../../support/seeded.ts';
import { withGateway, withNodes } from '../scheduling/load.ts';

const MODELS = ['a', 'b', 'c'];
const LINES = 600;
const SLOTS = 4;
const ANSWER_MS = 200;
const LOAD_MS = 20 * ANSWER_MS;
const NODE = { models: MODELS, slots: SLOTS, loadMs: LOAD_MS, tokenMs: ANSWER_MS / 4, script: { tokens: 4 } };

/** Lines shuffled over three models on one node. The bound is one load a model, and no slot idle otherwise. */
export function swaps(redisUrl: string) {
  const random = seeded(1);
  const lines = Array.from({ length: LINES }, (_, n) => chatLine(n, MODELS[Math.floor(random() * MODELS.length)]!));
  return withNodes(1, NODE, (nodes) =>
    withGateway({ redisUrl, nodes }, async (gateway) => {
      const began = performance.now();
      const { output } = await (await submit(gateway, lines)).ended(300_000);
      const ofBound = (performance.now() - began) / (MODELS.length * LOAD_MS + (LINES / SLOTS) * ANSWER_MS);
      const { loads } = nodes[0]!.counters;
      return { loads, ofBound, met: output.length === LINES && Math.abs(loads - 3) <= 1 && ofBound <= 1.15 };
    }),
  );
}
