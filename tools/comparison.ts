// What the seeded comparisons with nvcc and nvlink have in common.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BIN } from "./external-tools.js";

export interface Comparison {
  readonly count: number;
  readonly seed: string;
  /** The folder of a CUDA toolkit. */
  readonly toolkit: string;
  /** Work here and leave the files, rather than in a temporary folder. */
  readonly keep?: string | undefined;
}

export interface Outcome {
  /** What was counted, by a phrase that names it. */
  readonly counts: Record<string, number>;
  readonly disagreements: string[];
}

export function tally({ counts }: Outcome, what: string, amount = 1): void {
  counts[what] = (counts[what] ?? 0) + amount;
}

export function run(program: string, args: readonly string[], cwd: string) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  if (error) throw error;
  return { ok: status === 0, stdout, stderr };
}

/** The JSON report of the built command. */
export function ptxtool<Report>(args: readonly string[], cwd: string): Report {
  const { stdout, stderr } = run(process.execPath, [BIN, ...args, "--format", "json"], cwd);
  if (stderr !== "") throw new Error(`ptxtool ${args.join(" ")}: ${stderr}`);
  return JSON.parse(stdout) as Report;
}

export function inFolder(
  keep: string | undefined,
  work: (folder: string, outcome: Outcome) => void,
): Outcome {
  const folder = keep ?? mkdtempSync(join(tmpdir(), "ptxtool-comparison-"));
  mkdirSync(folder, { recursive: true });
  const outcome = { counts: {}, disagreements: [] };
  try {
    work(folder, outcome);
    return outcome;
  } finally {
    if (keep === undefined) rmSync(folder, { recursive: true, force: true });
  }
}

/** Prints the disagreements and the counts, and sets the exit status. */
export function conclude({ counts, disagreements }: Outcome): void {
  const totals = Object.entries({ ...counts, disagreements: disagreements.length });
  console.log([...disagreements, ...totals.map(([what, count]) => `${count} ${what}`)].join("\n"));
  process.exitCode = disagreements.length > 0 ? 1 : 0;
}
