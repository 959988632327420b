import type { ModuleInterface } from "../abi/interface.js";
import type { PassFactory } from "../analysis/model.js";
import { DEFAULT_PASSES } from "../check/check-module.js";
import type { AsmCounts, FileReport } from "../diagnostics/diagnostic.js";
import { type Finding, severityOf } from "../diagnostics/finding.js";
import { SourceText } from "../diagnostics/source-text.js";
import { UsageError } from "../diagnostics/usage-error.js";
import {
  checkPtxText,
  isNotPtx,
  reportOn,
  shifted,
  wantedFindings,
  withEncodingFinding,
} from "../document/check-document.js";
import { modulesInDump } from "../document/dump.js";
import { type Decoded, encode } from "../document/encoding.js";
import { checkerOptions, type Settings } from "../document/settings.js";
import type { IncludeReader } from "../inline-asm/api.js";
import { isCppFile } from "../inline-asm/holds-inline-ptx.js";
import { readDocument, STDIN } from "./read-input.js";

/** One input, as plain data. */
export interface Job {
  readonly path: string;
  /** What reports call it. */
  readonly name: string;
  readonly bytes: number;
  readonly settings: Settings;
  /** Apply the fixes, or only show them. */
  readonly fix?: "write" | "diff" | undefined;
  readonly cudaHome?: string | undefined;
}

/** A text and its findings, before comments and levels are applied. */
export interface CheckedText {
  readonly source: SourceText;
  readonly findings: readonly Finding[];
  readonly inlineAsm?: AsmCounts;
  /** Of its modules, when `--link` or `--header` needs them. */
  readonly interfaces?: readonly ModuleInterface[];
}

/** What became of a job, as plain data. */
export interface Outcome {
  /** One for a text, and one for each module in a binary. */
  readonly reports: FileReport[];
  readonly problem?: { readonly message: string; readonly help: string | undefined };
  /** The fixes changed the text. */
  readonly fixed?: boolean;
  /** What to print in place of writing: a diff, or the fixed standard input. */
  readonly output?: string | Uint8Array;
}

interface Hooks {
  /** Sees each function, to show progress. */
  readonly pass?: PassFactory;
  /** The text's findings, when other threads have made them. */
  readonly known?: readonly Finding[] | undefined;
  /** Takes a checked text in place of its being reported at once. */
  readonly keep?: ((checked: CheckedText) => void) | undefined;
}

const includeReaders = new Map<string, IncludeReader>();

export function totalBytes(jobs: readonly Job[]): number {
  return jobs.reduce((sum, job) => sum + job.bytes, 0);
}

export function needsWholeProgram({ link, headers }: Settings): boolean {
  return link === true || (headers ?? []).length > 0;
}

/** Headers are read once for each list of folders. A long-lived process must forget them when files change. */
export function forgetIncludes(): void {
  includeReaders.clear();
}

async function checkCpp(source: SourceText, settings: Settings): Promise<CheckedText> {
  const [{ checkInlineAsm }, { includeReader }] = await Promise.all([
    import("../inline-asm/check-inline-asm.js"),
    import("./includes.js"),
  ]);
  const { includeFolders = [], defines, undefines, host } = settings;
  const key = includeFolders.join("\0");
  const readInclude = includeReaders.get(key) ?? includeReader(includeFolders);
  includeReaders.set(key, readInclude);
  const { findings, counts } = checkInlineAsm(source, {
    ...checkerOptions(settings),
    defines,
    undefines,
    host,
    readInclude,
  });
  return { source, findings, inlineAsm: counts };
}

/** Checks PTX, or the inline PTX of a C++ source, as the text's name says. */
export async function checkText(
  source: SourceText,
  settings: Settings,
  hooks: Hooks = {},
): Promise<CheckedText> {
  if (isCppFile(source.path)) return checkCpp(source, settings);
  const interfaces: ModuleInterface[] = [];
  const passes = [...DEFAULT_PASSES, ...(hooks.pass ? [hooks.pass] : [])];
  if (needsWholeProgram(settings))
    passes.push((await import("../abi/interface.js")).interfacePass((found) => interfaces.push(found)));
  return {
    source,
    findings: hooks.known ?? checkPtxText(source, { ...checkerOptions(settings), passes }),
    interfaces,
  };
}

