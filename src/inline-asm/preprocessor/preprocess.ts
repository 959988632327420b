import { Expander } from "../../cpp/preprocessing/expand.js";
import type { IncludeReader } from "../../cpp/preprocessing/include-reader.js";
import type { Binding } from "../../cpp/preprocessing/macros.js";
import {
  type Branch,
  type Group,
  Outline,
  type Part,
  type Passage,
} from "../../cpp/preprocessing/outline.js";
import { spell, type Token } from "../../cpp/preprocessing/tokens.js";
import type { SourceText } from "../../diagnostics/source-text.js";
import { ASM_KEYWORD } from "../holds-inline-ptx.js";
import { evaluate } from "./evaluate.js";
import { MacroTable } from "./macro-table.js";
import { type Build, isSystemHeader } from "./nvcc.js";

/** How often a file is read for the same builds, each time with other branches of its undecided conditions. */
const MOST_ROUNDS = 16;
const DEEPEST_INCLUDE = 64;
const SECOND_HALF = /([^/\\]+)\.(hpp|inl|inc|ipp|tpp|tcc)$/;
const FIRST_HALVES = ["h", "hpp", "cuh"];

/** The file's own code, as the compiler sees it in some builds. */
export interface Translation {
  readonly tokens: readonly Token[];
  readonly builds: readonly Build[];
  /** An earlier translation for these builds had the same tokens, but for the doubtful ones. */
  readonly isVariation: boolean;
  /** It includes a header of the project, found or not. */
  readonly hasOwnHeaders: boolean;
  /** The file's own `#define` lines that may count. */
  readonly definitions: readonly Passage[];
  /** Expands tokens with the macros as they are at the end of the file. */
  expand(tokens: readonly Token[]): Token[];
}

interface Environment {
  readonly commandLine: ReadonlyMap<string, Binding>;
  readonly readInclude: IncludeReader | undefined;
}

/** A branch is certainly compiled, is the one followed of several that may be, or is one of the others. */
type Standing = "certain" | "followed" | "passed";

const headerOutlines = new WeakMap<SourceText, Outline>();

function outlineOf(header: SourceText): Outline {
  const outline = headerOutlines.get(header) ?? new Outline(header.text, false);
  headerOutlines.set(header, outline);
  return outline;
}

/** One pass over a file and its headers. */
class Pass {
  hasOwnHeaders = false;
  readonly definitions: Passage[] = [];
  /** How many branches it has met that no pass has followed to their end yet. */
  branchesLeft = 0;

  /** The files being read, outermost first. */
  private readonly stack: { source: SourceText; outline: Outline }[] = [];
  private readonly included = new Map<SourceText, Standing>();
  /** A header of the project was not found, so any name may be a macro. */
  private isBlind = false;
  private stop: Passage | undefined;
  /** Since the last directive that may have changed a macro. Generated headers ask one thing thousands of times. */
  private readonly answers = new Map<string, boolean | undefined>();

  constructor(
    readonly macros: MacroTable,
    private readonly environment: Environment,
    private readonly finished: Set<Branch>,
  ) {}

  /** `x.inl` is often the second half of `x.h`, which defines its macros and then includes it. */
  readFirstHalf(source: SourceText): void {
    const { readInclude } = this.environment;
    const [, stem, extension] = SECOND_HALF.exec(source.path) ?? [];
    for (const other of stem === undefined ? [] : FIRST_HALVES.filter((half) => half !== extension)) {
      const header = readInclude?.(`${stem}.${other}`, true, source);
      if (header === undefined || header.text === source.text) continue;
      const outline = outlineOf(header);
      const include = outline.passages.find(
        (passage) => passage.directive === "include" && passage.text.includes(`${stem}.${extension}`),
      );
      if (include === undefined) continue;
      this.included.set(header, "certain");
      this.stop = include;
      this.file(header, outline, "certain").next();
      this.stop = undefined;
      this.stack.length = 0;
      return;
    }
  }

  private get isInCheckedFile(): boolean {
    return this.stack.at(-1)?.outline.isChecked === true;
  }

  /** False for plain statements without `asm` or macros, such as the error that most `#else` branches hold. */
  private mayHoldAsm({ parts }: Branch): boolean {
    return parts.some(
      (part) =>
        Array.isArray(part) ||
        part.directive !== "" ||
        part.tokens.at(-1)?.text !== ";" ||
        part.tokens[0]?.kind !== "name" ||
        part.tokens.some(
          ({ kind, text }) => kind === "name" && (ASM_KEYWORD.test(text) || this.macros.mayBeMacro(text)),
        ),
    );
  }

  *file(source: SourceText, outline: Outline, standing: Standing): Generator<Token[]> {
    if (!this.isBlind) for (const name of outline.definedNames) this.macros.claim(name);
    const { guard } = outline;
    const binding = this.macros.lookUp(guard ?? "");
    if (guard !== undefined && (binding?.macro === undefined || binding.isDoubtful)) {
      this.macros.set(guard, undefined, false);
    }
    this.answers.clear();
    this.stack.push({ source, outline });
    yield* this.parts(outline.parts, standing);
    this.stack.pop();
  }

  private *parts(parts: readonly Part[], standing: Standing): Generator<Token[]> {
    for (const part of parts) {
      if (Array.isArray(part)) yield* this.group(part, standing);
      // A header yields no code otherwise, so this leaves its reading unfinished.
      else if (part === this.stop) yield [];
      else if (part.directive !== "") this.directive(part, standing);
      else if (standing !== "passed") {
        part.place.isDoubtful = standing === "followed";
        yield part.tokens;
      }
    }
  }

