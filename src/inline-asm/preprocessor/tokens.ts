import type { Span } from "../../ast/span.js";

/** What a run of tokens has in common. */
export interface Place {
  /** They are there only if a condition that could not be decided goes one way. */
  isDoubtful: boolean;
  /** Their spans hold their own text in the file being checked. If not, they are those of `site`. */
  readonly isVerbatim: boolean;
  /** The name of the outermost macro that they came out of, where it is used. */
  readonly site: Span | undefined;
}

export interface Token extends Span {
  readonly kind: "name" | "number" | "string" | "character" | "mark";
  readonly text: string;
  readonly followsSpace: boolean;
  readonly place: Place;
}

export function newPlace(isVerbatim: boolean): Place {
  return { isDoubtful: false, isVerbatim, site: undefined };
}

/** A token like `model`, at its place, with another text. */
export function respelled(model: Token, kind: Token["kind"], text: string): Token {
  const { start, end, followsSpace, place } = model;
  return {
    kind,
    text,
    start,
    end,
    followsSpace,
    place: { isDoubtful: place.isDoubtful, isVerbatim: false, site: place.site },
  };
}

export const COMMENT = String.raw`//(?:[^\n\\]+|\\\r?\n?)*|/\*[^]*?(?:\*/|(?![^]))`;
/** An unclosed string ends with its line, as in a compiler. */
export const STRING = String.raw`"(?:[^"\\\n]+|\\\r\n|\\[^])*"?`;
export const RAW_STRING = String.raw`R"(?<delimiter>[^\s()\\]{0,16})\([^]*?(?:\)\k<delimiter>"|(?![^]))`;
export const CHARACTER = String.raw`'(?:[^'\\\n]|\\.){1,10}'`;

const SKIPPED = new RegExp(String.raw`${COMMENT}|\\\r?\n`, "y");
const QUOTED = new RegExp(`(?:u8|[uUL])?(?:${RAW_STRING}|${STRING}|${CHARACTER})`, "y");
const NUMBER = /\.?\d(?:[eEpP][+-]|'\w|[\w.])*/y;
const LONG_MARK = /::|##|->|\.\.\.|<<|>>|&&|\|\||\+\+|--|[<>=!+\-*/|&^%]=/y;
const LONGEST_STRING_PREFIX = 3;
/** `"=&r"`, with its quotes. */
const LONGEST_CONSTRAINT = 5;

function endOfMatch(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

const AMPERSAND = 38;
const BYTE_ORDER_MARK = 0xfeff;

const BLANK = 1;
const LETTER = 2;
const DIGIT = 3;
/** Half of all tokens are these, and no finding points at one, so a passage has one token for all of a kind. */
const COMMON_MARK = 4;
const QUOTE = 5;
/** It may start a comment or a line splice. */
const SLASH = 6;

const CLASSES = Uint8Array.from({ length: 128 }, (_, code) => {
  const at = [/[\0- ]/, /[A-Za-z_$]/, /\d/, /[,();]/, /["']/, /[/\\]/].findIndex((members) =>
    members.test(String.fromCharCode(code)),
  );
  return at + 1;
});

function endOfQuoted(text: string, start: number): number | undefined {
  // A short string without escapes, such as a constraint, is not worth starting the pattern for.
  const last = text.charCodeAt(start) === 34 ? Math.min(start + LONGEST_CONSTRAINT, text.length) : start;
  for (let at = start + 1; at < last; at++) {
    const code = text.charCodeAt(at);
    if (code === 34) return at + 1;
    if (code === 92 || code === 10) break;
  }
  return endOfMatch(QUOTED, text, start);
}

const SLOTS = 1 << 13;
const LONGEST_POOLED = 48;
const pool = new Array<string>(SLOTS).fill("");

/**
 * The text from `start` to `end`, as the string that V8 itself keeps for those characters. Later steps compare each
 * token with many words, and look it up in many tables; for such a string neither reads its characters.
 */
function canonical(text: string, start: number, end: number): string {
  const length = end - start;
  if (length > LONGEST_POOLED) return text.slice(start, end);
  let hash = length;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  const slot = Math.imul(hash, 0x9e3779b1) >>> 19;
  const known = pool[slot] as string;
  let same = known.length === length ? 0 : length + 1;
  while (same < length && known.charCodeAt(same) === text.charCodeAt(start + same)) same++;
  if (same === length) return known;
  const holder: Record<string, true> = Object.create(null);
  holder[text.slice(start, end)] = true;
  return (pool[slot] = Object.keys(holder)[0] as string);
}

/** The preprocessing tokens of part of a C++ text. */
export function tokenize(text: string, span: Span, place: Place): Token[] {
  const tokens: Token[] = [];
  const commonMarks: (Token | undefined)[] = [];
  let followsSpace = true;
  for (let start = span.start; start < span.end;) {
    const code = text.charCodeAt(start);
    const first = code < 128 ? (CLASSES[code] as number) : code === BYTE_ORDER_MARK ? BLANK : 0;
    if (first === BLANK) {
      while (++start < span.end && text.charCodeAt(start) === 32);
      followsSpace = true;
      continue;
    }
    const next = first === SLASH ? endOfMatch(SKIPPED, text, start) : undefined;
    if (next !== undefined) {
      followsSpace ||= code !== 92;
      start = next;
      continue;
    }
    let end = start + 1;
    const second = end < text.length ? text.charCodeAt(end) : 0;
    let after = second < 128 ? (CLASSES[second] as number) : 0;
    if (first === COMMON_MARK || (code === AMPERSAND && after !== 0)) {
      const key = 2 * (code - AMPERSAND) + Number(followsSpace);
      tokens.push(
        (commonMarks[key] ??= { kind: "mark", text: text.charAt(start), start, end, followsSpace, place }),
      );
    } else {
      let kind: Token["kind"] = "mark";
      let mayBeQuoted = first === QUOTE;
      if (first === LETTER) {
        kind = "name";
        while (after === LETTER || after === DIGIT) {
          const later = ++end < text.length ? text.charCodeAt(end) : 0;
          after = later < 128 ? (CLASSES[later] as number) : 0;
        }
        mayBeQuoted = after === QUOTE && end - start <= LONGEST_STRING_PREFIX;
      } else if (first === DIGIT || (code === 46 && after === DIGIT)) {
        kind = "number";
        end = endOfMatch(NUMBER, text, start) ?? end;
      } else if (!mayBeQuoted && after === 0) {
        end = endOfMatch(LONG_MARK, text, start) ?? end;
      }
      const quotedEnd = mayBeQuoted ? endOfQuoted(text, start) : undefined;
      if (quotedEnd !== undefined) {
        kind = text[quotedEnd - 1] === "'" ? "character" : "string";
        end = quotedEnd;
      }
      const isLongString = kind === "string" && end - start > LONGEST_CONSTRAINT;
      const own = isLongString ? text.slice(start, end) : canonical(text, start, end);
      tokens.push({ kind, text: own, start, end, followsSpace, place });
    }
    followsSpace = false;
    start = end;
  }
  // An array that grew has room to spare, and these live as long as the file.
  return tokens.slice();
}

/** The tokens of a text that is in no file. */
export function tokensOf(text: string): Token[] {
  return tokenize(text, { start: 0, end: text.length }, newPlace(false));
}

export function spell(tokens: readonly Token[]): string {
  return tokens.map((token, index) => (index > 0 && token.followsSpace ? " " : "") + token.text).join("");
}
