import type { RouterView } from '../../routes/routing.ts';
import { type Answer, request } from './api.ts';

/** The configuration just before a change, so that only an edit of the very same entry stands in its way. */
export async function freshRouter(): Promise<Answer<RouterView>> {
  const answer = await request<RouterView>('GET', '/router');
  if (answer.data.error) throw new Error(`Correct the configuration files first. ${answer.data.error}`);
  return answer;
}
