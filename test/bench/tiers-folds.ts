// Cross-validates the shipped cascade on its own examples, which is how to tune it without touching the test set.
// Usage: npx tsx test/bench/tiers-folds.ts [--misses]
import { fitScorer, shippedExamples } from '../../libs/cascade/embedding-scorer.ts';
import { EMBEDDED_TOKENS } from '../../libs/cascade/features.ts';
import { fullEmbedder } from '../../libs/classify/full-embedder.ts';
import { loadOnnxModel } from '../../libs/classify/onnx-model.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { verdict } from '../../libs/routing/tiers/bayes.ts';
import { cascade } from '../../libs/routing/tiers/cascade.ts';
import { compileRouter, tierNamed } from '../../libs/routing/tiers/router.ts';
import { type Outcome, score } from '../../libs/routing/tiers/score.ts';
import { SHIPPED_SPEC } from '../../libs/routing/tiers/shipped.ts';
import { requireSpec } from '../../libs/routing/tiers/spec.ts';
import { ensureEmbeddingModel } from '../../libs/setup/embedding-model.ts';

const FOLDS = 8;
/** Examples on one theme stand together, so whole runs of them are left out. */
const RUN = 6;

const router = compileRouter(requireSpec(SHIPPED_SPEC));
const tiers = router.tiers.map(({ name }) => name);
const embedder = fullEmbedder(
  await loadOnnxModel(await ensureEmbeddingModel(readSettings({}, process.env), console.error)),
  EMBEDDED_TOKENS,
);
const examples = [];
for (const example of await shippedExamples(tiers))
  examples.push({ ...example, vector: await embedder.embed(example.task) });

const vectors = new Map(examples.map(({ task, vector }) => [task, vector]));
const minMargin = router.spec.classifier.min_margin;

const outcomes: Outcome[] = [];
for (let fold = 0; fold < FOLDS; fold++) {
  const isLeftOut = (_: unknown, at: number) => Math.floor(at / RUN) % FOLDS === fold;
  const scorer = await fitScorer(
    { tiers, minMargin },
    async (task) => vectors.get(task) as Float32Array,
    examples.filter((example, at) => !isLeftOut(example, at)),
  );
  for (const { task, tier } of examples.filter(isLeftOut)) {
    const classifier = async () => verdict(await scorer(task), minMargin);
    const decision = await cascade(router, task, {}, { classifier, onFailure: console.error });
    outcomes.push({ expected: tierNamed(router, tier), got: tierNamed(router, decision.tier) });
    if (decision.tier !== tier && process.argv.includes('--misses'))
      console.log(`${tier}: ${task} (${decision.reason})`);
  }
}
console.log(score(outcomes, router.tiers));