  private *group(group: Group, standing: Standing): Generator<Token[]> {
    const possible: Branch[] = [];
    let isOneTaken = false;
    for (const branch of group) {
      const holds = this.answerTo(branch.head);
      if (holds !== false) possible.push(branch);
      if ((isOneTaken = holds === true)) break;
    }
    const [first] = possible;
    if (first === undefined) return;
    if (isOneTaken && possible.length === 1) return yield* this.parts(first.parts, standing);

    // Following one branch at a time keeps braces and split statements whole.
    const isVaried = standing !== "passed" && this.isInCheckedFile;
    const left = isVaried
      ? possible.filter(
          (branch) => !this.finished.has(branch) && (branch === first || this.mayHoldAsm(branch)),
        )
      : [first];
    const followed = left[0] ?? (isOneTaken ? possible.at(-1) : undefined);
    const before = this.branchesLeft;
    if (followed) yield* this.parts(followed.parts, standing === "passed" ? "passed" : "followed");
    if (followed && isVaried && this.branchesLeft === before) this.finished.add(followed);
    this.branchesLeft += Math.max(0, left.length - 1);
    for (const branch of possible) if (branch !== followed) yield* this.parts(branch.parts, "passed");
  }

  private answerTo(head: Passage): boolean | undefined {
    if (head.directive === "else") return true;
    const question = head.directive + head.text;
    if (!this.answers.has(question))
      this.answers.set(
        question,
        this.macros.decide(() => this.holds(head)),
      );
    return this.answers.get(question);
  }

  private holds({ directive, tokens }: Passage): boolean | undefined {
    const { macros } = this;
    if (directive.endsWith("def")) {
      const binding = macros.lookUp(tokens[0]?.text ?? "");
      if (binding === undefined || binding.isDoubtful) return undefined;
      return (binding.macro === undefined) === directive.endsWith("ndef");
    }
    const value = evaluate(new Expander(macros, true).expand(tokens), (name) => {
      const binding = macros.lookUp(name);
      return binding?.isDoubtful === false && binding.macro === undefined ? 0n : undefined;
    });
    return value === undefined ? undefined : value !== 0n;
  }

  private directive(passage: Passage, standing: Standing): void {
    const { directive } = passage;
    if (directive === "include") this.include(passage, standing);
    else if (directive === "pragma") {
      const restored = /^\s*pop_macro\s*\(\s*"(\w+)"/.exec(passage.text)?.[1];
      if (restored !== undefined) this.macros.doubt(restored, undefined);
    } else if (directive === "define" || directive === "undef") {
      const name = passage.tokens[0]?.text ?? "";
      const macro = directive === "define" ? passage.macro : undefined;
      if (macro && this.isInCheckedFile) this.definitions.push(passage);
      if (standing === "passed") this.macros.doubt(name, macro);
      else this.macros.set(name, macro, standing === "followed");
    }
    this.answers.clear();
  }

  private include({ tokens }: Passage, standing: Standing): void {
    const { stack } = this;
    const written = spell(
      tokens[0]?.kind === "name" ? new Expander(this.macros, false).expand(tokens) : tokens,
    );
    const [, opening, name = ""] = /^(["<])(.*?)[">]/.exec(written) ?? [];
    const isQuoted = opening === '"';
    const isOwn = !isSystemHeader(name, isQuoted);
    this.hasOwnHeaders ||= isOwn;
    const from = stack.at(-1)?.source;
    const header = from && name !== "" ? this.environment.readInclude?.(name, isQuoted, from) : undefined;
    if (header === undefined || stack.length > DEEPEST_INCLUDE) {
      if (isOwn && standing === "certain") this.goBlind();
      return;
    }
    const earlier = this.included.get(header);
    if (stack.some(({ source }) => source.text === header.text)) return;
    const outline = outlineOf(header);
    const isNews = earlier === undefined || (standing === "certain" && earlier !== "certain");
    if (!isNews && (outline.isIncludedOnce || --this.macros.budget < 0)) return;
    if (isNews) this.included.set(header, standing);
    // A header yields no code, so one step reads all of it.
    this.file(header, outline, standing).next();
  }

  private goBlind(): void {
    if (this.isBlind) return;
    this.isBlind = true;
    for (const { outline } of this.stack) for (const name of outline.definedNames) this.macros.release(name);
  }
}

/**
 * The translations of a file, which between them show all that any of the builds may compile. One must be done
 * with before the next is asked for, because they share their tokens.
 */
export function* translationsOf(
  source: SourceText,
  outline: Outline,
  builds: readonly Build[],
  environment: Environment,
): Generator<Translation> {
  for (let waiting = builds; waiting.length > 0;) {
    let current = waiting;
    waiting = [];
    const finished = new Set<Branch>();
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const macros = new MacroTable(current, environment.commandLine);
      const pass = new Pass(macros, environment, finished);
      pass.readFirstHalf(source);
      const passages = pass.file(source, outline, "certain");
      const tokens = new Expander(macros, false, () => passages.next().value as Token[] | undefined).expand();
      current = macros.builds;
      waiting = [...waiting, ...macros.setAside];
      const expand = (more: readonly Token[]) => new Expander(macros, false).expand(more);
      const { hasOwnHeaders, definitions } = pass;
      yield { tokens, builds: current, isVariation: round > 0, hasOwnHeaders, definitions, expand };
      if (pass.branchesLeft === 0) break;
    }
  }
}
