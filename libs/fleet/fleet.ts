import type { Labels } from '../classify/labels.ts';
import type { Envelope, Plan } from '../routing/types.ts';
import { Errands } from './errands.ts';
import { Lanes } from './lanes.ts';
import type { Link } from './link.ts';
import { RouteHealth } from './route-health.ts';
import { Stage } from './stage.ts';

/** The queues that work passes through. The roles of one process share them, which is what allows a hand-over. */
export class Fleet {
  readonly link: Link;
  readonly classifier: Stage<string, Labels>;
  /** From a task to its tier, or null to abstain. */
  readonly tierClassifier: Stage<string, string | null>;
  readonly router: Stage<Envelope, Plan>;
  readonly lanes: Lanes;
  readonly health: RouteHealth;
  readonly errands: Errands;

  constructor(link: Link) {
    this.link = link;
    this.classifier = new Stage('classifier', link);
    this.tierClassifier = new Stage('classifier', link, 'tiers');
    this.router = new Stage('router', link);
    this.lanes = new Lanes(link);
    this.health = new RouteHealth(link);
    this.errands = new Errands(link);
  }

  async close(): Promise<void> {
    await Promise.all([this.classifier.stop(), this.tierClassifier.stop(), this.router.stop(), this.health.stop()]);
    await this.link.close();
  }
}
