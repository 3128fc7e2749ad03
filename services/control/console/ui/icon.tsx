import type { VNode } from 'preact';

const PATHS = {
  overview: 'M3 3h6v7H3zM12 3h5v4h-5zM12 10h5v7h-5zM3 13h6v4H3z',
  decisions: 'M2 14h16M2 14h3c5 0 4-8 9-8h4',
  playground: 'M3 4h14v10H9l-4 3v-3H3zM7 9h6',
  batches: 'M10 3l7 3.5-7 3.5-7-3.5zM3 10l7 3.5 7-3.5M3 13.5l7 3.5 7-3.5',
  calibration: 'M3 3v14h14M6 13c2-6 5-7 11-7',
  clients: 'M7 4a3 3 0 100 6 3 3 0 000-6M2 17c0-5 10-5 10 0M13 4.5a3 3 0 010 5M15 13c2 .5 3 2 3 4',
  providers: 'M6 15.5a3.5 3.5 0 01-.5-7 4.7 4.7 0 019-.5 3.8 3.8 0 01-.5 7.5z',
  profiles: 'M3 5h14M3 10h14M3 15h14M7 3v4M13 8v4M8 13v4',
  models: 'M10 2.5l6.5 3.5v8L10 17.5 3.5 14V6zM3.5 6l6.5 3.5L16.5 6M10 9.5v8',
  downloads: 'M10 3v10M6 9l4 4 4-4M4 17h12',
  hardware: 'M5 5h10v10H5zM8 2v3M12 2v3M8 15v3M12 15v3M2 8h3M2 12h3M15 8h3M15 12h3',
  theme: 'M10 3a7 7 0 100 14 7 7 0 000-14M10 3v14M10 8l4-3.5M10 13l6.5-5.5',
  leave: 'M8 3H4v14h4M13 6l4 4-4 4M8 10h9',
  close: 'M5 5l10 10M15 5L5 15',
  up: 'M5 12l5-5 5 5',
  down: 'M5 8l5 5 5-5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
