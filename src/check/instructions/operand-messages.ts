import { describeSymbol, describeType, type Register } from "../../analysis/symbols.js";
import type { Value } from "../../analysis/values.js";
import type { Expression } from "../../ast/expressions.js";
import { spanOf } from "../../ast/span.js";
import { type Instruction, opcodeSpan } from "../../ast/statements.js";
import type { Note } from "../../diagnostics/finding.js";
import type { Rule } from "../../diagnostics/rule.js";
import { anyOfList, clipped, counted, dotted } from "../../diagnostics/wording.js";
import { describeRegisters, describeShape, describeValues } from "../../isa-tables/describe.js";
import type { OperandShape, ScalarShape } from "../../isa-tables/shapes.js";
import { type PtxType, typesIn } from "../../isa-tables/types.js";
import { evaluate } from "../../isa-tables/modifiers.js";
import type { Variant } from "../../isa-tables/variant.js";
import type { ModuleContext } from "../context.js";
import * as rules from "../rules/instruction-rules.js";
import { matchOperand, type Mismatch, PROBLEMS } from "./match-operand.js";

interface Explanation {
  readonly rule: Rule;
  readonly message: string;
  readonly help?: string | undefined;
}

/** What the messages about one mismatch are made from. */
interface Subject extends Mismatch {
  /** "add.s64" */
  readonly opcode: string;
  /** "operand 3 (b)" */
  readonly operand: string;
  /** The part as it is written. */
  readonly text: string;
}

export function describeValue(value: Value): string {
  switch (value.kind) {
    case "integer":
      return "an integer constant";
    case "float":
      return `a ${value.precision === "single" ? ".f32" : ".f64"} constant`;
    case "special":
      return `a ${value.register.vector && !value.component ? "vector " : ""}special register`;
    case "component":
      return `a part of ${describeSymbol(value.register)}`;
    case "vector":
      return `a vector of ${value.elements.length}`;
    case "address":
      return value.items.length > 0
        ? `an address with ${counted(value.items.length, "more item")}`
        : "an address";
    case "element":
      return "an element of an array";
    case "offset":
      return "a sum";
    case "negated":
      return "negated";
    case "pair":
      return "a pair";
    case "sink":
      return "a discarded result";
    case "unknown":
      return "not known";
    default:
      return describeSymbol(value);
  }
}

function conversionHelp(has: PtxType, shape: ScalarShape): string {
  const { type } = shape;
  if (shape.writes)
    return `write to ${describeRegisters(shape)}${has.class === "predicate" ? "" : ", then convert with cvt"}`;
  if (type.class === "predicate") return "make a predicate from it with setp.ne";
  if (has.class === "predicate") return "turn it into a number with selp";
  if (has.bits === type.bits)
    return `convert its value with cvt, or copy its bits to a .b${type.bits} register with mov.b${type.bits}`;
  const verb = has.bits < type.bits ? "widen" : "narrow";
  if (type.class === "packed")
    return `.${type.name} is kept in a .b${type.bits} register; convert to it with cvt`;
  if (type.class === "float" || has.class === "float") {
    const round = has.bits > type.bits ? ".rn" : "";
    return type.class === "float"
      ? `${verb} it first with cvt${round}.${type.name}.f${has.bits}`
      : "convert it first with cvt";
  }
  return `${verb} it first with cvt.s${type.bits}.s${has.bits} or cvt.u${type.bits}.u${has.bits}`;
}

function literalHelp(value: Value, shape: ScalarShape): string {
  const number = value.kind === "integer" || value.kind === "float" ? Number(value.value) : NaN;
  if (value.kind === "integer" && Number.isSafeInteger(number) && shape.literals.includes("double"))
    return `write ${number}.0 for the number, or 0f or 0d and hex digits for its bits`;
  if (Number.isNaN(number) || !shape.literals.includes("single")) return `write ${describeShape(shape)}`;
  const [bits = 0] = new Uint32Array(Float32Array.of(number).buffer);
  return `only a 0f literal fits here: write 0f${bits.toString(16).toUpperCase().padStart(8, "0")}`;
}

