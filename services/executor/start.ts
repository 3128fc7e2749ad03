import { Agent } from 'undici';
import { Routine } from '../../libs/common/routine.ts';
import { DEFAULT_SCHEDULING } from '../../libs/config/schemas/scheduling.ts';
import { laneOf, type NodeAdvert } from '../../libs/fleet/advert.ts';
import { isServedElsewhere } from '../../libs/fleet/census.ts';
import type { LaneServer } from '../../libs/fleet/lane-worker.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { asManaged } from '../../libs/host/managed-server.ts';
import { type OfferedModel, offeredModels } from '../../libs/llama/offer.ts';
import { warner } from '../../libs/telemetry/log.ts';
import { relayBatchApis } from './batch-relay.ts';
import { Calls } from './calls.ts';
import { LocalServer } from './local-server.ts';
import { NodeWatch } from './node-watch.ts';
import { readProviders } from './providers.ts';
import { Sockets } from './sockets.ts';
import { SlotCounter, type Upstream } from './upstream.ts';

const SURVEY_MS = 1000;

function localUpstreams(server: LocalServer, models: readonly OfferedModel[]): [string, Upstream][] {
  if (server.down) return [];
  return models.map(({ id, slots, inspected }) => [
    laneOf({ model: id }),
    {
      endpoint: server.endpoint,
      slots,
      assemble: server.facts?.kind.startsWith('llama-'),
      inspect: server.facts?.kind === 'llama-swap' && !inspected ? () => server.inspect(id) : undefined,
    },
  ]);
}

export async function start({ settings, fleet, log, metrics, checks, managed }: Host): Promise<Stop> {
  const { presence, config } = fleet.link;
  const dispatcher = new Agent();
  const watch = new NodeWatch(() => probes.run());
  const sockets = new Sockets(dispatcher, warner(log, 'the thread for sockets has failed'));
  const calls = new Calls(fleet, sockets, watch, metrics);
  const slots = new SlotCounter();
  const server = settings.node && new LocalServer(settings.node, settings.requestTimeoutMs, dispatcher);
  let providers = new Map<string, Upstream>();
  let upstreams = new Map<string, Upstream>();
  relayBatchApis(fleet.errands, dispatcher, (name) => providers.get(name)?.endpoint);

  const slotsOf = (lane: string): LaneServer => ({
    hasRoom: () => slots.taken(lane) < (upstreams.get(lane)?.slots ?? 0),
    reserve: () => slots.take(lane, () => fleet.lanes.wake(lane)),
    run: (order, request, release) => calls.run({ lane, upstream: upstreams.get(lane), order, request, release }),
  });

  // The scheduler has chosen this node for a slot that is free, or about to be, so a job is never left to another.
  const nodeServer: LaneServer = {
    hasRoom: () => true,
    reserve: () => () => undefined,
    run: (order, request) => {
      const lane = laneOf(order.target);
      const upstream = upstreams.get(lane);
      calls.run({
        lane,
        upstream: upstream?.slots ? upstream : undefined,
        order,
        request,
        release: slotsOf(lane).reserve(),
      });
    },
  };
  const laneServer = (queue: string): LaneServer => (queue === server?.queue ? nodeServer : slotsOf(queue));

  const offer = async (): Promise<void> => {
    const probed = server?.facts ? offeredModels(server.facts, server.settings, config.current, presence.census) : [];
    const paused = server && config.current?.paused?.node.includes(server.settings.name);
    const models = watch.describe(asManaged(probed, managed)).map((model) => (paused ? { ...model, slots: 0 } : model));
    const node: NodeAdvert | undefined = server && {
      name: server.settings.name,
      queue: server.queue,
      models,
      down: server.down,
    };
    upstreams = new Map([...providers, ...(server ? localUpstreams(server, models) : [])]);
    calls.loaded();
    const serving = fleet.lanes.serve([...providers.keys(), ...(server ? [server.queue] : [])], laneServer);
    for (const lane of providers.keys()) fleet.lanes.wake(lane);
    const lanes = Object.fromEntries([...upstreams].map(([lane, upstream]) => [lane, upstream.slots]));
    await Promise.all([serving, presence.advertise({ lanes, node })]);
  };

  const warnOfKey = warner(log, "cannot read a provider's key");
  const keys = new Routine(
    SURVEY_MS,
    async () => {
      providers = await readProviders(config.current, settings.configDir, warnOfKey);
      await offer();
    },
    warner(log, 'cannot offer the providers'),
  );
  const warnOfServer = warner(log, 'the local server cannot be used');
  const probes: Routine = new Routine(
    SURVEY_MS,
    async () => {
      if (!server) return;
      if (!managed?.paused) await server.probe(calls.modelsInUse);
      watch.probed(server.facts?.models ?? []);
      const stallMs = (config.current?.scheduling ?? DEFAULT_SCHEDULING).stall_seconds * 1000;
      watch.rescue(stallMs, (model) => isServedElsewhere(presence.census, model, server.queue));
      if (server.down) warnOfServer(server.down);
      await offer();
    },
    warnOfServer,
  );
  config.on('change', () => keys.run());
  await Promise.all([keys.run(), probes.run()]);
  await presence.setRole('executor', true);
  if (managed) {
    const isBusy = (): boolean => managed.models.some(({ id }) => slots.taken(laneOf({ model: id })) > 0);
    managed.executor = { isBusy, refresh: () => probes.run() };
  }

  if (server) checks.set('local server', () => (server.down ? { cause: server.down } : undefined));
  const perLane = (read: (lane: string, upstream: Upstream) => number) => () =>
    [...upstreams].map(([lane, upstream]) => [{ lane }, read(lane, upstream)] as const);
  metrics.gauge(
    'slots',
    'Calls that this executor can make at once.',
    ['lane'],
    perLane((_, upstream) => upstream.slots),
  );
  metrics.gauge(
    'slots_busy',
    'Calls that it is making.',
    ['lane'],
    perLane((lane, upstream) => Math.min(slots.taken(lane), upstream.slots || Infinity)),
  );

  return async () => {
    await Promise.all([keys.stop(), probes.stop()]);
    // With no slots the lanes stay known, so their work waits for the executor that takes this one's place.
    const lanes = Object.fromEntries([...upstreams.keys()].map((lane) => [lane, 0]));
    await Promise.all([fleet.lanes.serve([], laneServer), presence.advertise({ lanes })]);
    await calls.drain(settings.drainMs);
    await Promise.all([dispatcher.destroy(), sockets.close()]);
  };
}
