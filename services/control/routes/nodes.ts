import { publicEncrypt } from 'node:crypto';
import { z } from 'zod';
import { hardwareFileSchema } from '../../../libs/config/schemas/hardware.ts';
import { modelSettingsSchema } from '../../../libs/config/schemas/model-settings.ts';
import { NODE } from '../../../libs/fleet/node-errands.ts';
import { changeView, downloadView, gpusView, hardwareView, modelsView, tokenView } from '../../../libs/llama/views.ts';
import { patchOf } from '../checked.ts';
import type { Control } from '../control.ts';
import { askNode, managedNodes, modelParams as params, nodeQuery as query } from '../managed-nodes.ts';
import type { SystemApi } from '../system-api.ts';

function addSettingsRoutes(api: SystemApi, { fleet }: Control): void {
  api.route(
    {
      method: 'GET',
      path: '/nodes',
      summary: 'Name the managed nodes',
      answer: z.object({ nodes: z.array(z.string()) }),
    },
    () => ({ nodes: managedNodes(fleet) }),
  );
  api.route({ method: 'GET', path: '/models', summary: "List a node's models", query, answer: modelsView }, (call) =>
    askNode(fleet, call.query, NODE.models, undefined),
  );
  const model = { path: '/models/:id', params, query, answer: changeView };
  api.route({ ...model, method: 'PUT', summary: "Replace a model's settings", body: modelSettingsSchema }, (call) =>
    askNode(fleet, call.query, NODE.setModel, { id: call.params.id, settings: call.sent }),
  );
  api.route(
    {
      ...model,
      method: 'PATCH',
      summary: "Change some of a model's settings; null removes one",
      body: patchOf(modelSettingsSchema),
    },
    (call) => askNode(fleet, call.query, NODE.patchModel, { id: call.params.id, patch: call.body }),
  );
  const files = z.enum(['true', 'false']).optional().describe("`true` deletes the model's files too.");
  api.route(
    { ...model, method: 'DELETE', summary: "Delete a model's settings", query: query.extend({ files }) },
    (call) => askNode(fleet, call.query, NODE.deleteModel, { id: call.params.id, files: call.query.files === 'true' }),
  );
  api.route({ method: 'GET', path: '/gpus', summary: "List a node's GPUs", query, answer: gpusView }, (call) =>
    askNode(fleet, call.query, NODE.gpus, undefined),
  );
  const hardware = { path: '/hardware', query };
  api.route({ ...hardware, method: 'GET', summary: "Show a node's hardware choices", answer: hardwareView }, (call) =>
    askNode(fleet, call.query, NODE.hardware, undefined),
  );
  api.route(
    {
      ...hardware,
      method: 'PUT',
      summary: "Replace a node's hardware choices",
      body: hardwareFileSchema,
      answer: changeView,
    },
    (call) => askNode(fleet, call.query, NODE.setHardware, call.sent),
  );
  api.route(
    {
      ...hardware,
      method: 'PATCH',
      summary: "Change some of a node's hardware choices; null removes one",
      body: patchOf(hardwareFileSchema),
      answer: changeView,
    },
    (call) => askNode(fleet, call.query, NODE.patchHardware, call.body),
  );
  api.route(
    {
      method: 'POST',
      path: '/apply',
      summary: "Read a node's GPUs, files and models again",
      query,
      answer: changeView,
    },
    (call) => askNode(fleet, call.query, NODE.apply, undefined),
  );
}

function addDownloadRoutes(api: SystemApi, { fleet }: Control): void {
  const downloads = { path: '/downloads', query };
  api.route(
    {
      ...downloads,
      method: 'GET',
      summary: "List a node's downloads",
      answer: z.object({ downloads: z.array(downloadView) }),
    },
    async (call) => ({ downloads: await askNode(fleet, call.query, NODE.downloads, undefined) }),
  );
  const source = z.string().max(1000).describe('`OWNER/REPO`, `OWNER/REPO:QUANTIZATION` or `OWNER/REPO/FILE.gguf`.');
  api.route(
    {
      ...downloads,
      method: 'POST',
      summary: 'Download a model',
      body: z.strictObject({ source }),
      answer: downloadView,
      status: 202,
    },
    (call) => askNode(fleet, call.query, NODE.pull, call.body.source),
  );
  api.route({ method: 'DELETE', path: '/downloads/:id', summary: 'Cancel a download', params, query }, (call) =>
    askNode(fleet, call.query, NODE.cancelPull, call.params.id),
  );

  const hub = { path: '/integrations/huggingface', query, answer: tokenView };
  const token = z
    .string()
    .trim()
    .regex(/^[!-~]{1,200}$/, 'give the token alone');
  api.route({ ...hub, method: 'GET', summary: 'Say whether a node has a Hugging Face token' }, (call) =>
    askNode(fleet, call.query, NODE.token, undefined),
  );
  api.route(
    { ...hub, method: 'PUT', summary: 'Store a Hugging Face token on a node', body: z.strictObject({ token }) },
    async (call) => {
      const key = await askNode(fleet, call.query, NODE.sealingKey, undefined);
      return askNode(fleet, call.query, NODE.setToken, {
        sealed: publicEncrypt(key, Buffer.from(call.body.token)).toString('base64'),
      });
    },
  );
  api.route({ ...hub, method: 'DELETE', summary: "Delete a node's Hugging Face token" }, (call) =>
    askNode(fleet, call.query, NODE.setToken, {}),
  );
}

export function addNodeRoutes(api: SystemApi, control: Control): void {
  addSettingsRoutes(api, control);
  addDownloadRoutes(api, control);
}
