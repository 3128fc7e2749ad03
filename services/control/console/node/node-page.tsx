import type { FunctionComponent, VNode } from 'preact';
import { SelectField } from '../forms/select-field.tsx';
import { withQuery } from '../lib/api.ts';
import { go, usePlace } from '../lib/place.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';

export interface OnNode {
  node: string;
  /** A route's path, for this node. */
  at(route: string): string;
}

interface Props {
  title: string;
  about: string;
  View: FunctionComponent<OnNode>;
}

/** A page about one managed node, with the choice of which. */
export function NodePage({ title, about, View }: Props): VNode {
  const { page, params } = usePlace();
  const found = useGet<{ nodes: string[] }>('/nodes', LIVE_MS);
  const nodes = found.data?.nodes ?? [];
  const node = params.node ?? nodes[0];
  const choice = node && (
    <div class="inline">
      <SelectField label="Node" options={nodes} value={node} onChange={(next) => go(page, { node: next })} />
    </div>
  );
  return (
    <Page title={title} about={about} actions={choice}>
      <Loaded from={found}>
        {() =>
          node ? (
            <View key={node} node={node} at={(route) => withQuery(route, { node })} />
          ) : (
            <div class="card">
              <Empty title="The fleet has no managed node">
                Run <code>turnout node</code> on a GPU machine, and Turnout downloads, fits and runs its models. A
                server that you run yourself keeps its own settings.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
