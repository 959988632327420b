import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { BIN } from "../../tools/external-tools.js";
import { folderWith, ptxtool, ptxtoolJson } from "../support/cli.js";
import { brief, CLEAN, FAULTY, HEADER, kernel, WARNED } from "../support/ptx.js";
import { describeWith } from "../support/tools.js";

const pathsOf = ({ json }) => json.files.map(({ path }) => path);

describe("inputs", () => {
  const tree = {
    "a.ptx": CLEAN,
    "deep/é b.PTX": FAULTY,
    "deep/notes.txt": "",
    ".git/x.ptx": "",
    "node_modules/y.ptx": "",
    "._a.ptx": "\0",
  };

  it("takes the PTX files of a folder, each once", () => {
    const result = ptxtoolJson(["check", ".", "deep", "a.ptx"], { cwd: folderWith(tree) });
    expect([result.status, ...pathsOf(result)]).toEqual([1, "a.ptx", "deep/é b.PTX"]);
  });

  it("expands a glob, but takes a file with such a name as it is", () => {
    const cwd = folderWith({ ...tree, "k[1].ptx": CLEAN, "k1.ptx": CLEAN });
    expect(pathsOf(ptxtoolJson(["check", "deep/*"], { cwd }))).toEqual(["deep/é b.PTX"]);
    expect(pathsOf(ptxtoolJson(["check", "**/*.ptx"], { cwd }))).toEqual(["a.ptx", "k1.ptx", "k[1].ptx"]);
    expect(pathsOf(ptxtoolJson(["check", "k[1].ptx"], { cwd }))).toEqual(["k[1].ptx"]);
  });

  it("reads standard input", () => {
    const { stdout, status } = ptxtool(["check", "-", "--stdin-name", "gen.ptx", "--format", "short"], {
      input: FAULTY,
    });
    expect(status).toBe(1);
    expect(stdout).toMatch(/^gen\.ptx:8:21: error\[operand-type\]: [^\n]+\n$/);
  });

  it("goes on past a missing file and a loop of links", () => {
    const cwd = folderWith({ "d/a.ptx": FAULTY });
    symlinkSync("..", join(cwd, "d", "up"));
    symlinkSync("self.ptx", join(cwd, "d", "self.ptx"));
    const result = ptxtoolJson(["check", "gone.ptx", "d"], { cwd });
    expect([result.status, ...pathsOf(result)]).toEqual([2, "d/a.ptx"]);
    expect(result.stderr).toBe(
      "ptxtool: cannot read gone.ptx: no such file\nptxtool: cannot read d/self.ptx: its symbolic links form a loop\n",
    );
  });

  it.each([
    [[], "no input is given"],
    [["*.ptx"], "no file matches *.ptx"],
    [["."], ". holds no PTX files"],
    [[".", "--arch", "sm_12O"], "unknown architecture"],
    [[".", "--cuda", "99"], "unknown CUDA toolkit"],
    [[".", "--rule", "sintax=off"], "did you mean syntax?"],
    [[".", "--max-warnings", "some"], "whole number"],
    [[".", "--fromat", "json"], "--format"],
  ])("exits 2 for %j", (args, message) => {
    const { status, stdout, stderr } = ptxtool(["check", ...args], { cwd: folderWith() });
    expect([status, stdout]).toEqual([2, ""]);
    expect(stderr).toContain(message);
  });

  it("fails on warnings only past --max-warnings", () => {
    const statusWith = (...args) => ptxtool(["check", "-", ...args], { input: WARNED }).status;
    expect([statusWith(), statusWith("--max-warnings", "1"), statusWith("--max-warnings", "0")]).toEqual([
      0, 0, 1,
    ]);
  });

  it("does not mind a reader that leaves", () => {
    const cwd = folderWith({ "k.ptx": kernel("add.u32 %r0;\n".repeat(5000)) });
    const script = `"$0" "$1" check k.ptx --format json | head -c 1`;
    expect(spawnSync("sh", ["-c", script, process.execPath, BIN], { cwd, encoding: "utf8" })).toMatchObject({
      stdout: "{",
      stderr: "",
    });
  });
});

describeWith(["cuda-13.2"], "with the toolkit", (cuda) => {
  it("--ptxas adds what only ptxas finds, and repeats nothing", () => {
    const greedy = `${HEADER}.visible .entry k() .maxnreg 8\n{\nret;\n}\n`;
    const cwd = folderWith({ "a.ptx": FAULTY, "b.ptx": greedy });
    const { json } = ptxtoolJson(["check", ".", "--ptxas", "--cuda-home", cuda], { cwd });
    expect(brief(json.files[0].diagnostics)).toEqual(["operand-type@8"]);
    expect(json.files[1].diagnostics.map(({ rule }) => rule)).toContain("ptxas");
  });

  it("--ptxas assembles each module of a dump, and --link refuses it", () => {
    const greedy = `${HEADER}.visible .entry k() .maxnreg 8\n{\nret;\n}\n`;
    const input = [CLEAN, greedy].map((text) => `Fatbin ptx code:\n${text}`).join("");
    const { json } = ptxtoolJson(["check", "-", "--ptxas", "--cuda-home", cuda], { input });
    const theirs = json.files[0].diagnostics.filter(({ rule }) => rule === "ptxas");
    expect([json.summary.errors, theirs.map(({ line }) => line > 12)]).toEqual([0, [true]]);
    expect(ptxtool(["check", "-", "--link"], { input })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("holds several"),
    });
  });

  it("checks the PTX in a fatbin, and in cuobjdump's dump of it at the dump's own lines", () => {
    const cwd = folderWith({ "a.ptx": CLEAN.replace("sm_90", "sm_80"), "b.ptx": FAULTY });
    const images = ["--image3=kind=ptx,sm=80,file=a.ptx", "--image3=kind=ptx,sm=90,file=b.ptx"];
    spawnSync(join(cuda, "bin", "fatbinary"), ["--create=k.fatbin", "-64", ...images], { cwd });
    expect(ptxtoolJson(["check", "k.fatbin"], { cwd }).json.summary).toEqual({
      files: 2,
      errors: 1,
      warnings: 0,
    });

    const dump = spawnSync(join(cuda, "bin", "cuobjdump"), ["-ptx", "k.fatbin"], {
      cwd,
      encoding: "utf8",
    }).stdout;
    const line = dump.split("\n").findIndex((text) => text.includes("%rd0, %r0;")) + 1;
    expect(line).toBeGreaterThan(20);
    expect(brief(ptxtoolJson(["check", "-"], { input: dump }).json.files[0].diagnostics)).toEqual([
      `operand-type@${line}`,
    ]);
  });
});
