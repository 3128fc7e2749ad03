import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Classification, UNKNOWN_LABELS } from '../../../../libs/classify/labels.ts';
import type { Explanation } from '../../../../libs/routing/explain.ts';
import type { RouterView } from '../../routes/routing.ts';
import { Form } from '../forms/form.tsx';
import { Labelled } from '../forms/labelled.tsx';
import { SelectField } from '../forms/select-field.tsx';
import { call } from '../lib/api.ts';

export interface Trial {
  explanation: Explanation;
  classification: Classification;
}

/** Rules can be explained without a classifier, so its failure is a part of the result. */
function classify(text: string): Promise<Classification> {
  return call<Pick<Trial, 'classification'>>('POST', '/router/classify', { text }).then(
    ({ classification }) => classification,
    ({ message }: Error) => ({ ...UNKNOWN_LABELS, neighbors: [], ms: 0, error: message }),
  );
}

export function PromptForm({ router, onTrial }: { router: RouterView; onTrial(trial?: Trial): void }): VNode {
  const profiles = Object.keys(router.profiles).map((name) => (name === 'auto' ? name : `auto:${name}`));
  const [prompt, setPrompt] = useState('');
  const [client, setClient] = useState(router.clients.find(({ policy }) => policy === 'hybrid')?.name ?? 'default');
  const [model, setModel] = useState(profiles[0] ?? 'auto');
  const [hint, setHint] = useState('');

  const explain = async (): Promise<void> => {
    onTrial(undefined);
    const request = { model, messages: [{ role: 'user', content: prompt }] };
    const [explanation, classification] = await Promise.all([
      call<Explanation>('POST', '/router/explain', { client, hint: hint || undefined, request }),
      classify(prompt),
    ]);
    onTrial({ explanation, classification });
  };
  const choices = (
    <>
      <SelectField
        label="Client"
        options={router.clients.map(({ name }) => name)}
        value={client}
        onChange={setClient}
      />
      <SelectField
        label="Model"
        options={[...profiles, ...Object.keys(router.aliases)]}
        value={model}
        onChange={setModel}
      />
      <SelectField label="Hint" none="none" options={['local', 'cloud']} value={hint} onChange={setHint} />
    </>
  );
  return (
    <div class="card">
      <Form submit="Explain" extra={choices} onSubmit={explain}>
        <Labelled label="Prompt">
          {(ids) => (
            <textarea
              {...ids}
              required
              rows={4}
              placeholder="Type or paste a prompt, then press Ctrl+Enter"
              value={prompt}
              onInput={({ currentTarget }) => setPrompt(currentTarget.value)}
              onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
                if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
              }}
            />
          )}
        </Labelled>
      </Form>
    </div>
  );
}
