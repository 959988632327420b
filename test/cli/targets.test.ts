import { describe, expect, it } from "vitest";
import { judgePortability } from "../../src/check/portability.js";
import { SourceText } from "../../src/diagnostics/source-text.js";
import { parseArchList } from "../../src/targets/arch-list.js";
import { parseToolkit } from "../../src/targets/toolkits.js";
import { formatVersion } from "../../src/targets/versions.js";
import { folderWith, ptxtool, ptxtoolJson } from "../support/cli.js";
import { describeWith, ptxas } from "../support/tools.js";

function moduleWith(version, target, body) {
  return `.version ${version}\n.target ${target}\n.address_size 64\n.entry k() {\n.reg .b32 r<4>;\n${body}\n}\n`;
}

const WGMMA = "wgmma.fence.sync.aligned;";
const TCGEN05 = "tcgen05.fence::before_thread_sync;";
const CP_ASYNC = "cp.async.commit_group;";
const OLD_SHUFFLE = "shfl.up.b32 r0, r1, 1, 0;";
const BIG_TILE = ".shared .b32 tile[40000]; st.shared.b32 [tile], r0;";

/** Each architecture's verdict, with the header that a retarget needs. */
function verdictsOn(text, archs, cuda?) {
  const options = { archs: parseArchList([archs]), toolkit: cuda && parseToolkit(cuda) };
  return judgePortability(new SourceText("k.ptx", text), options).verdicts.map(({ builds, setting }) =>
    builds === "retarget" ? `${formatVersion(setting.version)} ${setting.target.name}` : builds,
  );
}

const CASES = [
  [["8.7", "sm_90a", WGMMA], "sm_90 sm_90a sm_100a", ["no", "yes", "no"]],
  [["8.0", "sm_90a", CP_ASYNC], "sm_75 sm_80 sm_90a sm_120", ["no", "8.0 sm_80", "yes", "8.0 sm_80"]],
  [
    ["8.6", "sm_100a", TCGEN05],
    "sm_100a sm_103 sm_110a sm_120a",
    ["yes", "8.8 sm_100f", "9.0 sm_110a", "no"],
  ],
  [["7.0", "sm_75", CP_ASYNC], "sm_75 sm_86", ["no", "7.1 sm_86"]],
  [["6.5", "sm_60", OLD_SHUFFLE], "sm_90", ["yes"]],
  [["7.0", "sm_75", OLD_SHUFFLE], "sm_75", ["6.3 sm_75"]],
  [["7.0", "sm_80", `${OLD_SHUFFLE} ${CP_ASYNC}`], "sm_80", ["no"]],
  [["8.0", "sm_90", BIG_TILE], "sm_90 sm_90a sm_120a", ["no", "yes", "no"]],
];

describe("the verdicts on a module", () => {
  it.each(CASES)("%j on %s", (parts, archs, expected) => {
    expect(verdictsOn(moduleWith(...parts), archs)).toEqual(expected);
  });

  it("keep to what a toolkit reads and builds for", () => {
    expect(verdictsOn(moduleWith("8.7", "sm_90a", WGMMA), "sm_90a sm_120", "12.4")).toEqual([
      "8.0 sm_90a",
      "no",
    ]);
    // The last toolkit for sm_70 reads PTX 8.8.
    expect(verdictsOn(moduleWith("9.0", "sm_70", ""), "sm_70 sm_75")).toEqual(["6.0 sm_70", "yes"]);
  });
});

