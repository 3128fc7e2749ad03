import { Classifier } from '../../libs/classify/classifier.ts';
import { inspectErrand } from '../../libs/classify/inspect-errand.ts';
import { UNKNOWN_LABELS } from '../../libs/classify/labels.ts';
import { refuse } from '../../libs/common/refuse.ts';
import { Routine } from '../../libs/common/routine.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { ensureEmbeddingModel } from '../../libs/setup/embedding-model.ts';
import { causeOf, warner } from '../../libs/telemetry/log.ts';
import { NodeLabels } from './node-labels.ts';
import { serveTiers } from './tiers.ts';

const RETRY_MS = 60_000;

export async function start(host: Host): Promise<Stop> {
  const { settings, fleet, log, metrics, checks, report } = host;
  const { config } = fleet.link;
  const warn = warner(log, 'the classifier has a fault; without an index every label is unknown');
  let classifier: Classifier | undefined;
  let onNode: NodeLabels | undefined;
  let setUpFault: string | undefined;

  const configure = async (): Promise<void> => {
    if (!classifier || !config.current) return;
    await classifier.configure(config.current.classifier, config.current.examples);
    const { error } = classifier.status();
    if (error) warn(error);
  };
  const setUp = new Routine(
    RETRY_MS,
    async () => {
      classifier ??= new Classifier(
        { modelDir: await ensureEmbeddingModel(settings, report), cacheDir: settings.cacheDir },
        report,
      );
      onNode ??= new NodeLabels(host, classifier);
      await configure();
    },
    (error) => {
      setUpFault = causeOf(error);
      warn(error);
    },
  );
  config.on('change', configure);
  await setUp.run();

  checks.set('classifier', () => {
    const cause = classifier ? (classifier.status().error ?? onNode?.fault) : setUpFault;
    return cause === undefined ? undefined : { cause };
  });
  fleet.errands.handle(inspectErrand, async (text) => {
    if (!classifier) refuse(503, `The classifier has no embedding model: ${setUpFault}`);
    const { model, found: [found] = [] } = (await onNode?.classify([text])) ?? {};
    const status = classifier.status();
    const index = { ...status, model: model ?? status.model, error: status.error ?? onNode?.fault };
    return { classification: found ?? (await classifier.inspect(text)), index };
  });
  const labelled = metrics.counter('labels', 'Texts labelled.', ['task', 'difficulty']);
  const stopTiers = await serveTiers(host);
  const stopServing = await fleet.classifier.serve(async (texts) => {
    const fromNode = (await onNode?.classify(texts))?.found.map(({ task, difficulty }) => ({ task, difficulty }));
    const labels = fromNode ?? (await classifier?.classify(texts)) ?? texts.map(() => UNKNOWN_LABELS);
    for (const { task, difficulty } of labels) labelled.inc({ task, difficulty });
    return labels;
  });

  return async () => {
    await Promise.all([onNode?.stop(), stopServing(), stopTiers()]);
    await setUp.stop();
    await classifier?.close();
  };
}
