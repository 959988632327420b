import { expect, it } from "vitest";
import { check } from "../../src/index.js";
import { brief, HEADER, kernel } from "../support/ptx.js";

const AFTER = "\nadd.s32 %r1, %r0, 1;\nL:";
const withSlip = (text) => kernel(`@%p bra L;\n${text}${AFTER}`);
const withHeader = (text) => `${HEADER}${text}\n{\n.reg .b32 r;\nmov.u32 r, 0;\n}\n.entry other() { ret; }\n`;

it.each([
  ["a stray }", withSlip("}"), "misplaced-statement@9", "stray '}'"],
  ["a guard without a predicate", withSlip("@ bra L;"), "syntax@8", "@%p bra"],
  ["a comment after a second ;", withSlip("mov.u32 %r0, 0; ; set it, for now"), "syntax@8", "//"],
  ["a comment after the only ;", withSlip("mov.u32 %r0, 0 ; set it to zero"), "syntax@8", "//"],
  ["a ; comment on its own line", withSlip("; the main loop"), "syntax@8", "//"],
  ["a misspelt directive in a header", withHeader(".entry k()\n.maxntidd 32"), "syntax@5", ".maxntid"],
  ["a ; before a body", withHeader(".entry k();"), "misplaced-statement@5", "';'"],
])("%s gives one finding", (_, text, found, advice) => {
  const errors = check(text).diagnostics.filter(({ severity }) => severity === "error");
  expect(brief(errors)).toEqual([found]);
  expect(errors[0].help).toContain(advice);
});

it("a predicate may have an instruction's name", () => {
  expect(brief(check(kernel(".reg .pred bra;\n@bra jump;")).diagnostics)).toEqual(["unknown-instruction@8"]);
});

it("a NUL is an error in any comment, also after one that is not ASCII", () => {
  expect(brief(check(kernel("// caf\u00e9\n// a \0 b")).diagnostics)).toEqual(["non-ascii@7", "syntax@8"]);
});
