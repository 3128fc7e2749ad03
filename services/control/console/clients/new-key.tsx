import type { VNode } from 'preact';
import { Labelled } from '../forms/labelled.tsx';
import { Dialog } from '../ui/dialog.tsx';

export function NewKey({ name, secret, onClose }: { name: string; secret: string; onClose(): void }): VNode {
  return (
    <Dialog small title={`The key of ${name}`} onClose={onClose}>
      <div class="body">
        <Labelled label="API key" help="Copy it now. Turnout keeps only its hash, and cannot show it again.">
          {(ids) => (
            <input
              {...ids}
              class="key"
              readOnly
              value={secret}
              onFocus={({ currentTarget }) => currentTarget.select()}
            />
          )}
        </Labelled>
      </div>
      <footer>
        <button type="button" class="primary" onClick={onClose}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}
