import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useAction } from '../lib/use-action.ts';
import { Dialog } from './dialog.tsx';
import { Notice } from './notice.tsx';
import { Prose } from './prose.tsx';

interface Props {
  label: string;
  /** What cannot be undone. With it, the button asks first. */
  warning?: string;
  primary?: boolean;
  run(): Promise<unknown>;
}

export function ActionButton({ label, warning, primary, run }: Props): VNode {
  const action = useAction();
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  const act = (): Promise<void> =>
    action.run(() =>
      run().then(close, (error) => {
        setOpen(true);
        throw error;
      }),
    );
  return (
    <>
      <button
        type="button"
        class={primary ? 'primary' : undefined}
        aria-busy={action.busy}
        onClick={warning ? () => setOpen(true) : act}
      >
        {label}
      </button>
      {open && (
        <Dialog small title={label} onClose={close}>
          <div class="body">
            {warning && <p>{warning}</p>}
            <Notice>{action.error && <Prose text={action.error} />}</Notice>
          </div>
          <footer>
            <button type="button" onClick={close}>
              Back
            </button>
            <button type="button" class={warning ? 'danger' : 'primary'} aria-busy={action.busy} onClick={act}>
              {label}
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
