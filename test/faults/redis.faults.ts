import { setTimeout as delay } from 'node:timers/promises';
import { FAULT_MS, type Stagehand, useScenarios } from './scenario.ts';

const scenario = useScenarios();
const outage = (name: string, fault: (hand: Stagehand) => Promise<unknown>) => scenario(name, fault, { errors: true });

outage('stop Redis and start it again', async ({ rig }) => {
  await rig.stopRedis();
  await delay(FAULT_MS);
  await rig.startRedis();
});

outage('kill Redis', async ({ rig }) => {
  (await rig.signalRedis())('SIGKILL');
  await rig.redis.ping();
});

outage('pause Redis', async ({ rig }) => {
  const signal = await rig.signalRedis();
  signal('SIGSTOP');
  await delay(FAULT_MS);
  signal('SIGCONT');
});

outage('empty Redis', ({ rig }) => rig.redis.flushall());

outage('fill Redis', async ({ rig }) => {
  await rig.redis.config('SET', 'maxmemory', 1);
  await delay(FAULT_MS);
  await rig.redis.config('SET', 'maxmemory', 0);
});

for (const role of ['executor', 'ingress', 'batcher']) {
  outage(`cut one ${role} off from Redis`, async ({ rig, pick }) => {
    const relay = rig.relayOf(await pick(role));
    relay.cut();
    await delay(FAULT_MS);
    relay.mend();
  });
}

const REPLIES: [what: string, role: string, pattern: RegExp][] = [
  ['a hold', 'ingress', /:ledger:epoch/],
  ['a ticket', 'ingress', /:ticket:/],
  ['mail for an owner', 'ingress', /"ended"/],
  ["a router's job", 'router', /"configVersion"/],
  ["a lane's job", 'executor', /"route":"acme\/big","target"/],
  ['a claimed body', 'executor', /"model":"acme\/big","stream"/],
  ["an executor's report", 'executor', /"ended"/],
];

for (const [what, role, pattern] of REPLIES) {
  for (const fate of ['reset', 'silent'] as const) {
    scenario(
      `lose the reply with ${what}, on a connection that is then ${fate}`,
      async ({ rig, pick }) => rig.relayOf(await pick(role)).loseReply(pattern, fate),
      // A process that is unheard for a lease counts as dead.
      { errors: fate === 'silent' },
    );
  }
}