describe("ptxtool targets", () => {
  it("shows the matrix, the lowest tools, and the line that bars the others", () => {
    const { status, stdout } = ptxtool(["targets", "-"], { input: moduleWith("8.7", "sm_90a", WGMMA) });
    expect(status).toBe(0);
    expect(stdout).toContain("With .version 8.7 it needs CUDA 12.8 to build, or driver 570 to load.");
    expect(stdout).toMatch(/The lowest \.version is 8\.0.*CUDA 12\.0.*driver 525/);
    expect(stdout).toMatch(/^sm_90 +no +yes$/m);
    expect(stdout).toContain(
      "Barred from sm_75 to sm_90 and sm_100 to sm_121a by:\n  line 6: wgmma.fence needs",
    );
  });

  it("gives JSON, takes PyTorch's lists, and ignores the config's architectures", () => {
    const cwd = folderWith({
      "k.ptx": moduleWith("8.0", "sm_90", CP_ASYNC),
      "ptxtool.json": '{ "arch": ["sm_90"], "cuda": "11.0" }',
    });
    const { json } = ptxtoolJson(["targets", ".", "--arch", "7.5;8.0 12.0+PTX"], { cwd });
    expect(json).toMatchObject({ version: 1, files: [{ path: "k.ptx", diagnostics: [] }] });
    expect(json.files[0].lowest).toEqual({
      ptxVersion: "7.8",
      target: "sm_90",
      cuda: "11.8",
      driver: 520,
      because: null,
    });
    expect(json.files[0].archs).toMatchObject([
      { arch: "sm_75", builds: "no", with: null, obstacles: [{ line: 6, column: 1 }] },
      { arch: "sm_80", builds: "retarget", with: { target: "sm_80", cuda: "12.0" } },
      { arch: "sm_120", builds: "yes", with: { cuda: "12.8", driver: 570 } },
    ]);
  });

  it("judges inline PTX under its guards", () => {
    const cwd = folderWith({
      "k.cu": `__global__ void k() {
#if __CUDA_ARCH__ >= 900 && USE_WGMMA
  asm volatile("${WGMMA}");
#endif
}
template <int N> __device__ void commit() { asm volatile("${CP_ASYNC}"); }
`,
    });
    const builds = (define) =>
      ptxtoolJson(["targets", "k.cu", "-D", define, "--arch", "75;80-real;90;90a"], {
        cwd,
      }).json.files[0].archs.map((arch) => arch.builds);
    expect(builds("USE_WGMMA=1")).toEqual(["maybe", "yes", "no", "yes"]);
    expect(builds("USE_WGMMA=0")).toEqual(["maybe", "yes", "yes", "yes"]);
  });

  it("names the targets that take all files", () => {
    const cwd = folderWith({
      "a.ptx": moduleWith("8.0", "sm_90a", WGMMA),
      "b.ptx": moduleWith("7.0", "sm_80", ""),
    });
    expect(ptxtool(["targets", "."], { cwd }).stdout).toMatch(
      /All 2 files build as they are for sm_90a\.\n$/,
    );
  });

  it("shows an error that holds everywhere in place of the matrix", () => {
    const { status, stdout } = ptxtool(["targets", "-"], {
      input: moduleWith("8.0", "sm_90", "add.s32 r0, r9, 1;"),
    });
    expect(status).toBe(1);
    expect(stdout).toMatch(/error\[undeclared-name\][^]*builds for no target/);
    expect(stdout).not.toContain("yes");
  });

  it("goes on after an input that it cannot use, and exits with 2", () => {
    const cwd = folderWith({ "k.ptx": moduleWith("7.0", "sm_80", "") });
    const { status, stdout, stderr } = ptxtool(["targets", "missing.ptx", process.execPath, "k.ptx"], {
      cwd,
    });
    expect(status).toBe(2);
    expect(stderr).toMatch(/missing\.ptx[^]*ptxtool inspect/);
    expect(stdout).toMatch(/^sm_80 +yes$/m);
  });

  it("lists the targets when it has no file", () => {
    expect(ptxtool(["targets"]).stdout).toMatch(/^sm_120f +8\.8 +12\.9 +575 +99 +1536 +sm_120, sm_121$/m);
    const { targets } = ptxtoolJson(["targets", "--cuda", "12.4"]).json;
    expect([targets[0].name, targets.at(-1).name]).toEqual(["sm_50", "sm_90a"]);
  });
});

describeWith(["cuda-13.2"], "the verdicts on a module", (cuda) => {
  it("are those of ptxas", () => {
    for (const [[version, target, body], archs, expected] of CASES) {
      archs.split(" ").forEach((arch, index) => {
        const verdict = expected[index];
        const builds = (...header) => ptxas(cuda, moduleWith(...header, body), arch).status === 0;
        expect(builds(version, target), `${body} as it is on ${arch}`).toBe(verdict === "yes");
        if (verdict === "yes") return;
        const header = verdict === "no" ? ["9.2", arch] : verdict.split(" ");
        expect(builds(...header), `${body} with ${header} on ${arch}`).toBe(verdict !== "no");
      });
    }
  });
});

describe("targets has the errors that check has", () => {
  const rulesOf = (input) =>
    ptxtoolJson(["targets", "-"], { input }).json.files.map(({ diagnostics, archs }) => [
      ...diagnostics.map(({ rule }) => rule),
      archs.length,
    ]);

  it("for each module of a dump", () => {
    const modules = ["bra END;", "#define N 4"].map(
      (body) => `Fatbin ptx code:\n${moduleWith("8.0", "sm_90", body)}`,
    );
    expect(rulesOf(modules.join(""))).toEqual([
      ["undeclared-name", 0],
      ["not-ptx", 0],
    ]);
  });

  it("for a byte-order mark", () => {
    expect(rulesOf(`\ufeff${moduleWith("8.0", "sm_90", "")}`)).toEqual([["file-encoding", 0]]);
  });
});
