import type { TokenType } from "chevrotain";
import { closes, opens } from "../lexer/token-reader.js";
import * as Token from "../lexer/tokens.js";
import type { Piece } from "./pieces.js";

export function separates(type: TokenType | undefined): boolean {
  return type === Token.Comma || type === Token.Semicolon;
}

/** Signs and arithmetic, as in `[p+4*8]` and `!p`. `%` is not among them: it would join the name after it. */
const TIGHT = new Set(["+", "-", "*", "/", "!", "~", "@"]);

function endsValue({ type }: Piece): boolean {
  return type === Token.Word || type === Token.Integer || type === Token.Float || closes(type);
}

/** Whether a space stands before `pieces[index]`, within one line. */
export function isSpaced(pieces: readonly Piece[], index: number): boolean {
  const piece = pieces[index] as Piece;
  const before = pieces[index - 1] as Piece;
  const { type } = piece;
  if (before.type === Token.Comma) return true;
  if (separates(type) || closes(type) || opens(before.type) || TIGHT.has(before.text)) return false;
  if (TIGHT.has(piece.text)) return !endsValue(before);
  // `d|p` and `%r<8>`: between constants these are operators.
  const followsName = (at: number, text: string): boolean =>
    pieces[at]?.text === text && pieces[at - 1]?.type === Token.Word;
  if (followsName(index, "|") || followsName(index - 1, "|")) return false;
  if (followsName(index, "<") || followsName(index - 1, "<")) return false;
  if (type === Token.Greater && followsName(index - 2, "<")) return false;
  switch (type) {
    case Token.Colon:
      return index > 1;
    case Token.LeftBracket:
      return !endsValue(before) && before.type !== Token.Space;
    case Token.LeftParen:
      return (
        before.text === "_" ||
        !(endsValue(before) || before.type === Token.Attribute || before.type === Token.DotWord)
      );
    default:
      // `[p].unified` and `ld.const[2].u32`, but `.const[2] .u32`.
      return before.type !== Token.RightBracket || !piece.text.startsWith(".") || piece.start > before.end;
  }
}
