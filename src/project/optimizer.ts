// V8's optimising compiler is made for programs that run for minutes. On a short check it takes more than it gives.
import { isCppFile } from "../inline-asm/holds-inline-ptx.js";
import { type Job, totalBytes } from "./check-file.js";

/** Below this, loading node:v8 costs more than the compiler would. */
const LEAST_BYTES = 24 * 2 ** 10;
/** Below this, the check ends before optimised code arrives. */
const BYTES_WORTH_OPTIMIZING = 512 * 2 ** 10;
/** Many files keep taking new paths, so eager and inlined code is thrown away before it has paid for its compiling. */
const MANY_FILES = 20;
const BYTES_WORTH_FULL_EFFORT = 48 * 2 ** 20;

export type Effort = "none" | "low" | "full";

/** How much optimising pays on these inputs. */
export function effortFor(jobs: readonly Job[]): Effort {
  const bytes = totalBytes(jobs);
  if (bytes < LEAST_BYTES) return "full";
  if (bytes < BYTES_WORTH_OPTIMIZING && !jobs.some(({ name }) => isCppFile(name))) return "none";
  return jobs.length >= MANY_FILES && bytes < BYTES_WORTH_FULL_EFFORT ? "low" : "full";
}

/** V8 complains of a flag that it does not know, and only Node 20's has this one. */
const PATIENCE = process.versions.v8.startsWith("11.3.") ? " --interrupt-budget=250000" : "";
const FLAGS = { none: "--no-opt", low: `--no-turbo-inlining${PATIENCE}` };

/** For the whole process. With a flag changed V8 refuses all code caches, so load what is needed first. */
export async function limitEffort(effort: Effort): Promise<void> {
  if (effort !== "full") (await import("node:v8")).setFlagsFromString(FLAGS[effort]);
}

/** After a run that is short enough for the caches of the report's code to count. */
export async function restoreCaches(effort: Effort): Promise<void> {
  if (effort === "none") (await import("node:v8")).setFlagsFromString("--opt");
}
