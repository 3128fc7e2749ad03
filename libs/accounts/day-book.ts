import { addCounts, type Row, type Subject } from './postings.ts';

/** Callers choose tags and model names. Past so many rows in a day, new ones lose first the former, then both. */
const MAX_DETAILED_ROWS = 20_000;
const MAX_ROWS = 40_000;
const OTHER = '(other)';

/** A day's file. It says how far it has read, so it is right by itself, whatever else a crash left unwritten. */
export interface StoredDay {
  /** For each source, the offset of the last line that is counted here. */
  counted: Record<string, number>;
  /** The reservations that are counted, since their settlements may be repeated. */
  reservations: string[];
  rows: Row[];
}

const keyOf = ({ client, model = '', batch = '', tags }: Subject): string =>
  `${client}\n${model}\n${batch}\n${tags ?? ''}`;

/** The accounts of one UTC day. */
export class DayBook {
  readonly rows: Map<string, Row>;
  readonly #counted: Map<string, number>;
  readonly #reservations: Set<string>;

  constructor({ counted, reservations, rows }: StoredDay = { counted: {}, reservations: [], rows: [] }) {
    this.rows = new Map(rows.map((row) => [keyOf(row), row]));
    this.#counted = new Map(Object.entries(counted));
    this.#reservations = new Set(reservations);
  }

  /** Adds the rows of one line, unless it has been added before. */
  post(source: string, offset: number, rows: readonly Row[], reservation?: string): void {
    if (offset <= (this.#counted.get(source) ?? -1)) return;
    this.#counted.set(source, offset);
    if (reservation !== undefined) {
      if (this.#reservations.has(reservation)) return;
      this.#reservations.add(reservation);
    }
    for (const row of rows) addCounts((this.rows.get(keyOf(row)) ?? this.#open(row)).counts, row.counts);
  }

  toJSON(): StoredDay {
    return {
      counted: Object.fromEntries(this.#counted),
      reservations: [...this.#reservations],
      rows: [...this.rows.values()],
    };
  }

  #open({ client, model, batch, tags }: Subject): Row {
    const { size } = this.rows;
    const subject =
      size < MAX_DETAILED_ROWS
        ? { client, model, batch, tags }
        : { client, model: size < MAX_ROWS ? model : OTHER, batch: batch && OTHER, tags: tags && [OTHER] };
    const row = this.rows.get(keyOf(subject)) ?? { ...subject, counts: {} };
    this.rows.set(keyOf(subject), row);
    return row;
  }
}
