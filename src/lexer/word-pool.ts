const SLOTS = 1 << 14;
/** Up to this many ASCII characters fit in the two halves of a key. */
const LONGEST_IN_KEY = 8;

const words = new Array<string>(SLOTS).fill("");
const keys = new Int32Array(2 * SLOTS);

/** V8 copies a shorter substring. A longer one points into its source, and would keep a whole file alive. */
const LONGEST_COPIED = 12;

export function detached(word: string): string {
  return word.length > LONGEST_COPIED ? [word.slice(0, 1), word.slice(1)].join("") : word;
}

/**
 * The text from `start` to `end`, as the same string object as last time if it can be. Generated code repeats few
 * words, so this saves both their memory and hashing them again at each look-up. `low` and `high` hold the word's
 * last eight characters, with the earlier ones mixed in.
 */
export function pooledWord(text: string, start: number, end: number, low: number, high: number): string {
  const slot = Math.imul(low ^ Math.imul(high, 31), 0x9e3779b1) >>> 18;
  if (keys[2 * slot] === low && keys[2 * slot + 1] === high) {
    const known = words[slot] as string;
    if (known.length === end - start && (known.length <= LONGEST_IN_KEY || known === text.slice(start, end)))
      return known;
  }
  const word = text.slice(start, end);
  keys[2 * slot] = low;
  keys[2 * slot + 1] = high;
  return (words[slot] = detached(word));
}
