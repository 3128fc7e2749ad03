import type { VNode } from 'preact';
import type { RouterView } from '../../routes/routing.ts';
import { useGet } from '../lib/use-get.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { ProfileForm } from './profile-form.tsx';
import { modelNameOf } from './words.ts';

/** Reads the profile anew, as calibration may have changed it since the page was opened. */
export function ProfileDialog({ name, onClose }: { name?: string; onClose(): void }): VNode {
  return (
    <Dialog title={name ? modelNameOf(name) : 'New profile'} onClose={onClose}>
      <Loaded from={useGet<RouterView>('/router')}>
        {(router) => <ProfileForm name={name} router={router} onDone={onClose} />}
      </Loaded>
    </Dialog>
  );
}
