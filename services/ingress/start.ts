import type { Host, Stop } from '../../libs/host/host.ts';
import { LiveRequests } from './live-requests.ts';
import { addRoutes } from './routes.ts';

export async function start(host: Host): Promise<Stop> {
  const { settings, fleet, metrics, listener } = host;
  const live = new LiveRequests(host.dispatcher(), settings, metrics);
  listener.register(async (api) => addRoutes(api, host, live));
  metrics.gauge('live_requests', 'Requests whose sockets this process holds.', [], () => [[{}, live.count]]);
  await fleet.link.presence.setRole('ingress', true);

  return () => live.drain(settings.drainMs);
}
