const ITEM = 'turnout-admin-key';
export const SESSION_EVENT = 'turnout-session';

/** The key lasts as long as the tab. It is no cookie, so no other site can make the browser send it. */
export const adminKey = (): string | null => sessionStorage.getItem(ITEM);

export function signIn(key: string): void {
  sessionStorage.setItem(ITEM, key);
  dispatchEvent(new Event(SESSION_EVENT));
}

export function signOut(): void {
  sessionStorage.removeItem(ITEM);
  dispatchEvent(new Event(SESSION_EVENT));
}
