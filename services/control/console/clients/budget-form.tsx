import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Budget } from '../../../../libs/config/schemas/clients.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Form } from '../forms/form.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { call } from '../lib/api.ts';
import { patchBetween } from '../lib/patch.ts';
import { Card } from '../ui/card.tsx';

export function BudgetForm({ budget = {} }: { budget?: Budget }): VNode {
  const [draft, setDraft] = useState(budget);
  const [before, setBefore] = useState(budget);
  const [saved, setSaved] = useState<Budget>();
  // The inputs keep what was typed, so they are made anew if the answer holds someone else's change.
  const [round, setRound] = useState(0);
  const save = async (): Promise<void> => {
    const now = await call<Budget>('PATCH', '/router/budget', patchBetween(before, draft));
    if (now.daily_usd !== draft.daily_usd || now.monthly_usd !== draft.monthly_usd) setRound(round + 1);
    setDraft(now);
    setBefore(now);
    setSaved(now);
  };
  return (
    <Card title="Fleet budget" aside="For all clients together">
      <Form submit="Save budget" extra={<span role="status">{saved === draft && 'Saved.'}</span>} onSubmit={save}>
        <Fields key={round} schema={SCHEMAS.budget} value={draft} onChange={setDraft}>
          <div class="fields">
            <small class="wide">For provider spend, by UTC day and month. Empty or 0 means no limit.</small>
            <Field path="daily_usd" label="A day ($)" placeholder="no limit" help="" />
            <Field path="monthly_usd" label="A month ($)" placeholder="no limit" help="" />
          </div>
        </Fields>
      </Form>
    </Card>
  );
}
