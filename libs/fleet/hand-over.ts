/** A worker in this very process. */
export interface NearbyWorker {
  /** Its queue in Redis has work in it. */
  readonly backlog: boolean;
  hasRoom(): boolean;
}

/** Work skips the trip through Redis when it would overtake nobody and start at once. */
export function takesHandOver<W extends NearbyWorker>(worker: W | undefined): worker is W {
  return worker !== undefined && !worker.backlog && worker.hasRoom();
}
