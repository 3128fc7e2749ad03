/** A cell needs this many for a proposal, and as many show a sudden drop before the others do. */
export const LEAST_COMPARISONS = 50;
/** A cell whose local answers are good this often can stay local. */
export const GOOD_RATE = 0.9;
/** One below this needs a provider. */
export const POOR_RATE = 0.6;
