import { archsBuilt } from "../../analysis/model.js";
import { alignUp, type Variable } from "../../analysis/symbols.js";
import { CONSTANT_BYTES, staticSharedLimit } from "../../targets/limits.js";
import { LINK_LIMIT } from "../program-rules.js";
import { noteAt, type Program, type ProgramFinding, type Side } from "./program.js";

/** The variable of that space which the linker keeps for this side, if the side is that one. */
function keptVariable(program: Program, side: Side, space: string): Variable | undefined {
  const { symbol } = side;
  const kept = symbol.kind === "variable" && symbol.space === space;
  return kept && program.definitionOf(side)?.symbol === symbol ? symbol : undefined;
}

/** Where one module is too large by itself, its own check has said so. */
function constantOverflow(program: Program): ProgramFinding[] {
  let total = 0;
  const shares = program.modules.map((module) => {
    const sides = module.symbols.map((symbol) => ({ module, symbol }));
    const start = total;
    let last: Side | undefined;
    for (const side of sides) {
      const variable = keptVariable(program, side, "const");
      if (variable === undefined) continue;
      if (total <= CONSTANT_BYTES || last === undefined) last = side;
      total = alignUp(total, variable.align) + (variable.bytes ?? 0);
    }
    return { last, bytes: total - start, end: total };
  });
  const culprit = shares.find(({ end }) => end > CONSTANT_BYTES)?.last;
  if (culprit === undefined || shares.some(({ bytes }) => bytes > CONSTANT_BYTES)) return [];
  const notes = shares.flatMap(({ last, bytes }) =>
    last && last !== culprit ? { ...noteAt(last), message: `this module has ${bytes} bytes of it` } : [],
  );
  const message = `the modules together have ${total} bytes of .const data, but a program can have ${CONSTANT_BYTES}`;
  const help = "move the largest tables to .global";
  return [{ module: culprit.module, rule: LINK_LIMIT, span: culprit.symbol.declared, message, help, notes }];
}

function sharedOverflow(program: Program, kernel: Side): ProgramFinding[] {
  const { module, symbol } = kernel;
  const limit = Math.min(...archsBuilt(module).map((arch) => staticSharedLimit(arch, module.toolkit)));
  const parts = [...program.reachableFrom([kernel]).values()].flatMap((side) => {
    const kept = side.symbol.kind === "function" && program.definitionOf(side)?.symbol === side.symbol;
    const body = kept ? side.module.bodies.get(side.symbol) : undefined;
    const bytes = body?.sharedBytes ?? keptVariable(program, side, "shared")?.bytes ?? 0;
    return bytes > 0 ? { side, bytes } : [];
  });
  const sum = (some: typeof parts) => some.reduce((total, { bytes }) => total + bytes, 0);
  const foreign = parts.filter(({ side }) => side.module !== module);
  if (sum(parts) <= limit || sum(parts) - sum(foreign) > limit) return [];
  return [
    {
      module,
      rule: LINK_LIMIT,
      span: symbol.declared,
      message: `${symbol.name} and what it calls use ${sum(parts)} bytes of static shared memory, but a kernel can have ${limit}`,
      help: "use dynamic shared memory (.extern .shared) for the larger arrays",
      notes: foreign.map(({ side, bytes }) => ({ ...noteAt(side), message: `this adds ${bytes} bytes` })),
    },
  ];
}

/** The limits that only the whole program can pass. */
export function limitFindings(program: Program): ProgramFinding[] {
  if (program.modules.length < 2) return [];
  return [
    ...constantOverflow(program),
    ...program.kernels.flatMap((kernel) => sharedOverflow(program, kernel)),
  ];
}
