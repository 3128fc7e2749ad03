import { expect, test } from 'vitest';
import { failedModels, lastLoadFailure } from './load-failure.ts';

const begun = "0.00.022.030 I srv    load_model: loading model '/models/error.gguf'\n";
const served = `${begun}0.01.130.582 I srv          main: model loaded\n0.02.000.000 E srv  failed to parse: PROMPT\n`;
const failed = `${begun}0.00.287.926 E init: out of memory\n0.00.522.698 E init: out of memory\n0.00.6 I fit: failed\n`;

test.each([
  ['a failed load', failed, 'init: out of memory'],
  ['one after a good load', served + failed, 'init: out of memory'],
  ['a good load after it', failed + served, undefined],
  ['a log whose start is lost', '0.02.000.000 E srv  failed to parse: PROMPT\n'.repeat(2000), undefined],
  ['a load that was killed', served + begun, expect.stringContaining('no reason')],
  ['a bad value', 'error while handling argument "-t": stoi\n\nusage:\n', 'error while handling argument "-t": stoi'],
])('the failure in %s', (_, output, cause) => {
  expect(lastLoadFailure(output)).toEqual(cause);
});

test('a load that was cut off is no failure', () => {
  const exited = '[WARN] matrix: starting a.b failed: upstream command exited prematurely\n';
  expect(failedModels(`${exited}[WARN] matrix: starting c failed: aborted\n${exited}`)).toEqual(['a.b']);
});
