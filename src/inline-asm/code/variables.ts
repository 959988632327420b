import { readInteger } from "../../cpp/literals.js";
import type { Host } from "../../cpp/types.js";
import { type Code, isAsmKeyword, type Stretch } from "./code.js";
import type { CppFunction } from "./functions.js";

export interface Scalar {
  readonly name: string;
  readonly bits: number;
  readonly isFloat: boolean;
}

/** Only built-in types and pointers are followed. Anything else is unknown, and never a finding. */
interface CppType {
  /** What is left when all pointers are followed. */
  readonly base: Scalar | undefined;
  readonly pointers: number;
}

interface Variable extends CppType {
  /** The index of its name. */
  readonly at: number;
  /** The index at which its scope ends. */
  readonly end: number;
  readonly mayBeConstant: boolean;
  /** The one before it of the same name. */
  readonly earlier: Variable | undefined;
}

/** What is known of an operand's expression. */
interface Typed {
  readonly scalar: Scalar;
  /** The index of the declaration that says so. */
  readonly declared: number | undefined;
  readonly mayBeConstant: boolean;
}

function scalars(bits: number, isFloat: boolean, names: string): [string, Scalar][] {
  return names.split(",").map((name) => [name, { name, bits, isFloat }]);
}

const SCALARS = new Map([
  ...scalars(8, false, "bool,char,unsigned char,int8_t,uint8_t"),
  ...scalars(16, false, "short,unsigned short,int16_t,uint16_t"),
  ...scalars(32, false, "int,unsigned,int32_t,uint32_t"),
  ...scalars(64, false, "long,unsigned long,long long,unsigned long long,int64_t,uint64_t"),
  ...scalars(64, false, "size_t,ptrdiff_t,intptr_t,uintptr_t"),
  ...scalars(128, false, "__int128,unsigned __int128,__int128_t,__uint128_t"),
  ...scalars(32, true, "float"),
  ...scalars(64, true, "double"),
]);
const POINTER: Scalar = { name: "pointer", bits: 64, isFloat: false };
const TYPE_WORDS = new Set(["signed", "unsigned", "char", "short", "int", "long", "__int128", "double"]);
const ARITHMETIC = new Set(["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "~", "(", ")"]);
const QUALIFIERS = new Set(["const", "constexpr", "volatile", "__restrict__", "__restrict"]);
const BEFORE_AN_EXPRESSION = new Set(["return", "else", "case", "goto", "do", "sizeof"]);
const AFTER_A_DECLARATOR = new Set([",", ")", ";", "=", "[", "{", "(", ":"]);

const NO_WORDS: readonly string[] = [];

interface WrittenType extends CppType {
  readonly isConst: boolean;
  /** The index of its first token. */
  readonly from: number;
}

function scalarNamed(words: readonly string[]): Scalar | undefined {
  if (words.length === 1 && words[0] !== "signed") return SCALARS.get(words[0] ?? "");
  const size = words.filter((word) => word !== "signed" && word !== "unsigned" && word !== "int");
  return SCALARS.get([...(words.includes("unsigned") ? ["unsigned"] : []), ...size].join(" ") || "int");
}

/** Reads the type that ends before `end`, backwards. */
function typeBefore(code: Code, end: number): WrittenType | undefined {
  let words = NO_WORDS;
  let pointers = 0;
  let isConst = false;
  let at = end - 1;
  for (; ; at--) {
    const text = code.text(at);
    if (QUALIFIERS.has(text)) isConst ||= text.startsWith("const");
    else if (words.length > 0 && !(TYPE_WORDS.has(text) && TYPE_WORDS.has(words[0] ?? ""))) break;
    else if (text === "*") pointers++;
    else if (text === ">" || text === ">>" || text === "...") words = [text];
    else if (code.isName(at) && !BEFORE_AN_EXPRESSION.has(text)) {
      words = words.length === 0 ? [text] : [text, ...words];
      while (code.text(at - 1) === "::")
        at -= code.isName(at - 2) && !QUALIFIERS.has(code.text(at - 2)) ? 2 : 1;
    } else if (text !== "&" && text !== "&&") return undefined;
  }
  return { base: scalarNamed(words), pointers, isConst, from: at + 1 };
}

function literalType(text: string): Scalar | undefined {
  const value = readInteger(text)?.value;
  if (value === undefined) {
    if (!/^[\d.]+(?:e[+-]?\d+)?f?$/i.test(text)) return undefined;
    return SCALARS.get(/f$/i.test(text) ? "float" : "double");
  }
  const fitsInt = value < (/^0|u$/i.test(text) ? 1n << 32n : 1n << 31n);
  if (!fitsInt || /ll|z/i.test(text)) return SCALARS.get("long long");
  return SCALARS.get(/l/i.test(text) ? "long" : "int");
}

/** The parameters and local variables of a function. */
export class Variables {
  /** Each name's last declaration, or place that could be one. */
  private readonly byName = new Map<string, Variable>();

  constructor(
    private readonly code: Code,
    { parameters, body }: CppFunction,
    private readonly host: Host = "linux",
  ) {
    for (let at = parameters.from; at < parameters.to; at++)
      if (code.isName(at)) this.declare(at, body.to, true);
    const scopeEnds = [body.to];
    for (let at = body.from; at < body.to; at++) {
      const text = code.text(at);
      while (at >= (scopeEnds.at(-1) ?? Infinity)) scopeEnds.pop();
      const end = scopeEnds.at(-1) ?? body.to;
      if (text === "{") scopeEnds.push(code.after(at) - 1);
      else if (text === "(") scopeEnds.push(this.endOfStatement(code.after(at), end));
      else if (isAsmKeyword(text)) at = this.endOfStatement(at, end);
      else if (code.isName(at)) this.declare(at, end, false);
    }
  }

  /** The type of an operand's expression, where it is plain to see. */
  typeOf(expression: Stretch): Typed | undefined {
    const type = this.expressionType(expression, false);
    if (type === undefined) return undefined;
    let scalar = type.pointers > 0 ? POINTER : type.base;
    if (scalar && this.host === "windows" && /^(?:unsigned )?long$/.test(scalar.name))
      scalar = { ...scalar, bits: 32 };
    return scalar && { scalar, declared: type.at, mayBeConstant: type.mayBeConstant ?? true };
  }

  /** The index of a name that keeps plain arithmetic from being a constant expression, if there is one. */
  variableIn({ from, to }: Stretch): number | undefined {
    const { code } = this;
    let found: number | undefined;
    for (let at = from; at < to; at++) {
      if (!code.isName(at)) {
        if (code.tokens[at]?.kind !== "number" && !ARITHMETIC.has(code.text(at))) return undefined;
      } else if (code.text(at + 1) === "(" || code.text(at) === "sizeof") {
        return undefined;
      } else if (this.typeOf({ from: at, to: at + 1 })?.mayBeConstant === false) {
        found ??= at;
      }
    }
    return found;
  }

  /** How long what is declared in parentheses lasts: the variable of a `for`, or a lambda's parameter. */
  private endOfStatement(from: number, limit: number): number {
    const { code } = this;
    let at = from;
    while (at < limit && code.text(at) !== ";" && code.text(at) !== "{") at = code.after(at);
    return Math.min(limit, code.after(at) - 1);
  }

  private declare(at: number, end: number, isParameter: boolean): void {
    const { code } = this;
    if (!AFTER_A_DECLARATOR.has(code.text(at + 1))) return;
    const written = typeBefore(code, at);
    if (written === undefined || (!isParameter && this.byName.has(code.text(written.from)))) return;
    // In a body `a * b` may be a product, so there an unknown name makes no pointer.
    const isClear =
      (isParameter || written.base !== undefined) && !code.isDoubtful({ from: written.from, to: at });
    // Any word before the type may be `constexpr` or a macro for it.
    const mayBeConstant = !isParameter && (written.isConst || !/^[;{}(]$/.test(code.text(written.from - 1)));
    const add = (name: number, stars: number) => {
      let pointers = isClear ? stars : 0;
      for (let next = name + 1; isClear && code.text(next) === "["; next = code.after(next)) pointers++;
      const base = isClear ? written.base : undefined;
      const earlier = this.byName.get(code.text(name));
      this.byName.set(code.text(name), { base, pointers, at: name, end, mayBeConstant, earlier });
    };
    add(at, written.pointers);
    if (isParameter || code.text(written.from - 1) === "(" || code.text(written.from - 1) === ",") return;
    for (
      let next = at + 1;
      next < end && code.text(next) !== ";";
      next = code.after(code.afterAngles(next))
    ) {
      if (code.text(next) !== ",") continue;
      let name = next + 1;
      while (code.text(name) === "*") name++;
      if (code.isName(name) && AFTER_A_DECLARATOR.has(code.text(name + 1))) add(name, name - next - 1);
    }
  }

  private expressionType({ from, to }: Stretch, isInner: boolean): (CppType & Partial<Variable>) | undefined {
    const { code } = this;
    const first = code.text(from);
    if (to === from + 1) {
      if (code.tokens[from]?.kind === "number") return { base: literalType(first), pointers: 0 };
      let variable = this.byName.get(first);
      while (variable && !(variable.at < from && from < variable.end)) variable = variable.earlier;
      return variable;
    }
    if (first === "*" && !isInner) {
      const pointer = this.expressionType({ from: from + 1, to }, true);
      return pointer?.pointers ? { base: pointer.base, pointers: pointer.pointers - 1 } : undefined;
    }
    if (first === "&")
      return this.isPostfix({ from: from + 1, to }) ? { base: undefined, pointers: 1 } : undefined;
    if (first === "(") {
      const operand = { from: code.after(from), to };
      return code.isName(operand.from) && this.isPostfix(operand)
        ? this.castType(code.inside(from))
        : undefined;
    }
    if (code.text(from + 1) === "[" && code.after(from + 1) === to) {
      const array = this.expressionType({ from, to: from + 1 }, true);
      return array?.pointers ? { ...array, pointers: array.pointers - 1, mayBeConstant: true } : undefined;
    }
    if (code.text(from + 1) === "+" && !isInner && this.isPostfix({ from: from + 2, to })) {
      const pointer = this.expressionType({ from, to: from + 1 }, true);
      return pointer?.pointers ? pointer : undefined;
    }
    const open = code.afterAngles(from + 1);
    if (code.text(open) !== "(" || code.after(open) !== to) return undefined;
    if (/^(?:static|reinterpret)_cast$/.test(first)) return this.castType({ from: from + 2, to: open - 1 });
    const isSize = first === "sizeof" || first.startsWith("__cvta_generic_to_");
    return { base: SCALARS.get(isSize ? "size_t" : first), pointers: 0 };
  }

  private castType({ from, to }: Stretch): CppType | undefined {
    const type = typeBefore(this.code, to);
    return type?.from === from ? type : undefined;
  }

  /** A name or number with nothing but subscripts, calls and members after it. */
  private isPostfix({ from, to }: Stretch): boolean {
    const { code } = this;
    for (let at = from; at < to; at = code.after(at)) {
      if (code.tokens[at]?.kind === "mark" && !["[", "(", ".", "->", "::"].includes(code.text(at)))
        return false;
    }
    return from < to;
  }
}
