import type { ComponentChildren, VNode } from 'preact';
import { useAction } from '../lib/use-action.ts';
import { Notice } from '../ui/notice.tsx';
import { Prose } from '../ui/prose.tsx';

interface Props {
  /** The words on its button. */
  submit: string;
  /** Further buttons. */
  extra?: ComponentChildren;
  onSubmit(): Promise<unknown>;
  children: ComponentChildren;
}

/** A refusal shows above the button, and all that was typed stays. */
export function Form({ submit, extra, onSubmit, children }: Props): VNode {
  const { busy, error, run } = useAction();
  return (
    <form
      class="form"
      onSubmit={(event) => {
        event.preventDefault();
        run(onSubmit);
      }}
    >
      <div class="body">{children}</div>
      <footer>
        <Notice>{error && <Prose text={error} />}</Notice>
        <div class="row extra">{extra}</div>
        <button type="submit" class="primary" aria-busy={busy}>
          {submit}
        </button>
      </footer>
    </form>
  );
}
