import { distance } from 'fastest-levenshtein';

/** The known word that this one is a slip of the finger away from. */
export function closest(word: string, known: string[]): string | undefined {
  const allowed = Math.min(2, Math.floor(word.length / 3));
  const scored = known.map((candidate) => ({
    candidate,
    edits: distance(word.toLowerCase(), candidate.toLowerCase()),
  }));
  return scored.filter(({ edits }) => edits <= allowed).sort((a, b) => a.edits - b.edits)[0]?.candidate;
}
