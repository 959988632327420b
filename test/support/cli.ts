import { spawnSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { BIN, PROJECT_ROOT } from "../../tools/external-tools.js";

export const FIXTURES = join(PROJECT_ROOT, "test", "fixtures");

/** Runs the built command. */
export function ptxtool(args, { cwd = PROJECT_ROOT, input = "", env = {} } = {}) {
  const options = { cwd, input, env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 1 << 30 };
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], options);
  return { status, stdout, stderr };
}

/** Runs the built command with `--format json`. */
export function ptxtoolJson(args, options) {
  const result = ptxtool([...args, "--format", "json"], options);
  return { ...result, json: JSON.parse(result.stdout) };
}

/** A folder with these files, which lasts as long as the current test. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ptxtool-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A value for PATH under which `ptxtool` is the built command. */
export function pathWithPtxtool() {
  const folder = folderWith();
  symlinkSync(BIN, join(folder, "ptxtool"));
  return `${folder}${delimiter}${process.env.PATH}`;
}

/** The rows of a folder's expected.tsv, without the heading. */
export function expectedIn(folder) {
  const rows = readFileSync(join(folder, "expected.tsv"), "utf8").trim().split("\n");
  return rows.slice(1).map((row) => row.split("\t"));
}
