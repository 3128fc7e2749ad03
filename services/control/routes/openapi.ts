import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { packagePath } from '../../../libs/common/package-path.ts';
import type { RouteSpec, SystemApi } from '../system-api.ts';

const errorSchema = z.object({ error: z.string().describe('The cause, and how to mend it.') });

function jsonSchema(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

const content = (schema: z.ZodType): object => ({ 'application/json': { schema: jsonSchema(schema) } });

function parameters(place: 'path' | 'query', schema: z.ZodType | undefined): object[] {
  const { properties = {}, required = [] } = schema ? jsonSchema(schema) : {};
  return Object.entries(properties).map(([name, field]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema: field,
  }));
}

function operation({ method, path, summary, params, query, body, answer, status }: RouteSpec): object {
  return {
    operationId: `${method.toLowerCase()}${path.replace(/\W+/g, '_')}`,
    summary,
    parameters: [...parameters('path', params), ...parameters('query', query)],
    requestBody: body && { required: !body.safeParse({}).success, content: content(body) },
    responses: {
      [status ?? (answer ? 200 : 204)]: { description: 'Done.', content: answer && content(answer) },
      default: { $ref: '#/components/responses/Error' },
    },
  };
}

function openApiDocument(specs: readonly RouteSpec[]): object {
  const paths: Record<string, object> = {};
  for (const spec of specs) {
    const path = spec.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [spec.method.toLowerCase()]: operation(spec) };
  }
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  return {
    openapi: '3.1.0',
    info: { title: 'Turnout System API', version },
    servers: [{ url: '/system' }],
    security: [{ adminKey: [] }],
    paths,
    components: {
      securitySchemes: { adminKey: { type: 'http', scheme: 'bearer' } },
      responses: { Error: { description: 'Refused or failed.', content: content(errorSchema) } },
    },
  };
}

export function addOpenApiRoute(api: SystemApi): void {
  api.route({ method: 'GET', path: '/openapi.json', summary: 'This document', answer: z.looseObject({}) }, () =>
    openApiDocument(api.specs),
  );
}
