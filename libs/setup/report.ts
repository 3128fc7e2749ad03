/** Tells the user, one line at a time, what the set-up is doing. */
export type Report = (line: string) => void;
