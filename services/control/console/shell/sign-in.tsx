import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Form } from '../forms/form.tsx';
import { TextField } from '../forms/text-field.tsx';
import { call, WRONG_KEY } from '../lib/api.ts';
import { signIn } from '../lib/session.ts';
import { Brand } from './brand.tsx';

const HELP = 'Turnout names its file when it starts. By default, that is `.turnout/data/keys/admin`.';

export function SignIn(): VNode {
  const [typed, setTyped] = useState('');
  const enter = async (): Promise<void> => {
    const key = typed.trim();
    // The browser would refuse such a header, which would look like an outage.
    if (/[^ -~]/.test(key)) throw new Error(WRONG_KEY);
    await call('GET', '/pauses', undefined, { key });
    signIn(key);
  };
  return (
    <main class="sign-in">
      <h1>
        <Brand />
      </h1>
      <div class="card">
        <Form submit="Sign in" onSubmit={enter}>
          <TextField secret required label="Admin key" help={HELP} value={typed} onChange={setTyped} />
        </Form>
      </div>
    </main>
  );
}
