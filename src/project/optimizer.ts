// V8's optimising compiler is made for programs that run for minutes. On a short check it takes more than it gives.
import { isCppFile } from "../inline-asm/holds-inline-ptx.js";
import { type Job, totalBytes } from "./check-file.js";

/** Below this, loading node:v8 costs more than the compiler would. */
const LEAST_BYTES = 24 * 2 ** 10;
/** Below this, the check ends before optimised code arrives. */
const BYTES_WORTH_OPTIMIZING = 512 * 2 ** 10;
/** Many files keep taking new paths, so inlined code is thrown away before it has paid for its compiling. */
const MANY_FILES = 20;
const BYTES_WORTH_INLINING = 48 * 2 ** 20;

/** A V8 flag that is on by default. */
export type Optimization = "opt" | "turbo-inlining";

/** The optimisation that would not pay on these inputs, if there is one. */
export function wastedOn(jobs: readonly Job[]): Optimization | undefined {
  const bytes = totalBytes(jobs);
  if (bytes < LEAST_BYTES) return undefined;
  if (bytes < BYTES_WORTH_OPTIMIZING && !jobs.some(({ name }) => isCppFile(name))) return "opt";
  return jobs.length >= MANY_FILES && bytes < BYTES_WORTH_INLINING ? "turbo-inlining" : undefined;
}

/** For the whole process. While a flag is changed V8 refuses all code caches, so load what is needed first. */
export async function switchOptimization(flag: Optimization | undefined, isOn: boolean): Promise<void> {
  if (flag !== undefined) (await import("node:v8")).setFlagsFromString(`--${isOn ? "" : "no-"}${flag}`);
}
