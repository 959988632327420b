import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../diagnostics/usage-error.js";
import { virtualName } from "../../targets/arch-names.js";
import { digest, keyOf, stampOf } from "../cache.js";
import type { ToolOutput } from "../session.js";
import { toolFailure } from "../tools/messages.js";
import { filesRead, readCompilerMessages, shadowingPaths } from "../tools/nvcc.js";
import { areUnchanged, type Dependencies, type Environment, nvccSurroundings } from "./environment.js";
import type { CodeOptions } from "./options.js";
import type { NvccStep } from "./plan.js";
import { runCommand } from "./run-command.js";

export interface NvccResult extends ToolOutput {
  /** Absent if one of them changed meanwhile, which rules out caching. */
  readonly dependencies: Dependencies | undefined;
}

interface Compiled extends NvccResult {
  /** The PTX of each of the step's units; none, if the C++ has errors. */
  readonly texts: readonly string[];
}

function dependenciesOf(
  step: NvccStep,
  code: CodeOptions,
  temporary: string,
  started: number,
): Dependencies | undefined {
  const read = filesRead(step.keepFolder)
    .filter((path) => existsSync(path))
    .map((path) => (path.startsWith(temporary) ? realpathSync(path) : path))
    .filter((path) => !path.startsWith(realpathSync(temporary)) && statSync(path).isFile());
  if (read.some((path) => statSync(path).ctimeMs > started)) return undefined;
  const shadows = shadowingPaths(
    read,
    code,
    step.inputs.map(({ path }) => path),
  );
  return [...new Set([...read, ...shadows])].map((path) => [path, stampOf(path)]);
}

export async function runNvcc(
  step: NvccStep,
  code: CodeOptions,
  environment: Environment,
): Promise<NvccResult> {
  const started = Date.now();
  mkdirSync(step.keepFolder, { recursive: true });
  const output = await runCommand(step, environment);
  if (output.stderr.includes("Failed to preprocess host compiler properties")) {
    throw new UsageError(
      "nvcc found no host compiler, which .cu files and host objects need",
      "install gcc, or name one with -ccbin",
    );
  }
  return { ...output, dependencies: dependenciesOf(step, code, environment.session.folder, started) };
}

function keptPtx({ keepFolder, units }: NvccStep): string[] | undefined {
  const kept = readdirSync(keepFolder).filter((name) => name.endsWith(".ptx"));
  const names = units.map(({ virtual }) =>
    kept.find((name) => units.length === 1 || name.endsWith(`.${virtualName(virtual?.name ?? "")}.ptx`)),
  );
  return names.every((name) => name !== undefined)
    ? names.map((name) => readFileSync(join(keepFolder, name), "utf8"))
    : undefined;
}

async function compileAnew(step: NvccStep, code: CodeOptions, environment: Environment): Promise<Compiled> {
  const result = await runNvcc(step, code, environment);
  const hasErrors = readCompilerMessages(result.stderr).some(({ severity }) => severity === "error");
  if (result.failed && hasErrors) return { ...result, texts: [] };
  // nvcc has ptxas read its PTX. A fault there is for the check to explain, so the PTX is taken all the same.
  if (result.failed && !/^ptxas .*(error|fatal)/m.test(result.stderr)) throw toolFailure("nvcc", result);
  const texts = keptPtx(step);
  if (texts) return { ...result, texts };
  // With threads that fault stops the other architectures early; without, all PTX is made first.
  const at = step.args.indexOf("--threads");
  if (at === -1) throw toolFailure("nvcc", result);
  environment.progress.total++;
  return compileAnew({ ...step, args: step.args.toSpliced(at, 2) }, code, environment);
}

/** The PTX of a .cu file, from the cache while the file and its headers are unchanged. */
export async function compile(
  step: NvccStep,
  code: CodeOptions,
  environment: Environment,
): Promise<Compiled> {
  const { cache, toolsIdentity } = environment;
  const sources = step.inputs.map(({ path, bytes }) => [path, digest(bytes)]);
  const shaping = { ...code, ptxas: [], nvlink: [], fatbinary: [], resourceUsage: false };
  const relocatable = step.args.includes("-rdc=true");
  const virtuals = step.units.map(({ virtual }) => virtual?.name);
  const key = keyOf("nvcc", toolsIdentity, nvccSurroundings(), sources, shaping, relocatable, virtuals);
  const known = cache?.get<Compiled>(key)?.facts;
  if (known?.dependencies && areUnchanged(known.dependencies)) {
    environment.progress.done++;
    return known;
  }
  const compiled = await compileAnew(step, code, environment);
  if (!compiled.failed && compiled.dependencies) cache?.put(key, { facts: compiled, bytes: Buffer.alloc(0) });
  return compiled;
}
