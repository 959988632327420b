import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { BIN } from "../../tools/external-tools.js";
import { folderWith, ptxtool, ptxtoolJson } from "../support/cli.js";

const MESSY = ".version 8.0\n.target sm_80\n.entry k(){ret;}";
const TIDY = ".version 8.0\n.target sm_80\n.entry k()\n{\n    ret;\n}\n";
const BROKEN = ".version 8.0\n.target sm_80\n.entry k(){mov.b32 a b;}";
const read = (folder, name) => readFileSync(join(folder, name), "utf8");

describe("ptxtool fmt", () => {
  it("formats a folder, but not what is excluded, broken, tidy or C++", () => {
    const cu = '__global__ void k() { asm("exit;"); }';
    const cwd = folderWith({
      "ptxtool.json": '{ "exclude": "gen" }',
      "a.ptx": BROKEN,
      "b.ptx": MESSY,
      "c.ptx": TIDY,
      "d.cu": cu,
      "gen/e.ptx": MESSY,
    });
    const { ino } = statSync(join(cwd, "c.ptx"));
    const { status, stdout, stderr } = ptxtool(["fmt", "."], { cwd });
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/a\.ptx:3:\d+: error\[syntax\][^]*Formatted 1 of 3 files; 1 left alone/);
    const texts = ["a.ptx", "b.ptx", "d.cu", "gen/e.ptx"].map((name) => read(cwd, name));
    expect(texts).toEqual([BROKEN, TIDY, cu, MESSY]);
    expect(statSync(join(cwd, "c.ptx")).ino).toBe(ino);
  });

  it("replaces a file whole, through a link, and keeps its mode", () => {
    const cwd = folderWith({ "k.ptx": MESSY });
    chmodSync(join(cwd, "k.ptx"), 0o640);
    symlinkSync("k.ptx", join(cwd, "link.ptx"));
    const before = statSync(join(cwd, "k.ptx"));
    expect(ptxtool(["fmt", "link.ptx"], { cwd }).status).toBe(0);
    const after = statSync(join(cwd, "k.ptx"));
    expect([read(cwd, "k.ptx"), after.mode, after.ino === before.ino]).toEqual([TIDY, before.mode, false]);
    expect(lstatSync(join(cwd, "link.ptx")).isSymbolicLink()).toBe(true);
    expect(readdirSync(cwd)).toEqual(["k.ptx", "link.ptx"]);
  });

  it("writes nothing with --check or --diff, and git applies the diff", () => {
    const cwd = folderWith({ "a.ptx": MESSY, "b.ptx": TIDY });
    expect(ptxtool(["fmt", "--check", "."], { cwd })).toMatchObject({ status: 1, stdout: "a.ptx\n" });
    expect(ptxtoolJson(["fmt", "--check", "."], { cwd }).json).toEqual({
      version: 1,
      files: [
        { path: "a.ptx", status: "unformatted", diagnostics: [] },
        { path: "b.ptx", status: "unchanged", diagnostics: [] },
      ],
      summary: { files: 2, changed: 1, withSyntaxErrors: 0 },
    });
    const diff = ptxtool(["fmt", "--diff", "."], { cwd });
    expect([diff.status, read(cwd, "a.ptx")]).toEqual([1, MESSY]);
    execFileSync("git", ["apply", "-p0"], { cwd, input: diff.stdout });
    expect(read(cwd, "a.ptx")).toBe(TIDY);
  });

  it("filters standard input, and passes a broken text on unchanged", () => {
    expect(ptxtool(["fmt", "-"], { input: MESSY })).toEqual({ status: 0, stdout: TIDY, stderr: "" });
    const broken = ptxtool(["fmt", "-", "--stdin-name", "k.ptx"], { input: BROKEN });
    expect(broken).toMatchObject({ status: 1, stdout: BROKEN, stderr: expect.stringMatching(/^k\.ptx:3:/) });
  });

  it("keeps the encoding, in a file and in a pipe", () => {
    const encoders = {
      "latin.ptx": (text) => Buffer.from(`// é\n${text}`, "latin1"),
      "wide.ptx": (text) => Buffer.from(`\ufeff// 😀\n${text}`, "utf16le"),
      "mac.ptx": (text) => Buffer.from(text.replaceAll("\n", "\r")),
    };
    const cwd = folderWith(
      Object.fromEntries(Object.entries(encoders).map(([name, to]) => [name, to(MESSY)])),
    );
    expect(ptxtool(["fmt", "."], { cwd }).status).toBe(0);
    for (const [name, to] of Object.entries(encoders))
      expect(readFileSync(join(cwd, name))).toEqual(to(TIDY));
    const latin = encoders["latin.ptx"];
    expect(execFileSync(process.execPath, [BIN, "fmt", "-"], { input: latin(MESSY) })).toEqual(latin(TIDY));
  });

  it("names the inputs that it cannot take, and formats the others", () => {
    const cwd = folderWith({ "k.cu": "int a;", "k.ptx": MESSY });
    const { status, stderr } = ptxtool(["fmt", "gone.ptx", "k.cu", "k.ptx"], { cwd });
    expect([status, read(cwd, "k.ptx")]).toEqual([2, TIDY]);
    expect(stderr).toMatch(/cannot read gone\.ptx[^]*k\.cu is C\+\+/);
  });

  it("finds the examples formatted", () => {
    expect(ptxtool(["fmt", "--check", "examples"])).toMatchObject({ status: 0, stdout: "" });
  });
});
