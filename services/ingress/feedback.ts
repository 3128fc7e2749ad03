import type { FastifyInstance } from 'fastify';
import { calibrates } from '../../libs/calibration/sample.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { Feedback } from '../../libs/fleet/feedback.ts';
import type { Host } from '../../libs/host/host.ts';
import * as field from '../../libs/protocol/fields.ts';
import { bodyText, parseBody } from '../../libs/protocol/json/body.ts';
import type { JsonObject } from '../../libs/protocol/json/values.ts';

const MAX_ID_CHARS = 200;

const NOT_CALIBRATING = new GatewayError({
  status: 403,
  code: 'calibration_off',
  message: 'Feedback is for a client that has policy: hybrid and calibrate: true in clients.yaml.',
});
const NO_SUCH_REQUEST = new GatewayError({
  status: 404,
  code: 'request_not_found',
  param: 'id',
  message:
    "The id is not that of one of this client's recent requests which a model answered through a profile. " +
    'Give the X-Turnout-Request-Id of the response.',
});
const NOT_TAKEN = new GatewayError({ status: 503, code: 'fleet_unavailable', message: 'Redis cannot be reached.' });

function scoreOf({ ok, score }: JsonObject): number {
  if (score === undefined) return typeof ok === 'boolean' ? Number(ok) : field.invalid('ok', 'true or false');
  if (ok !== undefined) field.invalid('score', 'left out when `ok` is given');
  return typeof score === 'number' && score >= 0 && score <= 1 ? score : field.invalid('score', 'a number from 0 to 1');
}

export function addFeedbackRoute(api: FastifyInstance, { fleet, metrics }: Host): void {
  const feedback = new Feedback(fleet.link.store);
  const taken = metrics.counter('feedback', 'Reports on answers.', ['client']);
  api.post<{ Body?: Buffer }>('/v1/feedback', async ({ caller: { client }, body }) => {
    if (!calibrates(client)) throw NOT_CALIBRATING;
    const json = parseBody(bodyText(body ?? Buffer.alloc(0)));
    const { id } = json;
    if (typeof id !== 'string' || id.length > MAX_ID_CHARS) field.invalid('id', "a response's X-Turnout-Request-Id");
    const score = scoreOf(json);
    const known = await feedback.report(client.name, id, score).catch(() => Promise.reject(NOT_TAKEN));
    if (!known) throw NO_SUCH_REQUEST;
    taken.inc({ client: client.name });
    return { object: 'feedback', id, score };
  });
}
