import { Roster } from '../../libs/common/roster.ts';

/** A call that was sent ahead goes back after this long, as the answers before it are not short after all. */
const PATIENCE_MS = 500;

export interface Entrant {
  id: string;
  start(): void;
  giveUp(): void;
}

/** Lets no more calls through to one local model than it has slots. The next ones wait here, ready to be sent. */
export class SlotGate {
  readonly #inside = new Set<string>();
  readonly #waiting = new Roster<string, { entrant: Entrant; timer: NodeJS.Timeout }>();
  #slots = 0;

  enter(entrant: Entrant, slots: number): void {
    this.#slots = slots;
    if (this.#waiting.size === 0 && this.#inside.size < slots) this.#admit(entrant);
    else this.#waiting.set(entrant.id, { entrant, timer: setTimeout(entrant.giveUp, PATIENCE_MS) });
  }

  leave(entrant: Entrant): void {
    this.#stopWaiting(entrant);
    this.#inside.delete(entrant.id);
    for (const { entrant: next } of this.#waiting.values()) {
      if (this.#inside.size >= this.#slots) return;
      this.#stopWaiting(next);
      this.#admit(next);
    }
  }

  #stopWaiting(entrant: Entrant): void {
    clearTimeout(this.#waiting.get(entrant.id)?.timer);
    this.#waiting.delete(entrant.id);
  }

  #admit(entrant: Entrant): void {
    this.#inside.add(entrant.id);
    entrant.start();
  }
}
