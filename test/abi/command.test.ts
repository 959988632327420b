import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { FIXTURES, folderWith, ptxtool, ptxtoolJson } from "../support/cli.js";
import { HEADER } from "../support/ptx.js";
import { describeWith } from "../support/tools.js";

const KERNELS = `${HEADER}
.visible .entry _ZN3sim4stepEcPf(.param .u8 _ZN3sim4stepEcPf_param_0, .param .u64 .ptr .align 1 _ZN3sim4stepEcPf_param_1) { ret; }
.visible .entry mix(.param .s16 int, .param .f16 $h, .param .align 8 .b8 s[24], .param .f64 x, .param .b32 pair[2]) { ret; }
.visible .entry odd(.param .align 8 .b8 s[12], .param .u32 n) { ret; }
.visible .entry wide(.param .u8 c, .param .align 64 .b8 s[64], .param .u32 n) { ret; }
.visible .entry none() { ret; }
.extern .func (.param .b32 r) helper(.param .b64 p);`;

it("lists a module's parameters, with names demangled", () => {
  const { json } = ptxtoolJson(["abi", "-"], { input: KERNELS });
  expect(json).toMatchObject({ version: 1, files: [{ records: [], unresolved: [] }] });
  expect(json.files[0].functions[0]).toMatchObject({
    name: "sim::step(char, float*)",
    kind: "kernel",
    size: 16,
    parameters: [{ type: ".u8" }, { type: ".u64", offset: 8, size: 8, align: 8, padding: 7 }],
  });
  expect(json.files[0].functions.at(-1)).toMatchObject({
    symbol: "helper",
    kind: "function",
    results: [{ size: 4 }],
  });
});

it("--emit ptx writes what it can, and names the rest", () => {
  const cwd = folderWith({ "api.h": "__device__ void good(int); __device__ void bad(Vec);" });
  expect(ptxtool(["abi", "api.h", "--emit", "ptx"], { cwd })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("_Z4goodi"),
    stderr: "api.h:1: unresolved bad: Vec is not declared\n",
  });
});

it.each([
  [["missing.h"], 2, "cannot read missing.h"],
  [["k.ptx", "--emit", "ptx"], 2, "needs C++ headers"],
  [["api.h", "-D", "1x"], 2, "does not define a macro"],
  [["api.h", "--arch", "sm_80,sm_90"], 2, "one --arch"],
  [["k.ptx", "--emit", "c"], 1, "error[syntax"],
])("abi %j fails with a reason", (args, status, message) => {
  const cwd = folderWith({ "api.h": "", "k.ptx": `${HEADER}.entry k(.param .u32 a b) { ret; }` });
  expect(ptxtool(["abi", ...args], { cwd })).toMatchObject({
    status,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

describeWith(["cuda-13.2"], "beside the toolkit", (toolkit) => {
  const run = (cwd, tool, ...args) =>
    execFileSync(join(toolkit, "bin", tool), args, { cwd, encoding: "utf8" });

  it.each(["sm_80", "sm_90", "sm_120"])(
    "an over-aligned parameter lies where ptxas puts it for %s",
    (arch) => {
      const cwd = folderWith({
        "k.ptx": `${HEADER.replace("8.0", "8.7").replace("90", "80")}${KERNELS.split("\n").find((line) => line.includes("wide"))}`,
      });
      run(cwd, "ptxas", "-arch", arch, "k.ptx", "-o", "k.cubin");
      const theirs = [...run(cwd, "cuobjdump", "-elf", "k.cubin").matchAll(/Offset *: (0x\w+)/g)].map(
        (match) => Number(match[1]),
      );
      const [{ parameters }] = ptxtoolJson(["abi", "k.ptx", "--arch", arch], { cwd }).json.files[0].functions;
      expect(parameters.map(({ offset }) => offset)).toEqual(theirs.sort((a, b) => a - b));
    },
  );

  it("--emit c gives a header that C and CUDA compile, with the module's own offsets", () => {
    const checks =
      'static_assert(offsetof(mix_params, x) == 32 && offsetof(odd_params, n) == 12 && mix_params_size == 48, "");';
    const cwd = folderWith({
      "k.ptx": KERNELS,
      "use.c": `#include <assert.h>\n#include <stddef.h>\n#include "k.h"\n${checks}`,
    });
    const { stdout } = ptxtool(["abi", "k.ptx", "--emit", "c"], { cwd });
    writeFileSync(join(cwd, "k.h"), stdout);
    execFileSync("gcc", ["-std=c11", "-Wall", "-Werror", "-fsyntax-only", "use.c"], { cwd });
    run(cwd, "nvcc", "-x", "cu", "-ptx", "use.c");
    expect(stdout.match(/__global__/g)).toHaveLength(4);
    const [{ diagnostics }] = ptxtoolJson(["check", "k.ptx", "--header", "k.h"], { cwd }).json.files;
    expect(diagnostics.map(({ rule }) => rule)).toEqual(["aggregate-size"]);
  });

  it("--emit ptx gives a module that ptxas and --header accept", () => {
    const [cwd, header] = [folderWith(), join(FIXTURES, "headers", "features.cu")];
    const { stdout, status } = ptxtool(["abi", header, "--emit", "ptx", "--arch", "sm_90"]);
    writeFileSync(join(cwd, "k.ptx"), stdout);
    run(cwd, "ptxas", "-c", "-arch", "sm_90", "k.ptx");
    expect([status, stdout.match(/^\.extern/gm).length]).toEqual([0, 21]);
    expect(ptxtoolJson(["check", "k.ptx", "--header", header], { cwd }).json.files[0].diagnostics).toEqual(
      [],
    );
  });
});

it("lists each module of a dump", () => {
  const input = ["a", "b"].map((name) => `Fatbin ptx code:\n${HEADER}.entry ${name}() { ret; }\n`).join("");
  const { files } = ptxtoolJson(["abi", "-"], { input }).json;
  expect(files.map(({ path, functions }) => [path, functions[0].name])).toEqual([
    ["<stdin>", "a"],
    ["<stdin>", "b"],
  ]);
});
