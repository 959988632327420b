import { describe, expect, it } from "vitest";
import { check } from "../../src/index.js";
import { LINT_RULES } from "../../src/lint/rules.js";
import { brief, HEADER, kernel } from "../support/ptx.js";

const MODULE = `${HEADER}.global .u32 forgotten;
.visible .global .u32 exported;
.global .u32 listed;
.visible .global .u64 list[1] = {listed};
.visible .entry k(.param .u64 data, .param .u32 spare)
{
  .reg .b32 %idle;
  .reg .f32 %f<4>;
  .reg .b32 %r<8>;
  .reg .b64 %rd0;
  .local .u32 cell;
START:
  ld.param.u64 %rd0, [data];
  ld.global.v2.u32 {%r0, %r1}, [%rd0];
  atom.global.add.u32 %r2, [%rd0], %r0;
  add.u32 %r3, %r0, 1;
ORPHAN:
  bra END;
  st.global.u32 [%rd0], 1;
  st.global.u32 [%rd0], 2;
END:
  exit;
  ret;
}
.section .debug_loc { .b64 START }
`;

describe("the rules that are off unless asked for", () => {
  it("are off", () => expect(check(MODULE).diagnostics).toEqual([]));

  it("unused-variable takes a numbered variable as used if a member is", () => {
    const text = kernel(
      ".shared .u32 s<2>;\nld.u32 %r0, [g1]; st.shared.u32 [s0], %r0;",
      `${HEADER}.global .u32 g<2>, h<2>;\n`,
    );
    const { diagnostics } = check(text, { rules: { "unused-variable": "warning" } });
    expect(diagnostics.map(({ message }) => message)).toEqual(["the .global variable h is never used"]);
  });

  const EXTERN = ".extern .global .u32 g;\n";
  const DEFINITION = ".visible .global .u32 g;\n";
  const USER = ".entry k() { st.global.u32 [g], 1; ret; }\n";

  it.each([
    ["declared twice", EXTERN + EXTERN + USER, 0],
    ["declared and then defined", EXTERN + DEFINITION + USER, 0],
    ["defined and then declared", DEFINITION + EXTERN + USER, 0],
    ["declared again after its use", EXTERN + USER + EXTERN, 0],
    ["declared twice and never used", EXTERN + EXTERN, 1],
  ])("unused-variable takes a variable that is %s as one", (_, text, count) => {
    const { diagnostics } = check(HEADER + text, { rules: { "unused-variable": "warning" } });
    expect(diagnostics.map(({ message }) => message)).toEqual(
      Array(count).fill("the .global variable g is never used"),
    );
  });

  it.each([
    ["unused-variable", [4, 14]],
    ["unused-register", [10, 11, 19]],
    ["unused-label", [20]],
    ["unreachable-code", [22]],
  ])("%s reports only what is dead", (rule, lines) => {
    expect(LINT_RULES.find(({ name }) => name === rule)?.optIn).toBe(true);
    const { diagnostics } = check(MODULE, { rules: { [rule]: "warning" } });
    expect(brief(diagnostics)).toEqual(lines.map((line) => `${rule}@${line}`));
  });
});
