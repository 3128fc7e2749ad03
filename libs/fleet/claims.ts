import { LRUCache } from 'lru-cache';
import { Roster } from '../common/roster.ts';
import { type Claim, type Grant, LIVE, type Refusal, type Result } from '../scheduling/claim.ts';
import type { StatedLimits } from '../scheduling/stated-limits.ts';
import type { Link } from './link.ts';
import type { Messages } from './messages.ts';

const MAX_ROUTES = 1000;

export interface ClaimListener {
  granted(grant: Grant): void;
  refused(refusal: Refusal): void;
  recalled(): void;
}

interface Open {
  claim: Claim;
  since: number;
  desk: string;
  listener: ClaimListener;
  held?: Grant;
}

/** The owner's side of its claims. When the fleet's desk changes or mail is lost, it states them all again. */
export class Claims {
  readonly #link: Link;
  readonly #open = new Roster<string, Open>();
  /** Providers' routes whose last answer named no limits. */
  readonly #unpaced = new LRUCache<string, true>({ max: MAX_ROUTES });

  constructor(link: Link) {
    this.#link = link;
    const { mailbox, presence } = link;
    mailbox.on('granted', ({ id, grant }, desk) => {
      const open = this.#waitingAt(desk, id);
      if (!open) return;
      open.held = grant;
      open.listener.granted(grant);
    });
    mailbox.on('refused', ({ id, refusal }, desk) => this.#waitingAt(desk, id)?.listener.refused(refusal));
    mailbox.on('recalled', ({ id }) => this.#open.get(id)?.listener.recalled());
    mailbox.on('restate', (_, desk) => this.#restate(desk));
    link.onUpset(() => this.#restate());
    let named = presence.census.desk;
    presence.on('change', () => {
      if (presence.census.desk === named) return;
      named = presence.census.desk;
      this.#restate();
    });
  }

  /** The listener may be called before this returns. */
  submit(claim: Claim, listener: ClaimListener): void {
    const desk = this.#deskFor(claim);
    this.#open.set(claim.id, { claim, since: Date.now() - claim.waitedMs, desk, listener });
    this.#link.mailbox.send(desk, 'claim', claim);
  }

  /** A stream's first content has come. */
  begun(id: string, limits: StatedLimits | undefined): void {
    const open = this.#open.get(id);
    if (!open || open.claim.model !== undefined) return;
    if (open.held?.leads || !this.#unpaced.has(open.claim.route))
      this.#link.mailbox.send(open.desk, 'begun', { id, limits });
  }

  /** Ends a claim, waiting or granted. Safe to call twice. */
  release(id: string, result?: Result): void {
    const open = this.#open.get(id);
    if (!open) return;
    this.#open.delete(id);
    if (result?.limits) this.#unpaced.delete(open.claim.route);
    else if (result?.end === 'answered' && open.claim.model === undefined) this.#unpaced.set(open.claim.route, true);
    this.#link.mailbox.send(open.desk, 'release', { id, result });
  }

  /** A live call to a provider that has nothing to share with other owners' calls is spared the trip. */
  #deskFor(claim: Claim): string {
    const { presence, store } = this.#link;
    const { desk = presence.id } = presence.census;
    if (desk === presence.id || !store.connected) return presence.id;
    const plain = claim.rank === LIVE && !claim.prefixes && !claim.clientLimits && !claim.routeLimits;
    return plain && this.#unpaced.has(claim.route) ? presence.id : desk;
  }

  #waitingAt(desk: string, id: string): Open | undefined {
    const open = this.#open.get(id);
    return open?.desk === desk && !open.held ? open : undefined;
  }

  #restate(asker?: string): void {
    const byDesk = new Map<string, Messages['claims']>(asker ? [[asker, []]] : []);
    const now = Date.now();
    for (const open of this.#open.values()) {
      const before = open.desk;
      open.desk = this.#deskFor(open.claim);
      for (const desk of [before, open.desk]) if (!byDesk.has(desk)) byDesk.set(desk, []);
      byDesk.get(open.desk)?.push({ claim: { ...open.claim, waitedMs: now - open.since }, held: open.held });
    }
    for (const [desk, claims] of byDesk) this.#link.mailbox.send(desk, 'claims', claims);
  }
}