function explainType({ opcode, operand, text, value }: Subject, shape: ScalarShape): Explanation {
  const rule = rules.operandType;
  const register =
    value.kind === "register"
      ? value
      : value.kind === "component" || value.kind === "special"
        ? value.register
        : undefined;
  if (register === undefined) {
    return {
      rule,
      message: `${opcode} needs a .${shape.type.name} value as ${operand}, but ${text} is ${describeValue(value)}`,
      help: literalHelp(value, shape),
    };
  }
  const has = register.type;
  const widths = typesIn(shape.registers).map((type) => type.bits);
  const wrongWidth = !widths.includes(has.bits) && has.bits > 1 && shape.type.bits > 1;
  const narrowest = Math.min(...widths);
  const width = `${narrowest === 8 ? "an" : "a"} ${narrowest}-bit${Math.max(...widths) > narrowest ? " or wider" : ""} register`;
  return {
    rule,
    message: `${opcode} needs ${wrongWidth ? width : describeRegisters(shape)} as ${operand}, but ${text} is .${has.name}`,
    help:
      value.kind === "special" ? `read it with mov.${has.name}, then convert` : conversionHelp(has, shape),
  };
}

function kindHelp({ opcode, shape, value, text }: Subject): string | undefined {
  if (shape.kind === "address") return value.kind === "address" ? undefined : `write [${text}]`;
  if (shape.kind !== "scalar") return undefined;
  if (value.kind === "special" && value.register.vector && !value.component)
    return `choose a part, as in ${text}.x`;
  if (value.kind === "vector" && opcode === `mov.${shape.type.name}` && shape.type.bits >= 16)
    return `packing and unpacking need the bit type: write mov.b${shape.type.bits}`;
  if (shape.writes) return undefined;
  if (value.kind === "address") return "only loads and stores reach memory: load the value first with ld";
  if (value.kind === "variable") return "take its address with mov, or load its value with ld";
  if (shape.registers === 0)
    return value.kind === "register" ? "it must be known when the PTX is assembled" : undefined;
  return ["special", "integer", "float"].includes(value.kind)
    ? "copy it to a register first, with mov"
    : undefined;
}

function explainSpace({ opcode, text, shape, value }: Subject): Explanation {
  const spaces =
    shape.kind === "address" ? shape.variables : shape.kind === "scalar" ? (shape.symbols ?? []) : [];
  const wanted = anyOfList(spaces.map((space) => (space === "function" ? space : `.${space}`)));
  const space = value.kind === "variable" ? value.space : undefined;
  return {
    rule: rules.stateSpace,
    message: `${opcode} ${spaces.length > 0 ? `takes a ${wanted} symbol` : "takes no variable"} here, but ${text} is ${describeValue(value)}`,
    help:
      space && spaces.length > 0
        ? `use the instruction's .${space} form, or declare the variable in the other space`
        : undefined,
  };
}

function explain(subject: Subject, alternatives: readonly OperandShape[]): Explanation {
  const { opcode, operand, text, shape, value } = subject;
  const rule = rules.operandKind;
  switch (subject.problem) {
    case "type":
      return explainType(subject, shape as ScalarShape);
    case "range": {
      const { values } = shape as ScalarShape;
      return {
        rule: rules.operandRange,
        message: `${opcode} takes ${values ? describeValues(values) : "a fraction above 0 and at most 1"} as ${operand}, not ${text}`,
      };
    }
    case "length": {
      const counts = new Set(
        alternatives.flatMap((other) => (other.kind === "vector" ? [String(other.count)] : [])),
      );
      const has = value.kind === "vector" ? value.elements.length : ((value as Register).vector ?? 4);
      const given = `${has} ${has === 1 ? "is" : "are"} given`;
      return {
        rule: rules.vectorLength,
        message: `${opcode} takes ${anyOfList([...counts])} element${[...counts].at(-1) === "1" ? "" : "s"} as ${operand}, but ${given}`,
      };
    }
    case "mixed":
      return {
        rule: rules.operandType,
        message: `the elements of a vector need one width and one kind of type, but those of ${text} differ`,
        help: "use .b registers of one width",
      };
    case "space":
      return explainSpace(subject);
    case "offset":
      return {
        rule,
        message: `${opcode} takes no +offset in ${operand}`,
        help: "add it to the register first",
      };
    case "base":
      if (shape.kind === "address" && shape.registers !== undefined && value.kind === "register") {
        const wanted = anyOfList(dotted(typesIn(shape.registers).map((type) => type.name)));
        return {
          rule: rules.operandType,
          message: `${opcode} needs a ${wanted} register as the address in ${operand}, but ${text} is ${describeValue(value)}`,
          help: "move it to such a register first",
        };
      }
      return {
        rule,
        message: `an address is a variable or an integer register, but ${text} is ${value.kind === "address" ? "a plain number" : describeValue(value)}`,
        help: "move it to a .b64 register first",
      };
    case "selector": {
      const selectors = (shape as ScalarShape).selectors?.filter((selector) => selector !== "-");
      const fits = selectors
        ? `${opcode} takes ${anyOfList(dotted(selectors))}`
        : "only a vector register has .x, .y, .z and .w";
      return { rule, message: `${text} does not fit as ${operand}: ${fits}` };
    }
    case "kind": {
      const ways = [...new Set(alternatives.map(describeShape))].slice(0, 3).join("; or ");
      return {
        rule,
        message: `${opcode} needs ${ways} as ${operand}, but ${text} is ${describeValue(value)}`,
        help: kindHelp(subject),
      };
    }
  }
}

