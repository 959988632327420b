import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { computed } from "../../tools/abi/compare-nvcc.js";
import { HeaderGenerator } from "../../tools/abi/random-header.js";
import { Random } from "../../tools/random.js";
import { FIXTURES, folderWith } from "../support/cli.js";
import { describeWith } from "../support/tools.js";
import { described } from "./support.js";

const read = (name) => readFileSync(join(FIXTURES, "abi", name), "utf8");

function rowOf({ name, size, align, members }) {
  const places = members
    .filter((member) => member.name)
    .map((one) => `${one.name}=${one.bitWidth ? `bit:${one.bitOffset}:${one.bitWidth}` : one.offset}`);
  return [name, size, align, places.join(" ") || "-"].join("\t");
}

async function layoutOfS(text, options) {
  const { records, unresolved } = await described(text, options);
  const record = records.find(({ name }) => name === "S");
  return record
    ? rowOf(record).split("\t").slice(1).join(" ")
    : unresolved.map(({ reason }) => reason).join("; ");
}

it("the 39 measured layouts match", async () => {
  const rows = read("layouts.tsv").trim().split("\n").slice(1);
  expect(rows).toHaveLength(39);
  expect((await described(read("layouts.h"))).records.map(rowOf)).toEqual(rows);
});

it("holes are the bytes that no member uses", async () => {
  const { records } = await described(
    "struct S { char c; union { short s; char t[3]; }; double d; int bits : 9; };",
  );
  expect(records[0].holes).toEqual([
    { offset: 1, size: 1 },
    { offset: 5, size: 3 },
    { offset: 18, size: 6 },
  ]);
});

it.each([
  [{}, "48 16 c=0 l=8 w=16 p=24 v=32"],
  [{ host: "windows" }, "32 8 c=0 l=4 w=8 p=16 v=24"],
  [{ addressSize: 32 }, "24 8 c=0 l=4 w=8 p=12 v=16"],
])("long, wchar_t and pointers follow the platform %j", async (options, layout) => {
  expect(await layoutOfS("struct S { char c; long l; wchar_t w; void *p; long2 v; };", options)).toBe(layout);
});

// GCC lays each of these out otherwise.
it.each([
  ["struct __attribute__((packed)) S { char a; long : 0; char b; };", "2 1 a=0 b=1"],
  ["struct B { double d; }; struct __attribute__((packed)) S : B { char c; };", "9 1 c=8"],
  ["struct D { ~D(); int i; }; struct __attribute__((packed)) S { char c; D d; };", "5 1 c=0 d=1"],
  [
    "struct B { int i; }; struct __attribute__((packed)) D : B {}; struct W { D m; double d; }; struct __attribute__((packed)) S { char c; W w; };",
    "24 8 c=0 w=8",
  ],
  ["#pragma pack(8)\nstruct S { char c; int : 3; };", "4 4 c=0"],
  ["#pragma pack(2)\nstruct S { char c; alignas(16) int i; };", "32 16 c=0 i=16"],
])("nvcc's layout is followed for %s", async (text, layout) => expect(await layoutOfS(text)).toBe(layout));

describe("the preprocessor and constants", () => {
  it.each([
    ["#define N 3\n#define TWICE(x) (2 * (x))\nstruct S { char a[TWICE(N + 1)]; };", 8],
    ["constexpr int N = 4;\nstruct S { char a[(N) - 1 * 2]; };", 2],
    ["enum { N = 4 };\nstruct S { char a[2 * (N) + 2 * 3], b[(int)-1 * -(N) - 1]; };", 17],
    ["#define \u00e9t\u00e9 3\nstruct S { char a[\u00e9t\u00e9]; };", 3],
    ["#define FIELD(t, n) t m_##n[n];\nstruct S { FIELD(char, 2) FIELD(char, 3) };", 5],
    ["#define LIST(t, ...) t __VA_ARGS__;\nstruct S { LIST(char, a, b, c) };", 3],
    ["#define a a\nstruct S { char a; /* char b; */ // char c; \\\n char d;\n };", 1],
    [
      "#if __CUDA_ARCH__ >= 900 && !defined(NO) \n#define N 9\n#elif 1\n#define N 2\n#endif\nstruct S { char a[N]; };",
      9,
    ],
    ["#if 0\ndon't parse\n#if 1\n#error no\n#endif\n#else\nstruct S { short s; };\n#endif", 2],
    ['_Pragma("pack(push, 1)") struct S { char c; int i; }; _Pragma("pack(pop)")', 5],
    [
      "#pragma pack(push, outer, 1)\n#pragma pack(push, 2)\n#pragma pack(pop, outer)\nstruct S { char c; int i; };",
      8,
    ],
    ["enum { A = 1 << 2, B, C = B * 2 }; struct S { char a[C]; };", 10],
    ["namespace n { constexpr auto K = 0x10u; } struct S { char a[n::K / 3 + (-1 < 0u)]; };", 5],
    ["const int N = 4; struct S { char a[(N) - 1][sizeof(N)][(unsigned char)258]; };", 24],
    ["struct T { int i; }; struct S { alignas(T) char a[sizeof(T *) + alignof(T)]; };", 12],
    [
      "template <class T, int N = sizeof(T)> struct A { T v[N]; }; template <class T> using P = A<T, 2>; struct S { A<short> a; P<char> p; };",
      6,
    ],
    [
      "template <class T> struct A { T v; }; template <> struct A<int> { char c[3]; }; struct S { A<int> a; };",
      3,
    ],
    [
      "struct S { S() : a{1}, b(2) { if (a) { k<<<1, 2>>>(); } } auto f() const -> int { return 1; } static int n; char a, b = [] { return 1; }(); };",
      2,
    ],
    ["typedef float uint; struct half { char c[3]; }; struct S { half h; };", 3],
  ])("%s", async (text, size) => expect((await layoutOfS(text)).split(" ")[0]).toBe(String(size)));

  it("reads local includes once, by their own folder and by -I", async () => {
    const folder = folderWith({ "lib.h": "typedef short word;" });
    const files = {
      "api.cuh":
        '#pragma once\n#include "sub/a.h"\n#include "sub/a.h"\n#include <lib.h>\nstruct S { word w[N]; };',
      "sub/a.h": '#pragma once\n#include "b.h"\n#include "../api.cuh"',
      "sub/b.h": "#ifndef N\n#define N 2\n#endif",
    };
    expect(await layoutOfS(files, { includeFolders: [folder] })).toBe("4 2 w=0");
    expect(await layoutOfS(files, { includeFolders: [folder], defines: ["N=5"] })).toBe("10 2 w=0");
  });
});

