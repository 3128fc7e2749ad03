import { type Detector, eachMatch } from './detector.ts';

const canonical = (text: string): string => text.normalize().toLowerCase().replace(/\s+/g, ' ');

/** Finds the operator's words in any case, with accents composed or not, and across a line break. */
export function wordDetector(words: readonly string[]): Detector {
  const listed = new Set(words.map(canonical));
  const sources = [...new Set(words.flatMap((word) => [word.normalize('NFC'), word.normalize('NFD')]))]
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s{1,16}'));
  const pattern = new RegExp(sources.join('|'), 'gi');
  // Words that overlap are all reported, so that an allowed one cannot hide another.
  return (text, report) =>
    eachMatch(pattern, text, ({ 0: match, index }) => {
      const longest = canonical(match);
      for (let end = longest.length; end > 0; end--) {
        const word = longest.slice(0, end);
        if (word === longest || listed.has(word)) report('sensitive-word', word);
      }
      pattern.lastIndex = index + 1;
    });
}
