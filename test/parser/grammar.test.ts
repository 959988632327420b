import { describe, expect, it } from "vitest";
import { parse } from "../../src/index.js";
import { PtxParser } from "../../src/parser/ptx-parser.js";
import { folderWith, ptxtool } from "../support/cli.js";
import { brief, CLEAN, kernel } from "../support/ptx.js";

describe("the grammar", () => {
  it("passes Chevrotain's own validation, which is off at run time", () => {
    expect(() => new PtxParser().analyse()).not.toThrow();
  });

  it.each([
    [".target sm_20, texmode_independent, debug", "target"],
    ['.file 1 "a.cu", 1700000000, 512', "file"],
    [".loc 1 2 3, function_name $L__info_string0+4, inlined_at 1 9 5", "loc"],
    [".section .debug_info { L: .b8 1, 2 .b32 .debug_abbrev .b32 L1-L0 .b64 L+8 }", "section"],
    ["@@DWARF .byte 0x01", "dwarf"],
    ['.pragma "nounroll", "used_bytes_mask 0xf";', "pragma"],
    [".reg.u64 t;", "variables"],
    [".reg .f64 a<2>, b<2>;", "variables"],
    [".visible .global .attribute(.managed) .align 8 .v2 .u32 t[][2] = {{{1, 2}, {3, 4}}};", "variables"],
    [".global .u8 p[2] = {0xff(generic(x)+4), 0xff00(x)};", "variables"],
    [".global .samplerref s = { filter_mode = nearest };", "variables"],
    [".const[2] .u32 c = (.s64)1 < 2 ? ~0U : -(3 << 2) % 0b11;", "variables"],
    [".entry k { }", "function"],
    ['.entry k(.param .u64 .ptr.global.align 16 p) .maxntid 8, 8 .pragma "nounroll"; { }', "function"],
    [".extern .func (.param .b32 r) f(.param .b8 rest[]) .noreturn;", "function"],
    [".alias a, b;", "alias"],
    ["p: .callprototype (.reg .b32 _) _ (.param .b8 _[8]);", "callPrototype"],
    ["t: .branchtargets A, L<4>;", "branchTargets"],
    ["LOOP :", "label"],
    ["{ { ret; } }", "block"],
    ["@!p ld.shared::cta.v2.f32 {a, _}, [ p + -4 ];", "instruction"],
    ["tex.2d.v4.f32.f32 {a, b, c, d}|p, [t, s, {x, y}];", "instruction"],
    ["call.uni (r), f, (a, 1.5e3, 0f3F800000), proto;", "instruction"],
    ["vadd.s32.s32.s32 d.h0, -a.b1, b, table[i+1];", "instruction"],
  ])("reads %s", (text, kind) => {
    const { module, diagnostics } = parse(text);
    expect(diagnostics).toEqual([]);
    expect(module.statements).toMatchObject([{ kind, start: 0, end: text.length }]);
  });

  it("gives three findings for three faults, and reads the rest", () => {
    const { module, diagnostics } = parse(
      kernel("mov.u32 %r0 1;\nexit;\nld.u32 %r1, [%rd0;\nexit;\n.reg .b32 = 4;"),
    );
    expect(brief(diagnostics)).toEqual(["syntax@7", "syntax@9", "syntax@11"]);
    const opcodes = module.statements[3].body.statements.flatMap((statement) => statement.opcode ?? []);
    expect(opcodes).toEqual(["exit", "exit", "ret"]);
  });

  it("reads tokens that lie across the lexer's windows", () => {
    const line = "ld.shared::cta.u32 %r1, [%rd1+0x10]; /* a */ // b\n";
    const { module, diagnostics } = parse(line.repeat(3000), { comments: true });
    expect(diagnostics).toEqual([]);
    expect(new Set(module.statements.map(({ opcode }) => opcode))).toEqual(new Set(["ld.shared::cta.u32"]));
    expect([module.statements.length, module.comments.length]).toEqual([3000, 6000]);
  });
});

describe("ptxtool parse", () => {
  it("prints the library's tree", () => {
    const text = `// note\n${CLEAN.replace("ret;", "exit;\n".repeat(200))}`;
    const { stdout, status } = ptxtool(["parse", "k.ptx", "--comments"], {
      cwd: folderWith({ "k.ptx": text }),
    });
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toEqual({ version: 1, ...parse(text, { comments: true }).module });
  });

  it("prints the tree and exits 1 after a syntax error", () => {
    const { stdout, stderr, status } = ptxtool(["parse", "-"], { input: kernel("mov.u32 %r0 1;") });
    expect([status, JSON.parse(stdout).statements.length]).toEqual([1, 4]);
    expect(stderr).toContain("<stdin>:7:13: error[syntax]");
  });
});