describe("what is not known is named, and not guessed", () => {
  const DOUBTFUL = '#include "config.h"\nstruct S { int i;\n#ifdef WIDE\nlong l;\n#endif\n};';
  it.each([
    ["struct S { Vec v; };", "Vec is not declared"],
    ['#include "vec.h"\nstruct S { Vec v; };', 'Vec is not declared, and the include "vec.h" was not found'],
    ["struct Vec; struct S { Vec v; };", "Vec is declared but not defined"],
    ["struct S { S s; };", "S is declared but not defined"],
    ["struct S { char a[size()]; };", "`size()` is C++ that ptxtool does not follow"],
    ["struct S { char a[1 / 0]; };", "`1/0`"],
    ["struct S { char a[-1]; };", "-1 is negative"],
    ["struct S { char a[1ull << 60]; };", "too large"],
    ["struct S { char a : 9; };", "wider than its type"],
    ["struct S { alignas(3) char a; };", "no power of two"],
    ["struct S { long double d; };", "long double"],
    ["struct S { std::string s; };", "std::string is not among the built-in types"],
    ["struct B {}; struct S : virtual B {};", "virtual bases"],
    ["struct S { int v __attribute__((vector_size(16))); };", "vector_size"],
    ["struct API S { int i; };", "API S"],
    ["struct S { ALIGNED(8) int i; char c; };", "ALIGNED"],
    [
      "template <class T> struct A { T v; }; template <class T> struct A<T *> {}; struct S { A<int *> a; };",
      "partial specializations",
    ],
    ["template <int N> struct A { A<N + 1> a; }; struct S { A<0> a; };", "nest too deeply"],
    [DOUBTFUL, 'it depends on WIDE, which the missing "config.h" may define'],
  ])("%s", async (text, reason) => expect(await layoutOfS(text)).toContain(reason));

  it("-U settles a macro that a missing include might define", async () => {
    expect(await layoutOfS(DOUBTFUL, { undefines: ["WIDE"] })).toBe("4 4 i=0");
  });

  it("a pointer to it is still a pointer", async () =>
    expect(await layoutOfS("struct S { Vec *v; };")).toBe("8 8 v=0"));

  it.each([
    ["#if 1\nint a;", "api.cuh:1: this #if has no #endif"],
    ["#endif", "#endif has no #if"],
    ["#error not for you", "#error not for you"],
    ['#include "api.cuh"', "the includes do not end"],
    [
      `#define M0 x x\n${Array.from({ length: 40 }, (_, at) => `#define M${at + 1} M${at} M${at}\n`).join("")}M40`,
      "expand to too much text",
    ],
    [`int a = ${"(".repeat(50_000)}1${")".repeat(50_000)};`, "nests too deeply"],
  ])("a header that no compiler could read is refused (%#)", async (text, message) => {
    await expect(described(text)).rejects.toMatchObject({
      name: "UsageError",
      message: expect.stringContaining(message),
    });
  });
});

// The toolkit comes with a host compiler.
describeWith(["cuda-13.2"], "for a Windows host", () => {
  it("bit fields and #pragma pack are laid out as by g++ -mms-bitfields", async () => {
    const generator = new HeaderGenerator(new Random("windows"), true);
    const drawn = Array.from({ length: 400 }, (_, index) => generator.case(index).struct);
    const structs = drawn.filter(({ text }) => !/__attribute__|\bH\d|union/.test(text));
    const header = structs.map(({ text }) => text).join("");
    const lines = structs.map(({ name, fields, bitFields }) => {
      const bits = bitFields.map(
        ([field]) => `[] { ${name} s; memset(&s, 0, sizeof s); s.${field} = 1; return first(&s); }()`,
      );
      return `show({sizeof(${name}), alignof(${name}), ${[...fields.map((field) => `offsetof(${name}, ${field})`), ...bits].join(", ")}});`;
    });
    const program = `#include <stddef.h>\n#include <stdio.h>\n#include <string.h>\n#include <initializer_list>\n${header}
      size_t first(void *p) { size_t at = 0; while (!(((char *)p)[at / 8] >> at % 8 & 1)) at++; return at; }
      void show(std::initializer_list<size_t> all) { for (size_t n : all) printf("%zu ", n); puts(""); }
      int main() { ${lines.join("\n")} }`;
    const cwd = folderWith({ "main.cpp": program });
    execFileSync("g++", ["-w", "-mms-bitfields", "main.cpp"], { cwd });
    const theirs = execFileSync(join(cwd, "a.out"), { encoding: "utf8" }).split(" \n");
    const report = await described(header, { host: "windows" });
    expect(structs.length).toBeGreaterThan(150);
    expect(structs.map((struct) => `${struct.text}${computed(struct, report).join(" ")}`)).toEqual(
      structs.map(({ text }, at) => text + theirs[at]),
    );
  });
});
