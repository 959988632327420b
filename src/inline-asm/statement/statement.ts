import type { Span } from "../../ast/span.js";
import type { Requirement } from "../../check/gates.js";
import { undeclaredName, useBeforeDeclaration } from "../../check/rules/declaration-rules.js";
import type { Finding, Report } from "../../diagnostics/finding.js";
import type { SourceText } from "../../diagnostics/source-text.js";
import { syntax as syntaxRule } from "../../parser/rules.js";
import { isOpen } from "../../targets/gates.js";
import type { Toolkit } from "../../targets/toolkits.js";
import { version } from "../../targets/versions.js";
import type { Code } from "../code/code.js";
import type { Variables } from "../code/variables.js";
import type { Build } from "../preprocessor/nvcc.js";
import { asmCommentedOut } from "../rules.js";
import { findHazards, isPinned } from "./hazards.js";
import { type AsmOperand, checkOperands, REGISTER_CLASSES } from "./operands.js";
import { Reading } from "./reading.js";
import { isOperandName, type SnippetOptions } from "./snippet.js";
import type { AsmSyntax } from "./syntax.js";
import { reportOperandNumber, UNIQUE_NUMBER } from "./template.js";

const FIRST_WITH_BIT_FLOATS = { sm: 100, toolkit: version("13.0") };

/** Whether nvcc gives `f` and `d` operands `.b32` and `.b64` registers, which fit integer instructions too. */
export function hasBitFloats({ arch, toolkit }: Build): boolean {
  return arch.sm >= FIRST_WITH_BIT_FLOATS.sm && toolkit.version >= FIRST_WITH_BIT_FLOATS.toolkit;
}

/** A name that is still declared when its statement ends. */
export interface ExposedName {
  /** For a range, its prefix and `<`. */
  readonly name: string;
  readonly span: Span;
  readonly isLabel: boolean;
  /** It is in none of the statement's own braces. */
  readonly isBare: boolean;
}

/** A statement, checked as far as it can be alone. It keeps no tokens and no AST; spans are in the C++ source. */
export class Statement {
  readonly findings: Finding[] = [];
  /** Findings that hold unless something else declares the name. */
  readonly undeclared: { readonly name: string; readonly finding: Finding }[] = [];
  readonly exposed: ExposedName[] = [];
  /** Braces whose partners must be in other statements. */
  readonly opens: readonly Span[];
  readonly closes: readonly Span[];
  readonly isPinned: boolean;
  /** Its text has no word in it. Some code plants such marks in PTX that is never assembled. */
  readonly isMarker: boolean;
  /** False if its text depends on a constant that is not in sight. */
  readonly isUnderstood: boolean;

  private readonly requirements: readonly Requirement[];
  private readonly read: (options: SnippetOptions) => Reading;
  private readonly hasFloatFault: boolean;

  constructor(
    syntax: AsmSyntax,
    code: Code,
    variables: Variables | undefined,
    private readonly source: SourceText,
    toolkit: Toolkit | undefined,
  ) {
    const operands = checkOperands(syntax, code, variables, this.report);
    this.read = readerOf(syntax.template, operands, toolkit);
    const reading = this.read({});
    const { snippet, locate } = reading;
    const lacksText = operands.some(({ letter, value }) => letter === "C" && value === undefined);
    this.isUnderstood = !lacksText && !reading.isGuesswork;
    this.isPinned = isPinned(syntax);
    this.isMarker = !/[a-z]/i.test(syntax.template.text);
    this.requirements = requirementsOf(reading);
    this.hasFloatFault =
      reading.hasErrors && operands.some(({ letter }) => REGISTER_CLASSES.get(letter ?? "")?.isFloat);

    const isWellFormed = !snippet.findings.some(({ rule }) => rule === syntaxRule);
    this.opens = isWellFormed ? snippet.opens.map(locate) : [];
    this.closes = isWellFormed ? snippet.closes.map(locate) : [];
    if (syntax.commentedOut) {
      this.report(asmCommentedOut, syntax.commentedOut, "this string is part of the // comment before it", {
        help: "end the comment with \\n, or write it as /* */",
      });
    }
    this.sort(reading);
    this.findings.push(...findHazards(syntax, operands, snippet.model?.operations ?? [], locate));
    this.noteExposed(reading);
  }

  /** Its findings where `f` and `d` operands are `.b` registers: what then assembles is still not meant. */
  findingsWithBitFloats(): readonly Finding[] {
    if (!this.hasFloatFault) return this.findings;
    const starts = (reading: Reading) =>
      new Set(reading.snippet.findings.map(({ span }) => reading.locate(span).start));
    const lenient = this.read({ hasBitFloats: true });
    const [before, after] = [starts(this.read({})), starts(lenient)];
    const softened = this.findings.map((finding): Finding => {
      const isGone = before.has(finding.span.start) && !after.has(finding.span.start);
      return isGone ? { ...finding, severity: "warning" } : finding;
    });
    return [
      ...softened,
      ...lenient.findings(this.source).filter(({ span }) => after.has(span.start) && !before.has(span.start)),
    ];
  }

  /** All that it needs, if the build lacks any of it. */
  unmetOn(build: Build): readonly Requirement[] | undefined {
    const isMet = ({ gate }: Requirement) => isOpen(gate, build.toolkit.ptx, build.arch);
    if (this.requirements.every(isMet) && !this.hasFloatFault) return undefined;
    // Another form of the same instruction may fit, which this build has.
    const requirements = requirementsOf(this.read({ build, hasBitFloats: hasBitFloats(build) }));
    return requirements.every(isMet) ? undefined : requirements;
  }

  private readonly report: Report = (rule, span, message, details) => {
    this.findings.push({ rule, span, message, ...details });
  };

  private sort(reading: Reading): void {
    for (const finding of reading.findings(this.source)) {
      const isName = finding.rule === undeclaredName || finding.rule === useBeforeDeclaration;
      const [name = ""] = finding.message.split(" ");
      if (!isName) this.findings.push(finding);
      else if (isOperandName(name)) reportOperandNumber(name, 0, finding.span, this.report);
      else this.undeclared.push({ name, finding });
    }
  }

  private noteExposed({ snippet: { model, own }, locate }: Reading): void {
    for (const { span, scope } of model?.scopes ?? []) {
      if (span.end <= own.end) continue;
      const isBare = span.start < own.start;
      for (const [name, symbol] of scope.symbols) {
        if (symbol.kind === "unknown" || name.includes(UNIQUE_NUMBER)) continue;
        this.exposed.push({ name, span: locate(symbol.declared), isLabel: symbol.kind === "label", isBare });
      }
      for (const { prefix, declared } of scope.ranges) {
        this.exposed.push({ name: `${prefix}<`, span: locate(declared), isLabel: false, isBare });
      }
    }
  }
}

function readerOf(
  template: AsmSyntax["template"],
  operands: readonly AsmOperand[],
  toolkit: Toolkit | undefined,
) {
  return (options: SnippetOptions) =>
    new Reading(template, operands, { hasBitFloats: options.hasBitFloats, build: options.build, toolkit });
}

function requirementsOf({ snippet, locate }: Reading): Requirement[] {
  return snippet.requirements.map(({ gate, subject, span }) => ({ gate, subject, span: locate(span) }));
}
