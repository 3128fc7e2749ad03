import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TokenView } from '../../../../libs/llama/views.ts';
import { Form } from '../forms/form.tsx';
import { TextField } from '../forms/text-field.tsx';
import { call } from '../lib/api.ts';
import { useGet } from '../lib/use-get.ts';
import { ActionButton } from '../ui/action-button.tsx';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';
import type { OnNode } from './node-page.tsx';

export function TokenCard({ at }: Pick<OnNode, 'at'>): VNode {
  const address = at('/integrations/huggingface');
  const { data, reload } = useGet<TokenView>(address);
  const [token, setToken] = useState('');
  const save = async (): Promise<void> => {
    await call('PUT', address, { token });
    setToken('');
    reload();
  };
  const remove = data?.token_set && (
    <ActionButton
      label="Remove"
      warning="The node forgets its token."
      run={() => call('DELETE', address).then(reload)}
    />
  );
  return (
    <Card title="Hugging Face token" aside={data?.token_set && <Badge tone="good">{data.account ?? 'set'}</Badge>}>
      <Form submit="Save token" extra={remove} onSubmit={save}>
        <TextField
          secret
          required
          label="Token"
          help="Only gated and private models need one."
          value={token}
          onChange={setToken}
        />
      </Form>
    </Card>
  );
}
