import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { ROLES } from '../../libs/fleet/advert.ts';
import { FAULT_MS, useScenarios } from './scenario.ts';

const scenario = useScenarios();

scenario('restart every process in turn', async ({ rig: { gateway } }) => {
  for (const process of ROLES.flatMap((role) => gateway.withRole(role))) {
    expect(await process.stop()).toBe(0);
    await gateway.restart(process);
  }
});

for (const role of ROLES) {
  // A stream that has begun cannot go on through another process.
  const allowed = { errors: role === 'ingress' || role === 'executor' };

  scenario(
    `kill one ${role}`,
    async ({ rig, pick, kill }) => {
      const process = await pick(role);
      await kill(process);
      await delay(FAULT_MS);
      await rig.gateway.restart(process);
    },
    allowed,
  );

  scenario(
    `pause one ${role}`,
    async ({ pick }) => {
      const process = await pick(role);
      process.signal('SIGSTOP');
      await delay(FAULT_MS);
      process.signal('SIGCONT');
    },
    allowed,
  );
}
