import type { AsmCounts } from "../diagnostics/diagnostic.js";
import type { SourceText } from "../diagnostics/source-text.js";
import type { InlineAsmOptions } from "./api.js";

import { type Code, isAsmKeyword, looksLikeMacro, type Stretch } from "./code/code.js";
import { type CppFunction, executionSpace, functionAround } from "./code/functions.js";
import { Variables } from "./code/variables.js";
import { ASM_KEYWORD, looksLikePtx } from "./holds-inline-ptx.js";
import type { Outline, Passage } from "../cpp/preprocessing/outline.js";
import type { Token } from "../cpp/preprocessing/tokens.js";
import type { Sighting } from "./sighting.js";
import { Statement } from "./statement/statement.js";
import { stringValue } from "./statement/strings.js";
import { type AsmSyntax, extentOf, readAsm } from "./statement/syntax.js";

/** HIP sources mark device code as CUDA does. */
const AMD_INSTRUCTION = /^\s*(?:[sv]|ds|buffer|global|flat|scratch|image)_\w/;
/** How many tokens of a statement that is never compiled are looked at, to tell whether it is PTX. */
const GLANCE = 40;
const EACH_KEYWORD = new RegExp(ASM_KEYWORD, "g");

/** In rising order: of a statement's sightings the highest counts. */
const STATES = ["skipped", "checked", "undecided"] as const;
type State = (typeof STATES)[number];

function isPtx(syntax: AsmSyntax, around: CppFunction | undefined, isDoubtful: boolean): boolean {
  const { text } = syntax.template;
  // nvcc leaves a declaration `asm("...")` at file level to the host compiler.
  if (around === undefined && !isDoubtful && !syntax.isVolatile && syntax.operands.length === 0) return false;
  const space = around ? executionSpace(around) : "host";
  if (space === "device") return !AMD_INSTRUCTION.test(text);
  if (looksLikePtx(text)) return true;
  // A macro among the specifiers may stand for `__device__`.
  return !syntax.isComplete && (space !== "host" || [...(around?.specifiers ?? [])].some(looksLikeMacro));
}

/** Finds the PTX statements of each translation, checks each once, and counts them. */
export class StatementFinder {
  /** Of the keywords that any translation had. */
  private readonly seenOffsets = new Set<number>();
  private readonly states = new Map<string, State>();
  /** By id. Most statements are the same in every translation. */
  private readonly checked = new Map<string, { tokens: readonly Token[]; statement: Statement }>();

  constructor(
    private readonly source: SourceText,
    private readonly options: InlineAsmOptions,
  ) {}

  /** With `onlyDoubtful`, statements that no undecided condition touches are passed over. */
  find(code: Code, functions: readonly CppFunction[], onlyDoubtful: boolean): Sighting[] {
    const sightings: Sighting[] = [];
    let variables: { of: CppFunction; known: Variables } | undefined;
    for (const at of code.asmKeywords) {
      const keyword = code.tokens[at] as Token;
      const extent = extentOf(code, at);
      this.seenOffsets.add(keyword.start);
      if (extent === undefined) continue;
      const isDoubtful = code.isDoubtful(extent);
      if (onlyDoubtful && !isDoubtful) continue;
      const { site } = keyword.place;
      const id = `${keyword.start} ${site?.start}`;
      const around = functionAround(functions, at);

      let statement = this.recall(id, code, extent);
      if (statement === undefined) {
        const syntax = readAsm(code, extent);
        if (!isPtx(syntax, around, isDoubtful)) continue;
        if (around && variables?.of !== around)
          variables = { of: around, known: new Variables(code, around, this.options.host) };
        if (syntax.isComplete) {
          statement = new Statement(
            syntax,
            code,
            around && variables?.known,
            this.source,
            this.options.toolkit,
          );
          this.checked.set(id, { tokens: code.slice(extent), statement });
        }
      }
      this.note(id, !statement?.isUnderstood ? "skipped" : isDoubtful ? "undecided" : "checked");
      if (statement?.isUnderstood) sightings.push({ statement, id, at, around, site, isDoubtful });
    }
    return sightings;
  }

  /** The indices of the passage's `asm` keywords that no translation had. */
  unseenIn(passage: Passage): number[] {
    if (!passage.text.includes("asm")) return [];
    const offsets = [...passage.text.matchAll(EACH_KEYWORD)].map(({ index }) => passage.span.start + index);
    if (offsets.every((offset) => this.seenOffsets.has(offset))) return [];
    const unseen: number[] = [];
    passage.tokens.forEach(({ kind, text, start }, at) => {
      if (kind === "name" && isAsmKeyword(text) && !this.seenOffsets.has(start)) unseen.push(at);
    });
    return unseen;
  }

  counts(outline: Outline): AsmCounts {
    const count = (state: State) => [...this.states.values()].filter((other) => other === state).length;
    const inactive = outline.passages.flatMap((passage) =>
      this.unseenIn(passage).filter((at) => looksLikePtx(stringValue(passage.tokens.slice(at, at + GLANCE)))),
    );
    const undecided = count("undecided");
    return {
      checked: count("checked") + undecided,
      skipped: count("skipped"),
      inactive: inactive.length,
      undecided,
    };
  }

  private recall(id: string, code: Code, { from, to }: Stretch): Statement | undefined {
    const known = this.checked.get(id);
    if (known?.tokens.length !== to - from) return undefined;
    for (let at = from; at < to; at++) {
      const token = known.tokens[at - from] as Token;
      if (token !== code.tokens[at] && token.text !== code.text(at)) return undefined;
    }
    return known.statement;
  }

  private note(id: string, state: State): void {
    const before = this.states.get(id);
    if (before === undefined || STATES.indexOf(state) > STATES.indexOf(before)) this.states.set(id, state);
  }
}
