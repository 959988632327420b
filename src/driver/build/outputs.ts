import { accessSync, constants, mkdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../../diagnostics/usage-error.js";
import { linkTarget, writeAtomically } from "../atomic-write.js";
import { fileError } from "../file-error.js";
import { baselineText } from "./budgets.js";
import type { Job } from "./inputs.js";
import type { Made } from "./make.js";
import type { BuildOptions } from "./options.js";

export interface Result extends Made {
  readonly job: Job;
  readonly cached: boolean;
}

function keptFiles(results: readonly Result[], { keepFolder }: BuildOptions): [string, Buffer][] {
  if (keepFolder === undefined || !results.some(({ intermediates }) => intermediates)) return [];
  try {
    mkdirSync(keepFolder, { recursive: true });
  } catch (error) {
    throw fileError("write", keepFolder, error);
  }
  const outputs = results.map(({ job }) => resolve(job.output));
  const files = results.flatMap(({ intermediates }) => [...(intermediates ?? [])]);
  return files
    .map(([name, bytes]): [string, Buffer] => [join(keepFolder, name), bytes])
    .filter(([path]) => !outputs.includes(resolve(path)));
}

/** The outputs are written only if all of them were made. */
export function writeResults(results: readonly Result[], options: BuildOptions, failed: boolean): void {
  const files: [string, Buffer | string][] = keptFiles(results, options);
  if (!failed) {
    for (const { job, bytes } of results) if (bytes) files.push([job.output, bytes]);
    const resources = results.flatMap(({ facts }) => facts.resources);
    if (options.saveBaseline !== undefined) files.push([options.saveBaseline, baselineText(resources)]);
  }
  const headers = results
    .flatMap(({ dependencies }) => dependencies ?? [])
    .filter(([, stamp]) => stamp !== "");
  refuseOverwriting(
    files.map(([path]) => path),
    [...options.files, ...headers.map(([path]) => path)],
  );
  for (const [path, content] of files) writeAtomically(path, content);
}

/** The same for every name and link of one file. */
function identityOf(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev} ${ino}`;
  } catch {
    return resolve(path);
  }
}

export function refuseOverwriting(outputs: readonly string[], inputs: readonly string[]): void {
  const read = new Map(inputs.map((input) => [identityOf(input), input]));
  const written = new Set<string>();
  for (const output of outputs) {
    const identity = identityOf(output);
    const input = read.get(identity);
    if (input !== undefined)
      throw new UsageError(`the output ${output} would overwrite the input ${input}`, "name another with -o");
    if (written.has(identity))
      throw new UsageError(`two outputs would both be ${output}`, "build them apart, each with its -o");
    written.add(identity);
  }
}

/** Finds out before the work, not after it. */
export function requireWritable(path: string): void {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw Object.assign(new Error(), { code: "EISDIR" });
    accessSync(stats && !stats.isFile() ? path : dirname(linkTarget(path)), constants.W_OK);
  } catch (error) {
    throw fileError("write", path, error);
  }
}
