import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Budget } from '../../../../libs/config/schemas/clients.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Form } from '../forms/form.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { call } from '../lib/api.ts';
import { Card } from '../ui/card.tsx';

export function BudgetForm({ budget = {} }: { budget?: Budget }): VNode {
  const [draft, setDraft] = useState(budget);
  const [saved, setSaved] = useState<Budget>();
  return (
    <Card title="Fleet budget" aside="For all clients together">
      <Form
        submit="Save budget"
        extra={<span role="status">{saved === draft && 'Saved.'}</span>}
        onSubmit={() => call('PUT', '/router/budget', draft).then(() => setSaved(draft))}
      >
        <Fields schema={SCHEMAS.budget} value={draft} onChange={setDraft}>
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
