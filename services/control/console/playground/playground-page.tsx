import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RouterView } from '../../routes/routing.ts';
import { useGet } from '../lib/use-get.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Neighbours } from './neighbours.tsx';
import { PromptForm, type Trial } from './prompt-form.tsx';
import { Verdict } from './verdict.tsx';

export function PlaygroundPage(): VNode {
  const [trial, setTrial] = useState<Trial>();
  return (
    <Page title="Playground" about="See where a prompt would go. It is neither answered nor kept.">
      <Loaded from={useGet<RouterView>('/router')}>
        {(router) => <PromptForm router={router} onTrial={setTrial} />}
      </Loaded>
      <div class="stack" aria-live="polite">
        {trial && <Verdict explanation={trial.explanation} labels={trial.classification} />}
        {trial && <Neighbours classification={trial.classification} />}
      </div>
    </Page>
  );
}
