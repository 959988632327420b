import { lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { UsageError } from "../diagnostics/usage-error.js";
import { fileError } from "../driver/file-error.js";
import { isCppFile } from "../inline-asm/holds-inline-ptx.js";
import type { ConfigFinder } from "./config.js";
import { STDIN } from "./read-input.js";
import { fileHoldsInlinePtx } from "./sniff-source.js";

interface InputFile {
  readonly path: string;
  readonly bytes: number;
}

interface Inputs {
  /** In the order given; the files of a folder or a glob are sorted. No file comes twice. */
  readonly files: InputFile[];
  /** What could not be read or matched nothing. The other inputs are still there. */
  readonly problems: UsageError[];
}

export function isPtxFile(path: string): boolean {
  return /\.ptx$/i.test(path);
}

function isSkippedFolder(name: string): boolean {
  return name.startsWith(".") || name === "node_modules";
}

async function expandGlob(pattern: string): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const ignore = pattern.includes("node_modules") ? [] : ["**/node_modules/**"];
  const options = { absolute: isAbsolute(pattern), expandDirectories: false, onlyFiles: false, ignore };
  return (await glob(pattern, options)).sort();
}

class InputFinder implements Inputs {
  readonly files: InputFile[] = [];
  readonly problems: UsageError[] = [];
  /** Real paths, so that neither a loop of links nor an overlap of arguments repeats anything. */
  private readonly seen = new Set<string>();
  private matches = 0;

  constructor(
    private readonly configs: ConfigFinder,
    private readonly withCpp: boolean,
  ) {}

  async add(argument: string): Promise<void> {
    if (argument === STDIN) return void (this.isNew(STDIN) && this.files.push({ path: STDIN, bytes: 0 }));
    const before = this.matches + this.problems.length;
    const isGlob =
      /[*?[{]/.test(argument) &&
      this.attempt(argument, () => lstatSync(argument, { throwIfNoEntry: false })) === undefined;
    const paths = isGlob ? await expandGlob(argument) : [argument];
    for (const path of paths) await this.visit(path, !isGlob || /\.[^/*]+$/.test(argument));
    if (this.matches + this.problems.length > before) return;
    this.problems.push(
      new UsageError(isGlob ? `no file matches ${argument}` : `${argument} holds no PTX files`),
    );
  }

  private attempt<Result>(path: string, action: () => Result): Result | undefined {
    try {
      return action();
    } catch (error) {
      this.problems.push(error instanceof UsageError ? error : fileError("read", path, error));
      return undefined;
    }
  }

  private isNew(realPath: string): boolean {
    return this.seen.size < this.seen.add(realPath).size;
  }

  /** A file that was not `named` is taken only if it holds PTX. */
  private async visit(path: string, named: boolean): Promise<void> {
    const config = await this.configs.forFile(path);
    if (config?.excludes(path) === true) {
      this.matches++;
      if (!config.hasExceptions || statQuietly(path)?.isDirectory() !== true) return;
    }
    const match = config?.includes ? config.includes(path) : "within";
    const isSource = isPtxFile(path) || (this.withCpp && isCppFile(path));
    const wanted = named || match === "named" || (match === "within" && isSource);
    const stats = wanted ? this.attempt(path, () => statSync(path)) : statQuietly(path);
    if (stats?.isDirectory()) return this.walk(path);
    if (stats === undefined || !wanted || !(named || stats.isFile())) return;
    if (!named && isCppFile(path) && !(this.withCpp && this.attempt(path, () => fileHoldsInlinePtx(path))))
      return;
    this.matches++;
    if (this.isNew(stats.isFile() ? realpathSync.native(path) : path))
      this.files.push({ path, bytes: stats.size });
  }

  private async walk(folder: string): Promise<void> {
    if (!this.isNew(realpathSync.native(folder))) return void this.matches++;
    const entries = this.attempt(folder, () => readdirSync(folder, { withFileTypes: true })) ?? [];
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      // `._k.ptx` is what macOS leaves beside a copied file.
      const skipped = entry.isFile() ? entry.name.startsWith("._") : isSkippedFolder(entry.name);
      if (!skipped) await this.visit(join(folder, entry.name), false);
    }
  }
}

function statQuietly(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Expands files, folders, globs and `-`. With `withCpp`, folders also yield the sources that hold inline PTX. */
export async function findInputs(
  args: readonly string[],
  configs: ConfigFinder,
  withCpp: boolean,
): Promise<Inputs> {
  const finder = new InputFinder(configs, withCpp);
  for (const argument of args) await finder.add(argument);
  return { files: finder.files, problems: finder.problems };
}