async function checkDocument(document: Decoded, job: Job, hooks: Hooks): Promise<CheckedText> {
  const checked = await checkText(new SourceText(job.name, document.text), job.settings, hooks);
  return checked.inlineAsm
    ? checked
    : { ...checked, findings: withEncodingFinding(checked.findings, document) };
}

/** ptxas's finding is left out where one of ours, as severe, stands on its line and says it more clearly. */
async function withPtxas(checked: CheckedText, { settings, cudaHome }: Job): Promise<CheckedText> {
  const { source, findings, inlineAsm } = checked;
  if (settings.ptxas !== true || inlineAsm || isNotPtx(findings)) return checked;
  const { askPtxas } = await import("../driver/ask-ptxas.js");
  const { archs } = checkerOptions(settings);
  const theirs: Finding[] = [];
  for (const range of modulesInDump(source.text) ?? [{ start: 0, end: source.text.length }]) {
    const module = new SourceText(source.path, source.slice(range));
    theirs.push(...shifted(await askPtxas(module, archs, cudaHome), range.start));
  }
  const keyOf = (finding: Finding): string => `${source.lineOf(finding.span)} ${severityOf(finding)}`;
  const ours = new Set(findings.map(keyOf));
  return { ...checked, findings: [...findings, ...theirs.filter((finding) => !ours.has(keyOf(finding)))] };
}

export function reportOf({ source, findings, inlineAsm }: CheckedText, settings: Settings): FileReport {
  return { ...reportOn(source, findings, settings), ...(inlineAsm && { inlineAsm }) };
}

async function fix(
  original: Decoded,
  job: Job,
): Promise<{ document: Decoded } & Pick<Outcome, "fixed" | "output">> {
  const { fixAll } = await import("../document/fixes.js");
  const document = await fixAll(original, async (current) => {
    const { findings, source } = await checkDocument(current, job, {});
    return wantedFindings(findings, source, job.settings);
  });
  const fixed = document !== original;
  if (job.fix === "diff") {
    const { unifiedDiff } = await import("./diff.js");
    return { document: original, fixed, output: fixed ? unifiedDiff(job.name, original, document) : "" };
  }
  if (job.path === STDIN) return { document, fixed, output: encode(document) };
  if (fixed) (await import("../driver/atomic-write.js")).writeAtomically(job.path, encode(document));
  return { document, fixed };
}

async function checkBinary(job: Job, reports: FileReport[]): Promise<void> {
  const { forEachEmbeddedPtx } = await import("../driver/binary/embedded-ptx.js");
  const options = checkerOptions(job.settings);
  const count = await forEachEmbeddedPtx(job.path, async (source) => {
    const checked = await withPtxas({ source, findings: checkPtxText(source, options) }, job);
    reports.push(reportOf(checked, job.settings));
  });
  if (count === 0) throw new UsageError(`${job.name} holds no PTX`, "ptxtool inspect shows what it holds");
}

/** A binary or a dump may hold one module for several targets, and those are not one program. */
function requireOneModule(document: Decoded | undefined, { name }: Job): void {
  if (document && (modulesInDump(document.text)?.length ?? 1) <= 1) return;
  throw new UsageError(
    `--link takes one PTX module from each file, but ${name} ${document ? "holds several" : "is a binary"}`,
    "extract them with cuobjdump -xptx all, and name those that belong together",
  );
}

/** A problem with one input does not stop the others, so it is part of the outcome. */
export async function runJob(job: Job, hooks: Hooks = {}): Promise<Outcome> {
  const reports: FileReport[] = [];
  try {
    const original = readDocument(job.path);
    if (job.settings.link === true) requireOneModule(original, job);
    if (original === undefined) return await checkBinary(job, reports).then(() => ({ reports }));
    const { document, ...changes } = job.fix ? await fix(original, job) : { document: original };
    const checked = await withPtxas(await checkDocument(document, job, hooks), job);
    if (hooks.keep) hooks.keep(checked);
    else reports.push(reportOf(checked, job.settings));
    return { reports, ...changes };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { reports, problem: { message: error.message, help: error.help } };
  }
}
