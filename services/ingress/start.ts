import type { Host, Stop } from '../../libs/host/host.ts';
import { Connections } from './connections.ts';
import { LiveRequests } from './live-requests.ts';
import { addRoutes } from './routes.ts';

export async function start(host: Host): Promise<Stop> {
  const { settings, fleet, metrics, listener } = host;
  const live = new LiveRequests(host.dispatcher(), settings, metrics);
  const connections = new Connections(listener.server);
  listener.register(async (api) => addRoutes(api, host, live));
  metrics.gauge('live_requests', 'Requests whose sockets this process holds.', [], () => [[{}, live.count]]);
  await fleet.link.presence.setRole('ingress', true);

  return async () => {
    const deadline = Date.now() + settings.drainMs;
    await connections.drain(deadline);
    await live.drain(Math.max(0, deadline - Date.now()));
  };
}
