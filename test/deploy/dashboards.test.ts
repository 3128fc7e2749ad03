import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DASHBOARDS } from '../../deploy/grafana/source/dashboards.ts';
import { packagePath } from '../../libs/common/package-path.ts';

const FOLDER = packagePath('deploy/grafana/dashboards');

test.each(Object.entries(DASHBOARDS))('%s.json is current; --update=true rewrites it', async (name, dashboard) => {
  await expect(`${JSON.stringify(dashboard, null, 2)}\n`).toMatchFileSnapshot(`${FOLDER}/${name}.json`);
  const rightEdges = dashboard.panels!.map(({ gridPos }) => gridPos!.x + gridPos!.w);
  expect(Math.max(...rightEdges)).toBe(24);
});

test('no dashboard is left without a source', () => {
  const stray = readdirSync(FOLDER).filter((file) => !(file.replace('.json', '') in DASHBOARDS));
  expect(stray).toEqual([]);
});
