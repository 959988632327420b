import { readFileSync } from "node:fs";
import { formsOf, ROOTS } from "../../src/isa-tables/catalog.js";
import { vocabularyOf } from "../../src/isa-tables/form.js";
import { words } from "../../src/isa-tables/modifiers.js";

/** Each mnemonic's modifiers as the manual has them, whatever the tables say. */
const MANUAL_WORDS: ReadonlyMap<string, readonly string[]> = new Map(
  readFileSync(new URL("vocabulary.txt", import.meta.url), "utf8")
    .split("\n")
    .filter((line) => /^\w/.test(line))
    .map(words)
    .map(([root = "", ...rest]) => [root.slice(0, -1), rest]),
);

const known = new Map<string, readonly string[]>();

/** The words that the manual or the tables give a mnemonic. */
export function wordsOf(root: string): readonly string[] {
  let all = known.get(root);
  if (all === undefined) {
    const tabled = formsOf(root).flatMap(vocabularyOf);
    all = [...new Set([...(MANUAL_WORDS.get(root) ?? []), ...tabled])];
    known.set(root, all);
  }
  return all;
}

/** Shapes are many and alike, and would crowd out the other words. */
export const ALL_WORDS: readonly string[] = [...new Set([...MANUAL_WORDS.values()].flat())].filter(
  (word) => !/^m64n(?!8k)/.test(word),
);

export const ALL_ROOTS: readonly string[] = [...new Set([...MANUAL_WORDS.keys(), ...ROOTS])];
