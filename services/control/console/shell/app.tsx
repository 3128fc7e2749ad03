import type { VNode } from 'preact';
import { adminKey, SESSION_EVENT } from '../lib/session.ts';
import { useWindow } from '../lib/use-window.ts';
import { SignIn } from './sign-in.tsx';
import { Workspace } from './workspace.tsx';

export function App(): VNode {
  return useWindow(SESSION_EVENT, adminKey) ? <Workspace /> : <SignIn />;
}
