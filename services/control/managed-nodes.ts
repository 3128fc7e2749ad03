import { z } from 'zod';
import { refuse } from '../../libs/common/refuse.ts';
import type { Errand } from '../../libs/fleet/errands.ts';
import type { Fleet } from '../../libs/fleet/fleet.ts';

const TIMEOUT_MS = 100_000;

export const nodeQuery = z.strictObject({
  node: z.string().optional().describe('The managed node. It may be left out if the fleet has one.'),
});

export const modelParams = z.object({ id: z.string().describe("The model's id.") });

export function managedNodes({ link }: Fleet): string[] {
  return link.presence
    .adverts()
    .flatMap(({ manages }) => manages ?? [])
    .sort();
}

export function askNode<In, Out>(
  fleet: Fleet,
  { node }: { node?: string },
  errand: Errand<In, Out>,
  input: In,
): Promise<Out> {
  const names = managedNodes(fleet).join(', ');
  if (!names) refuse(503, 'The fleet has no managed node. Run `turnout node` on a machine that is to be one.');
  const [member, another] = fleet.link.presence.find(
    ({ manages }) => manages !== undefined && manages === (node ?? manages),
  );
  if (!member) refuse(404, `No managed node has that name. There are: ${names}.`);
  if (another && node) refuse(409, 'Several nodes have that name. Start each with its own --name.');
  if (another) refuse(409, `Name a node, with --node or ?node=. There are: ${names}.`);
  return fleet.errands.ask(member, errand, input, TIMEOUT_MS);
}
