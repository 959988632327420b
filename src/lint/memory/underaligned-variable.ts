import type { Access } from "../../analysis/flow/accesses.js";
import type { Variable } from "../../analysis/symbols.js";
import { replaceWith } from "../../diagnostics/finding.js";
import type { Rule } from "../../diagnostics/rule.js";
import { type Inspection, nameOf } from "../inspection.js";
import type { Lint } from "../lint.js";
import { isExternShared, isJudged, isWhollyOutside, neededAlignment } from "./places.js";

const rule: Rule = {
  name: "underaligned-variable",
  severity: "warning",
  summary: "A variable is declared with less alignment than an access to it needs.",
  explanation:
    "The access works only while the variable happens to lie at a suitable address, which another variable or " +
    "another toolkit can change. Tensor copies need 128 bytes, tensor maps 64, bulk copies 16 and mbarriers 8. " +
    "The rule passes dynamic shared memory, whose `.align` compilers do not keep accurate, a variable whose " +
    "address the code masks or tests itself, and an access whose offset is not known to be a multiple of its size.",
  example: {
    bad: ".shared .align 4 .b8 pairs[64];\n.reg .b64 %rd0;\nld.shared.u64 %rd0, [pairs+8];",
    good: ".shared .align 8 .b8 pairs[64];\n.reg .b64 %rd0;\nld.shared.u64 %rd0, [pairs+8];",
  },
};

function report(inspection: Inspection, variable: Variable, first: Access, most: number): void {
  const { at, position, fact } = first;
  const needed = neededAlignment(first);
  const name = nameOf(variable);
  const { align, alignSpan, declared, home } = variable;
  const has = alignSpan
    ? `declares .align ${align}`
    : `gives it only the ${align}-byte alignment of its type`;
  // A parameter's alignment is part of an interface, so it is not changed without asking.
  const isInterface = (home !== "body" && home !== "module") || variable.linkage === "extern";
  inspection.report(
    rule,
    inspection.span(at, position),
    `${inspection.shortOpcode(at)} needs ${name} aligned to ${needed} bytes, but line ` +
      `${inspection.module.source.lineOf(declared)} ${has}`,
    {
      help: `declare ${name} with .align ${most}${most > needed ? ", which a later access needs" : ""}`,
      notes: fact.pointer && inspection.addressNotes(at, fact.pointer),
      fix:
        alignSpan && !isInterface
          ? replaceWith(alignSpan, String(most), `Align ${name} to ${most} bytes`)
          : undefined,
    },
  );
}

function inspect(inspection: Inspection): void {
  const { flow } = inspection;
  const found = new Map<Variable, { first: Access; most: number }>();
  for (const access of flow.accesses) {
    const { variable, fact } = access;
    const needed = neededAlignment(access);
    if (variable === undefined || variable.align >= needed || !isJudged(access)) continue;
    if (fact.stride < needed || fact.residue % needed !== 0 || isWhollyOutside(access)) continue;
    if (isExternShared(variable) || flow.facts.realigned.has(variable)) continue;
    const earlier = found.get(variable);
    if (earlier === undefined) found.set(variable, { first: access, most: needed });
    else earlier.most = Math.max(earlier.most, needed);
  }
  for (const [variable, { first, most }] of found) report(inspection, variable, first, most);
}

export const underalignedVariable: Lint = { rule, inspect };
