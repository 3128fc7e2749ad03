import type { VNode } from 'preact';
import type { Profile } from '../../../../libs/config/schemas/profiles.ts';
import type { RouterView } from '../../routes/routing.ts';
import { go, link, usePlace } from '../lib/place.ts';
import { useGet } from '../lib/use-get.ts';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';
import { ProfileDialog } from './profile-dialog.tsx';
import { conditionsInWords, modelNameOf } from './words.ts';

function profileCard([name, { rules, local_model, fallback, quality }]: [string, Profile]): VNode {
  const edit = (
    <a class="button" href={link('profiles', { name })} aria-label={`Edit ${name}`}>
      Edit
    </a>
  );
  return (
    <Card key={name} title={modelNameOf(name)} aside={edit}>
      <div class="even">
        <Table
          rows={rules}
          columns={[
            { title: 'Rule', kind: 'text', cell: (rule) => rule.name },
            { title: 'When', kind: 'text', cell: ({ when }) => <span class="muted">{conditionsInWords(when)}</span> },
            { title: 'Route', cell: ({ route }) => <RouteName route={route} /> },
          ]}
        />
      </div>
      <footer class="muted">
        <span class="extra">
          Local is {local_model === '*' ? 'the first chat model' : local_model}. Fallback:{' '}
          {fallback.join(', ') || 'none'}.{quality && ` Quality dial: ${quality}.`}
        </span>
      </footer>
    </Card>
  );
}

export function ProfilesPage(): VNode {
  const { name, add } = usePlace().params;
  const router = useGet<RouterView>('/router');
  const close = (): void => {
    go('profiles');
    router.reload();
  };
  const adder = (
    <a class="button primary" href={link('profiles', { add: true })}>
      Add profile
    </a>
  );
  return (
    <Page
      title="Profiles"
      about="A client asks for a profile as its model. The first rule that matches wins."
      actions={adder}
    >
      <Loaded from={router}>
        {(view) => (
          <>
            {Object.entries(view.profiles).map(profileCard)}
            {Object.keys(view.profiles).length === 0 && (
              <div class="card">
                <Empty title="No profile yet">
                  Add one named <code>auto</code>, and clients can leave the choice of a model to Turnout.
                </Empty>
              </div>
            )}
          </>
        )}
      </Loaded>
      {(name || add) && <ProfileDialog key={name} name={name} onClose={close} />}
    </Page>
  );
}
