// The build replaces this file by its value, which spares Chevrotain parsing each pattern at start-up.
import { Lexer, type TokenType } from "chevrotain";
import { vocabulary } from "./tokens.js";

/** Where Chevrotain keeps the tokens that a character can start. Above 255, one index stands for 255 characters. */
interface Analysed {
  readonly charCodeToPatternIdxToConfig: { readonly defaultMode: { readonly tokenType: TokenType }[][] };
}

const BYTE = 255;

function startCharacters(types: TokenType[]): Record<string, number[]> {
  const lexer = new Lexer(types, { positionTracking: "onlyOffset", ensureOptimizations: true });
  const codes: Record<string, number[]> = {};
  (lexer as unknown as Analysed).charCodeToPatternIdxToConfig.defaultMode.forEach((patterns, index) => {
    const code = index <= BYTE ? index : Math.max(BYTE + 1, (index - BYTE) * BYTE);
    for (const { tokenType } of patterns) (codes[tokenType.name] ??= []).push(code);
  });
  return codes;
}

/** For each token, by name, the codes of the characters that can start it. Making this validates the tokens. */
export const START_CHARACTERS = {
  ...startCharacters(vocabulary(false)),
  ...startCharacters(vocabulary(true)),
};
