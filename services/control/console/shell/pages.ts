import type { FunctionComponent } from 'preact';
import { BatchesPage } from '../batches/batches-page.tsx';
import { CalibrationPage } from '../calibration/calibration-page.tsx';
import { ClientsPage } from '../clients/clients-page.tsx';
import { DecisionsPage } from '../decisions/decisions-page.tsx';
import { DownloadsPage } from '../node/downloads-page.tsx';
import { HardwarePage } from '../node/hardware-page.tsx';
import { ModelsPage } from '../node/models-page.tsx';
import { OverviewPage } from '../overview/overview-page.tsx';
import { PlaygroundPage } from '../playground/playground-page.tsx';
import { ProfilesPage } from '../profiles/profiles-page.tsx';
import { ProvidersPage } from '../providers/providers-page.tsx';
import type { IconName } from '../ui/icon.tsx';

export interface Entry {
  id: IconName;
  title: string;
  View: FunctionComponent;
}

export const HOME: Entry = { id: 'overview', title: 'Overview', View: OverviewPage };

export const SECTIONS: Record<string, Entry[]> = {
  Traffic: [
    HOME,
    { id: 'decisions', title: 'Decisions', View: DecisionsPage },
    { id: 'batches', title: 'Batches', View: BatchesPage },
  ],
  Routing: [
    { id: 'playground', title: 'Playground', View: PlaygroundPage },
    { id: 'profiles', title: 'Profiles', View: ProfilesPage },
    { id: 'calibration', title: 'Calibration', View: CalibrationPage },
  ],
  Access: [
    { id: 'clients', title: 'Clients', View: ClientsPage },
    { id: 'providers', title: 'Providers', View: ProvidersPage },
  ],
  Nodes: [
    { id: 'models', title: 'Models', View: ModelsPage },
    { id: 'downloads', title: 'Downloads', View: DownloadsPage },
    { id: 'hardware', title: 'Hardware', View: HardwarePage },
  ],
};