function partOf(node: Expression, path: readonly number[]): Expression {
  return path.reduce((outer, index) => {
    if (outer.kind === "binary") return index === 0 ? outer.left : outer.right;
    return ("elements" in outer ? outer.elements[index] : undefined) ?? outer;
  }, node);
}

export function declarationNotes(value: Value): Note[] {
  const symbol = value.kind === "component" ? value.register : value;
  if (!("declared" in symbol)) return [];
  const type = symbol.kind === "register" ? ` as ${describeType(symbol)}` : "";
  return [{ span: symbol.declared, message: `declared here${type}` }];
}

function reportCount(node: Instruction, variants: readonly Variant[], module: ModuleContext): void {
  const has = node.operands.length;
  const counts = [...new Set(variants.map((variant) => variant.operands.length))].sort((a, b) => a - b);
  const distance = (variant: Variant): number => Math.abs(variant.operands.length - has);
  const nearest = variants.reduce((best, variant) => (distance(variant) < distance(best) ? variant : best));
  const [extra, last] = [node.operands[nearest.operands.length], node.operands.at(-1)];
  const lacking = nearest.operands[has];
  const takes = `${anyOfList(counts.map(String))} operand${counts.at(-1) === 1 ? "" : "s"}`;
  const names = nearest.operandNames.map((name, index) =>
    nearest.operands[index]?.kind === "address" ? `[${name}]` : name,
  );
  const syntax = `${node.opcode} ${names.join(", ")}`.trim();
  module.report(
    rules.operandCount,
    extra ? spanOf(extra, last) : opcodeSpan(node),
    `${node.opcode} takes ${takes}, not ${has}`,
    {
      help: `write ${syntax}${lacking ? `, where ${nearest.operandNames[has]} is ${describeShape(lacking)}` : ""}`,
    },
  );
}

function exchangeHelp(
  { operands }: Variant,
  misses: readonly (Mismatch | undefined)[],
  values: readonly Value[],
): string | undefined {
  const wrong = misses.flatMap((miss, index) => (miss ? [index] : []));
  const [first = 0, second = 0] = wrong;
  const fits = (shape: number, value: number): boolean =>
    matchOperand(operands[shape] as OperandShape, values[value] as Value) === undefined;
  return wrong.length === 2 && fits(first, second) && fits(second, first)
    ? `exchange operands ${first + 1} and ${second + 1}`
    : undefined;
}

/** Reports why the operands fit none of the variants, by the one that they come nearest to. */
export function reportOperands(
  node: Instruction,
  values: readonly Value[],
  variants: readonly Variant[],
  module: ModuleContext,
): void {
  const attempts = variants
    .filter((variant) => variant.operands.length === values.length)
    .map((variant) => {
      const misses = variant.operands.map((shape, index) => matchOperand(shape, values[index] as Value));
      const cost = misses.reduce(
        (sum, miss) =>
          sum + (miss ? 2 * PROBLEMS.length - PROBLEMS.indexOf(miss.problem) - miss.path.length / 2 : 0),
        0,
      );
      return { variant, misses, cost };
    })
    .sort((a, b) => a.cost - b.cost);
  const [best] = attempts;
  if (best === undefined) return reportCount(node, variants, module);

  const index = best.misses.findIndex((miss) => miss !== undefined);
  const mismatch = best.misses[index] as Mismatch;
  const alternatives = attempts
    .filter(({ cost }) => cost === best.cost)
    .filter(({ variant }) => variant === best.variant || variant.undocumented === undefined)
    .flatMap(({ misses }) => misses[index]?.shape ?? []);
  const part = partOf(node.operands[index] as Expression, mismatch.path);
  const operand = `${mismatch.path.length > 0 ? "part of " : ""}operand ${index + 1} (${best.variant.operandNames[index]})`;
  const subject = { ...mismatch, opcode: node.opcode, operand, text: clipped(module.source.slice(part)) };
  const { rule, message, help } = explain(subject, alternatives);
  module.report(rule, part, message, {
    help:
      exchangeHelp(best.variant, best.misses, values) ??
      evaluate(mismatch.shape.help, best.variant.modifiers) ??
      help,
    notes: declarationNotes(mismatch.value),
  });
}
